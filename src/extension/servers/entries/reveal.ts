import * as vscode from 'vscode';
import type { Configuration } from '../../../mcp/config/server-config.ts';

/** `rootbound.servers` has machine scope, so in a remote window it is in the remote settings. */
export async function openUserSettings(options?: object): Promise<void> {
  const command = vscode.env.remoteName ? 'openRemoteSettingsFile' : 'openSettingsJson';
  await vscode.commands.executeCommand(`workbench.action.${command}`, options);
}

/** Opens a server's entry, in the first source that has its name. */
export async function revealEntry(
  name: string,
  sources: readonly Configuration[],
  files: readonly { label: string; uri: vscode.Uri }[],
): Promise<void> {
  const source = sources.find(({ servers }) => servers.some((server) => server.name === name));
  const file = files.find(({ label }) => label === source?.servers[0]?.proposal?.file);
  if (!file) return openUserSettings({ revealSetting: { key: 'rootbound.servers' } });
  const line = (source?.lines?.get(name) ?? 1) - 1;
  await vscode.window.showTextDocument(file.uri, {
    selection: new vscode.Range(line, 0, line, 0),
  });
}
