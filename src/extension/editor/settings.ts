import * as vscode from 'vscode';
import * as z from 'zod';
import type { Settings } from '../agent/agent.ts';

/** The user's own value. A workspace's is never read, whatever the setting's scope allows. */
export function userSetting(key: string): unknown {
  const values = vscode.workspace.getConfiguration('rootbound').inspect(key);
  return values?.globalValue ?? values?.defaultValue;
}

export function textSetting(key: string): string {
  return z.string().trim().catch('').parse(userSetting(key));
}

export async function saveSetting(key: string, value: unknown): Promise<void> {
  await vscode.workspace
    .getConfiguration('rootbound')
    .update(key, value, vscode.ConfigurationTarget.Global);
}

export function agentSettings(): Settings {
  return {
    maxSteps: z.coerce.number().int().positive().catch(25).parse(userSetting('limits.maxSteps')),
    instructions: textSetting('instructions'),
    rules: userSetting('rules'),
  };
}

export function onSettingsChange(listener: () => void): vscode.Disposable {
  return vscode.workspace.onDidChangeConfiguration((event) => {
    if (event.affectsConfiguration('rootbound')) listener();
  });
}
