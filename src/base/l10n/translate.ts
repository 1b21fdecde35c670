// Translation. `t` translates at once, for text that only the user sees. What is stored, or read by
// the model too, is a phrase, which `localize` translates when it is shown.
import * as l10n from '@vscode/l10n';
import { render, type Words } from './phrase.ts';

export type Arguments = Record<string, string | number>;

/** Each translation is keyed by its English text. */
export interface Translations {
  language: string;
  strings: Record<string, string>;
  phrases: Record<string, string>;
}

export const ENGLISH: Translations = { language: 'en', strings: {}, phrases: {} };

let current = ENGLISH;

export function useTranslations(translations: Translations): void {
  current = translations;
  l10n.config({ contents: translations.strings });
}

export function translations(): Translations {
  return current;
}

export function t(message: string, args: Arguments = {}): string {
  return l10n.t(message, args);
}

export function localize(given: Words): string {
  return render(given, current.phrases);
}
