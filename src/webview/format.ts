export * from '../base/text/format.ts';

const ROW = { arguments: 6, characters: 200 };

/** An argument in a call's row. `end` is a path's last segment, which is never cut off. */
export interface ShortArgument {
  name: string;
  start: string;
  end: string;
}

/** Summarises a call's arguments for its collapsed row, with the paths first. */
export function shortArguments(args: Record<string, unknown>): ShortArgument[] {
  return Object.entries(args)
    .filter(([, value]) => value !== null)
    .map(([name, value]) => {
      const text = typeof value === 'string' ? value : JSON.stringify(value);
      const isPath =
        typeof value === 'string' &&
        !text.includes('\n') &&
        (/path|file|dir|folder|source|destination|cwd/i.test(name) ||
          /^[^\s?]*[\\/][^\s?]*$/.test(text));
      const end = (isPath && /[^\\/]{1,80}[\\/]?$/.exec(text.slice(-ROW.characters))?.[0]) || '';
      const start = text.slice(0, Math.min(ROW.characters, text.length - end.length));
      return { name: name.slice(0, 40), start: start.toWellFormed(), end: end.toWellFormed() };
    })
    .sort((a, b) => Number(Boolean(b.end)) - Number(Boolean(a.end)))
    .slice(0, ROW.arguments);
}

/**
 * Returns the `/` or `@` word before the caret, with a full-width `／` or `＠` converted to ASCII.
 */
export function triggerIn(before: string): string | undefined {
  const word = /^[/／][^\s/]*$|(?<![\w.])[@＠][^\s@＠]*$/.exec(
    before.length > 300 ? `x${before.slice(-300)}` : before,
  )?.[0];
  return word && word.charAt(0).normalize('NFKC') + word.slice(1);
}

/**
 * Detects Japanese for the `lang` attribute. Without that, browsers draw kanji in a Chinese font,
 * and screen readers use an English voice.
 */
export function languageOf(text: string): 'ja' | undefined {
  return /[\u3041-\u30fa]/.test(text.slice(0, 2000)) ? 'ja' : undefined;
}
