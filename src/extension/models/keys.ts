import * as vscode from 'vscode';
import { addressOf, ENDPOINTS, keySlot, type EndpointName } from '../../core/models/providers.ts';
import { userSetting } from '../settings.ts';
import { localize, t } from '../../base/l10n/translate.ts';

/** Resolves to whether a key was stored. */
export async function askForKey(
  secrets: vscode.SecretStorage,
  provider: EndpointName,
): Promise<boolean> {
  const { origin } = addressOf(userSetting(`${provider}.baseUrl`));
  const typed = await vscode.window.showInputBox({
    title: t('API key for {origin}', { origin }),
    prompt: t("Kept in the editor's secret storage. Leave it empty to use no key."),
    password: true,
    ignoreFocusOut: true,
    validateInput: (value) =>
      /^[!-~]*$/.test(value.trim())
        ? undefined
        : t('A key has no spaces or full-width characters.'),
  });
  const key = typed?.trim();
  if (key) await secrets.store(keySlot(origin), key);
  else if (key === '') await secrets.delete(keySlot(origin));
  return Boolean(key);
}

export async function askForProvider(): Promise<EndpointName | undefined> {
  const items = (Object.keys(ENDPOINTS) as EndpointName[]).map((provider) => ({
    label: localize(ENDPOINTS[provider].title),
    description: userSetting(`${provider}.baseUrl`),
    provider,
  }));
  return (await vscode.window.showQuickPick(items, { title: t('Whose API key?') }))?.provider;
}
