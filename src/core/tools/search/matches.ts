import { DeadlineError, withDeadline } from '../../../base/deadline.ts';
import { spellingsOf } from './fold.ts';
import type { Query } from './query.ts';
import { phrase } from '../../../base/l10n/phrase.ts';
import { WordedError } from '../../../base/errors/errors.ts';

export const MAX_MATCHES = 100;
const CONTEXT = 120;
const MAX_WRAPPED_LINES = 3;
/** A heading in Markdown, or as Japanese plain text marks one. */
const HEADING = /^(#{1,6} |\s*[■□◆◇●▼【])/;
const MAX_SECTION_LINES = 5;

export interface Match {
  /** The line, as `number: text`. */
  line: string;
  /** If the line is a heading, these are the first lines under it. */
  section: string[];
}

/**
 * Returns a function that searches lines for the query. With `wraps`, as in a PDF, a phrase can go on
 * in the next line.
 */
export function matcherOf({
  required,
  expression,
}: Query): (lines: readonly string[], wraps?: boolean) => Match[] {
  const literal = new RegExp(required, 'iu');
  const pattern = expression === undefined ? literal : new RegExp(expression, 'i');
  const search = (text: string): number => (literal.test(text) ? text.search(pattern) : -1);
  const find = (lines: readonly string[], wraps: boolean): Match[] => {
    const matches: Match[] = [];
    for (const [index, line] of lines.entries()) {
      const texts = wraps
        ? [line, ...unwrapped(lines.slice(index, index + MAX_WRAPPED_LINES))]
        : [line];
      const text = texts.find(
        (each) => search(each) >= 0 && (each === line || search(each) < line.length),
      );
      if (text === undefined) continue;
      const section = HEADING.test(line) ? paragraphAfter(lines, index) : [];
      matches.push({ line: `${index + 1}: ${snippetAt(text, search(text))}`, section });
      if (matches.length > MAX_MATCHES) break;
    }
    return matches;
  };
  return (lines, wraps = false) => {
    try {
      if (!wraps && !lines.some((line) => literal.test(line))) return [];
      return expression ? withDeadline(1000, () => find(lines, wraps)) : find(lines, wraps);
    } catch (error) {
      throw error instanceof DeadlineError
        ? new WordedError(phrase('The pattern is too slow. Use a simpler one.'))
        : error;
    }
  };
}

function paragraphAfter(lines: readonly string[], heading: number): string[] {
  const start = heading + (lines[heading + 1]?.trim() ? 1 : 2);
  const next = lines.slice(start, start + MAX_SECTION_LINES + 1);
  const end = next.findIndex((line) => !line.trim() || HEADING.test(line));
  return next
    .slice(0, end < 0 ? undefined : end)
    .map((line, at) => (at < MAX_SECTION_LINES ? snippetAt(line, 0) : '…'));
}

/** Japanese has no space where it wraps. A hyphen there may be part of the word, or only divide it. */
function unwrapped(lines: readonly string[]): string[] {
  const text = lines.join('\n').replace(/(?<=[\u3000-\uffef])\n|\n(?=[\u3000-\uffef])/g, '');
  return ['-', ''].map((hyphen) => text.replaceAll('-\n', hyphen).replaceAll('\n', ' '));
}

/**
 * Returns `offset: text` for each match. Line numbers would not help, because a tool result may be
 * one enormous line.
 */
export function findInText(text: string, query: string): string[] {
  const pattern = new RegExp(spellingsOf(query), 'giu');
  const matches: string[] = [];
  for (let match; matches.length <= MAX_MATCHES && (match = pattern.exec(text));) {
    matches.push(`${match.index}: ${snippetAt(text, match.index).replace(/\s+/g, ' ')}`);
    pattern.lastIndex = Math.max(pattern.lastIndex, match.index + CONTEXT);
  }
  return matches;
}

export function formatMatches(matches: readonly string[]): string {
  if (matches.length === 0) return 'No matches.';
  const more =
    matches.length > MAX_MATCHES
      ? [`[Only the first ${MAX_MATCHES} matches. Narrow the search.]`]
      : [];
  return [...matches.slice(0, MAX_MATCHES), ...more].join('\n');
}

/** Takes one match from each file in turn, so that no single file fills the result. */
export function spread<T>(files: readonly (readonly T[])[]): T[] {
  const shares = files.map(() => 0);
  for (let round = 0, left = MAX_MATCHES; round < MAX_MATCHES; round++)
    for (const [at, { length }] of files.entries())
      if (round < length && left-- > 0) shares[at] = round + 1;
  return files.flatMap((matches, at) => matches.slice(0, shares[at]));
}

function snippetAt(line: string, at: number): string {
  const start = Math.max(0, at - CONTEXT);
  const end = at + 2 * CONTEXT;
  return `${start > 0 ? '…' : ''}${line.slice(start, end).trim().toWellFormed()}${end < line.length ? '…' : ''}`;
}
