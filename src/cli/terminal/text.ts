// Makes text safe to write to a terminal, and fits it to the terminal's columns.
import { eastAsianWidth } from 'get-east-asian-width';
import { escapeInvisible } from '../../base/escape-invisible.ts';

const CONTROLS = /(?!\r\n)[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu;

/**
 * Spells out what a terminal would obey, and what would reorder a line. Unlike `escapeInvisible`, this
 * keeps the joiners and selectors of emoji and kanji. The escapes are JSON's, so JSON keeps its meaning.
 */
export function escapeControls(text: string): string {
  return text.replace(CONTROLS, (character) => escapeInvisible(character));
}

export function oneLine(text: string): string {
  return escapeInvisible(text.replace(/\s+/g, ' ').trim());
}

function widthOf(character: string): number {
  if (character === '\t') return 8;
  return /\p{Mn}/u.test(character) ? 0 : eastAsianWidth(character.codePointAt(0) ?? 0);
}

export function columnsOf(line: string): number {
  return Array.from(line, widthOf).reduce((sum, width) => sum + width, 0);
}

/** Breaks one line into rows of at most `columns`, after a space where there is one nearby. */
export function wrap(line: string, columns: number): string[] {
  const rows: string[] = [];
  let [row, width] = ['', 0];
  for (const character of line) {
    if (row && width + widthOf(character) > columns) {
      const word = character === ' ' ? '' : (/(?<= )[!-~]{1,24}$/.exec(row)?.[0] ?? '');
      const carried = word.length < columns / 2 ? word : '';
      rows.push(row.slice(0, row.length - carried.length));
      [row, width] = [carried, carried.length];
    }
    row += character;
    width += widthOf(character);
  }
  return [...rows, row];
}

export function truncate(line: string, columns: number): string {
  let [kept, width] = ['', 0];
  for (const character of line) {
    width += widthOf(character);
    if (width > columns) return `${kept}…`;
    if (width < columns) kept += character;
  }
  return line;
}

/** Quotes a word of a command that the user may paste, since a server or a workspace has chosen it. */
export function shellWord(word: string): string {
  return /^[\p{L}\p{N}_@+=:,./-]+$/u.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
