import { structuredPatch } from 'diff';
import { digestOf } from '../../../base/digest.ts';
import type { Diff } from '../../chat/live.ts';
import type { Secrets } from '../../secrets/secrets.ts';
import { linesOf } from '../files/contents.ts';
import type { Replacement } from './replace-text.ts';

const MAX_LINES = 400;
const DIFF_MS = 30;

/** Returns the diff for a card, without secrets. Line ends count only with `showsLineEnds`. */
export function diffOf(
  path: string,
  before: string,
  after: string,
  secrets: Secrets,
  showsLineEnds = false,
): Diff {
  const [old = [], current = []] = [before, after].map((text) => {
    const ends = (showsLineEnds && text.match(/\r\n?|\n/g)) || [];
    const mark = (at: number): string => ends[at]?.replace('\r', '␍').replace('\n', '␊') ?? '';
    return secrets.redactLines(linesOf(text)).map((line, at) => line + mark(at));
  });
  const join = (lines: string[]): string => lines.map((line) => `${line}\n`).join('');
  const patch =
    old.length > 0 &&
    structuredPatch('', '', join(old), join(current), '', '', { context: 2, timeout: DIFF_MS });
  const lines = patch
    ? patch.hunks.flatMap((hunk) => [`@${hunk.newStart}`, ...hunk.lines])
    : [...old.map((line) => `-${line}`), ...current.map((line) => `+${line}`)];
  return {
    path: secrets.redact(path),
    lines: lines.slice(0, MAX_LINES),
    omitted: Math.max(0, lines.length - MAX_LINES),
  };
}

/** Returns a `Preview`'s basis. With no `edits`, the whole text is overwritten. */
export function basisOf(text: string, edits?: readonly Replacement[]): string | undefined {
  if (!edits) return digestOf(text);
  const matches = edits.flatMap((edit) =>
    edit.replace_all ? text.split(edit.old_text).length : [],
  );
  return matches.length > 0 ? matches.join() : undefined;
}
