import fs from 'node:fs';
import path from 'node:path';
import { ENGLISH, translations, useTranslations } from '../base/l10n/translate.ts';

/**
 * Loads the translations in `folder` for `rootbound.language`, which follows `locale` unless it
 * names a language. Returns whether the language has changed.
 */
export function loadLanguage(setting: string, locale: string, folder: string): boolean {
  const language = /^ja\b/i.test(['en', 'ja'].includes(setting) ? setting : locale) ? 'ja' : 'en';
  if (language === translations().language) return false;
  const read = (name: string): Record<string, string> =>
    JSON.parse(fs.readFileSync(path.join(folder, `${name}.ja.json`), 'utf8')) as Record<
      string,
      string
    >;
  useTranslations(
    language === 'en'
      ? ENGLISH
      : { language, strings: read('bundle.l10n'), phrases: read('phrases') },
  );
  return true;
}
