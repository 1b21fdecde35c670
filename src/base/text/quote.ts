// Shows someone else's text so that it cannot pass for our own.
import { escapeInvisible } from '../escape-invisible.ts';

/**
 * Quotes a server's name on one line, short enough that it cannot pass for one of our own
 * sentences.
 */
export function quoteServerName(server: string): string {
  return `“${clip(server.replace(/[\s\p{C}“”]+/gu, ' '), 60)}”`;
}

export function clip(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length).toWellFormed()}…` : text;
}

/** Sets someone else's lines apart from a dialog's own. */
export function quoted(text: string): string {
  return escapeInvisible(text)
    .split(/\r?\n/)
    .map((line) => `│ ${line}`)
    .join('\n');
}
