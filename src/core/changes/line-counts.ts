import { diffArrays } from 'diff';
import { MAX_PACKED_BYTES } from '../../sandbox/journal/copies.ts';
import { isSameVersion } from '../../sandbox/journal/version.ts';
import { sidesOf, type Row } from './manifest.ts';
import type { VersionStore } from './version-store.ts';

const DIFF_MS = 15;

export interface LineCounts {
  added: number;
  removed: number;
}

/** Returns undefined for a row that is not of one text file. `isExact` takes longer, and counts moved lines. */
export async function countChangedLines(
  row: Row,
  store: VersionStore,
  isExact: boolean,
): Promise<LineCounts | undefined> {
  const [{ before, after }, { moved }] = [sidesOf(row), row.changes[0]];
  const [old, current] = [before, after].map((version) =>
    version ? version.type === 'file' && version.lines : 0,
  );
  if (row.whole ?? moved ?? (row.changes.length > 1 && isSameVersion(before, after)))
    return undefined;
  if (typeof old !== 'number' || typeof current !== 'number') return undefined;
  if (before?.type !== 'file' || after?.type !== 'file') return { added: current, removed: old };
  if (!store.has(before) || !store.has(after)) return undefined;
  return countLines(await store.read(before), await store.read(after), isExact);
}

function countLines(before: Buffer, after: Buffer, isExact: boolean): LineCounts | undefined {
  if (Math.max(before.length, after.length) > MAX_PACKED_BYTES) return undefined;
  const start = sharedLinesLength(before, after);
  const [old, current] = [linesOf(before.subarray(start)), linesOf(after.subarray(start))];
  const parts =
    isExact &&
    old.length > 0 &&
    current.length > 0 &&
    diffArrays(old, current, { timeout: DIFF_MS });
  const common = parts
    ? parts.reduce((sum, part) => sum + (part.added || part.removed ? 0 : part.count), 0)
    : commonInAnyOrder(old, current);
  return { added: current.length - common, removed: old.length - common };
}

/** Returns the number of bytes in the whole lines with which both files begin. */
function sharedLinesLength(a: Buffer, b: Buffer): number {
  let length = 0;
  for (let at = 0; at < a.length && a[at] === b[at]; at++) if (a[at] === 0x0a) length = at + 1;
  return length;
}

/** Latin-1 maps each byte to one character, so this works whatever the file's real encoding is. */
function linesOf(bytes: Buffer): string[] {
  return bytes.toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? [];
}

/** This stands in for a diff that takes too long. It differs only in not counting moved lines. */
function commonInAnyOrder(old: string[], current: string[]): number {
  const left = new Map<string, number>();
  for (const line of old) left.set(line, (left.get(line) ?? 0) + 1);
  return current.filter((line) => {
    const count = left.get(line) ?? 0;
    left.set(line, count - 1);
    return count > 0;
  }).length;
}
