// Escapes text from servers, so that it shows as plain text in the editor's own dialogs.
import { escapeInvisible } from '../../base/escape-invisible.ts';

const ZERO_WIDTH_SPACE = '\u200b';

/**
 * Escapes text for quick inputs and notifications, which turn `$(name)` into icons and `[a](b)`
 * into links.
 */
export function escapeQuickInput(text: string): string {
  return escapeInvisible(text.replace(/[ \t\r\n]+/g, ' ')).replace(
    /([$\]])\(/g,
    `$1${ZERO_WIDTH_SPACE}(`,
  );
}

/**
 * Quotes a server's name on one line, short enough that it cannot pass for one of Rootbound's own
 * sentences.
 */
export function quoteServerName(server: string): string {
  return `“${clip(server.replace(/[\s\p{C}“”]+/gu, ' '), 60)}”`;
}

export function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text;
}

/** Returns as much of a text as a native dialog can show, since such a dialog does not scroll. */
export function forDialog(text: string): string {
  return text.slice(0, 1200).split('\n').slice(0, 16).join('\n');
}

/** Sets someone else's lines apart from a dialog's own. */
export function quoted(text: string): string {
  return escapeInvisible(text)
    .split(/\r?\n/)
    .map((line) => `│ ${line}`)
    .join('\n');
}
