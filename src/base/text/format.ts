// Formats numbers, times and arguments for people to read.
import { t } from '../l10n/translate.ts';

/** This is made on first use, because loading the locale's data would delay the start of a program. */
let compact: Intl.NumberFormat | undefined;

export function formatCount(count: number): string {
  compact ??= new Intl.NumberFormat('en', { notation: 'compact', maximumFractionDigits: 1 });
  return compact.format(count).replace('K', 'k');
}

export function formatDuration(ms: number): string {
  return ms < 1000 ? `${ms} ms` : t('{seconds} s', { seconds: (ms / 1000).toFixed(1) });
}

export function formatElapsed(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  return seconds < 60
    ? t('{seconds} s', { seconds })
    : t('{minutes} min {seconds} s', { minutes: Math.floor(seconds / 60), seconds: seconds % 60 });
}

export function formatCost(dollars: number): string {
  if (dollars === 0) return '$0';
  return dollars < 0.001 ? '<$0.001' : `$${dollars.toFixed(dollars < 0.1 ? 3 : 2)}`;
}

export function formatExact(count: number): string {
  return count.toLocaleString('en');
}

/** Chooses between two translated sentences, and puts the count in place of `{count}`. */
export function plural(count: number, one: string, many: string): string {
  return count === 1 ? one : many.replace('{count}', formatExact(count));
}

/** At most this many multi-line strings are shown separately, and the rest stay in the JSON. */
const MAX_MULTILINE_STRINGS = 20;

/**
 * Takes each multi-line string out of the arguments, with its property path, because JSON would
 * show a file's contents as one unreadable line.
 */
export function splitMultilineArguments(args: object): {
  json: string;
  passages: { place: string; text: string }[];
} {
  const passages: { place: string; text: string }[] = [];
  const places = new Map<unknown, string>();
  function replace(this: unknown, key: string, value: unknown): unknown {
    const place = [places.get(this), key].filter(Boolean).join('.');
    if (typeof value === 'object') places.set(value, place);
    if (
      typeof value !== 'string' ||
      !value.trim().includes('\n') ||
      passages.length === MAX_MULTILINE_STRINGS
    )
      return value;
    return t('[text {number}, below]', { number: passages.push({ place, text: value }) });
  }
  return { json: JSON.stringify(args, replace, 2), passages };
}

/**
 * Replaces a long run of whitespace with a note, because it could pass for the end of a text and
 * hide what follows.
 */
export function withoutGaps(text: string): string {
  return text.replace(/\s+/g, (gap) =>
    gap.length > 120 || gap.split('\n').length > 4
      ? `\n${t('[{count} blank characters]', { count: formatExact(gap.length) })}\n`
      : gap,
  );
}
