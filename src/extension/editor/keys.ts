import * as vscode from 'vscode';
import { originOf, type Access } from '../models/providers.ts';
import { editorFetch } from './network.ts';
import { textSetting } from './settings.ts';

/** Keys are stored per origin, so a changed address never receives another endpoint's key. */
function slotOf(origin: string): string {
  return `key.v1:${origin}`;
}

export function modelAccess(secrets: vscode.SecretStorage): Access {
  return {
    baseUrl: (provider) => textSetting(`${provider}.baseUrl`),
    key: (origin) => secrets.get(slotOf(origin)),
    env: process.env,
    fetch: editorFetch,
  };
}

/** Resolves to whether a key was stored. */
export async function askForKey(secrets: vscode.SecretStorage): Promise<boolean> {
  const origin = originOf(textSetting('anthropic.baseUrl'));
  const typed = await vscode.window.showInputBox({
    title: `API key for ${origin}`,
    prompt: "Kept in the editor's secret storage. Leave it empty to forget the key.",
    password: true,
    ignoreFocusOut: true,
    validateInput: (value) =>
      /^[!-~]*$/.test(value.trim()) ? undefined : 'A key has no spaces or full-width characters.',
  });
  const key = typed?.trim();
  if (key) await secrets.store(slotOf(origin), key);
  else if (key === '') await secrets.delete(slotOf(origin));
  return Boolean(key);
}
