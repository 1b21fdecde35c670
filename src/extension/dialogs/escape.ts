// Escapes text from servers, so that it shows as plain text in the editor's own dialogs.
import { escapeInvisible } from '../../base/escape-invisible.ts';

export { clip, quoted, quoteServerName } from '../../base/text/quote.ts';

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

/** Returns as much of a text as a native dialog can show, since such a dialog does not scroll. */
export function forDialog(text: string): string {
  return text.slice(0, 1200).split('\n').slice(0, 16).join('\n');
}
