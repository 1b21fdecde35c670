import fs from 'node:fs';
import * as vscode from 'vscode';
import { ENGLISH, translations, useTranslations } from '../base/l10n/translate.ts';
import { onSettingsChange, textSetting } from './settings.ts';

/** Loads the translations for `rootbound.language`, now and whenever that setting changes. */
export function watchLanguage(
  context: vscode.ExtensionContext,
  onChange: () => void,
): vscode.Disposable {
  const read = (name: string): Record<string, string> =>
    JSON.parse(fs.readFileSync(context.asAbsolutePath(`l10n/${name}.ja.json`), 'utf8')) as Record<
      string,
      string
    >;

  function load(): boolean {
    const setting = textSetting('language');
    const wanted = ['en', 'ja'].includes(setting) ? setting : vscode.env.language;
    const language = /^ja\b/i.test(wanted) ? 'ja' : 'en';
    if (language === translations().language) return false;
    useTranslations(
      language === 'en'
        ? ENGLISH
        : { language, strings: read('bundle.l10n'), phrases: read('phrases') },
    );
    return true;
  }

  load();
  return onSettingsChange(() => load() && onChange());
}
