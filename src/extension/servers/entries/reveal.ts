import * as vscode from 'vscode';
import type { Discovery } from '../../../core/servers/discovery.ts';

/** `rootbound.servers` has machine scope, so in a remote window it is in the remote settings. */
export async function openUserSettings(options?: object): Promise<void> {
  const command = vscode.env.remoteName ? 'openRemoteSettingsFile' : 'openSettingsJson';
  await vscode.commands.executeCommand(`workbench.action.${command}`, options);
}

export async function revealEntry(discovery: Discovery, name: string): Promise<void> {
  const entry = discovery.locate(name);
  if (!entry) return openUserSettings({ revealSetting: { key: 'rootbound.servers' } });
  const selection = new vscode.Range(entry.line - 1, 0, entry.line - 1, 0);
  await vscode.window.showTextDocument(vscode.Uri.file(entry.path), { selection });
}
