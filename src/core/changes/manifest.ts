// The full record of what one call changed. A receipt in the chat only shows its first rows, with
// their names redacted, so undo works from this. This is a stored format.
import path from 'node:path';
import { TimeSlices } from '../../base/time-slices.ts';
import { isFolder, isSameVersion } from '../../sandbox/journal/version.ts';
import type { Author, FileChange, Gap } from '../../sandbox/journal/version.ts';
import { missingLogsOf, wholesIn, type Whole } from './wholes.ts';
import type { VersionStore } from './version-store.ts';

const EMPTY_HASH = 'e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855';
const CHANGES_PER_LINE = 500;

/**
 * One line of a receipt, which is undone together or not at all. Unless it is a `whole`, it has one
 * change, or the two that make a rename: first that of the old name, and then that of the new.
 */
export interface Row {
  changes: [FileChange, ...FileChange[]];
  by?: Author;
  whole?: Whole;
}

export interface Manifest {
  rows: Row[];
  /** The folders that came or went with the files in them, and so have no rows of their own. */
  folders: FileChange[];
}

type Kind = 'created' | 'changed' | 'deleted' | 'renamed';

/** Deletions come first and new files last, so that a long list hides what matters least. */
const RANKS: Record<Kind, number> = { deleted: 0, changed: 1, renamed: 1, created: 2 };

export async function manifestOf(recorded: readonly FileChange[]): Promise<Manifest> {
  // Most calls change nothing, and each pause below would let other work delay the model's next request.
  if (recorded.length === 0) return { rows: [], folders: [] };
  const slices = new TimeSlices();
  await slices.pause();
  const wholeOf = wholesIn(recorded);
  const wholes = new Map<string, Row>();
  const parents = new Set<string>();
  const single: FileChange[] = [];
  for (const change of recorded) {
    if (slices.over) await slices.pause();
    const whole = wholeOf(change);
    if (isEffective(change)) for (const file of pathsOf(change)) parents.add(path.dirname(file));
    else if (whole?.kind !== 'database') continue;
    if (!whole) single.push(change);
    else if (!wholes.get(whole.path)?.changes.push(change))
      wholes.set(whole.path, { changes: [change], whole });
  }
  const isImplied = ({ file, before, after }: FileChange): boolean =>
    parents.has(file) && !(before && after) && (before ?? after)?.type === 'folder';

  await slices.pause();
  const rows = await withRenames(single.filter((change) => !isImplied(change)));
  for (const row of wholes.values()) {
    const effective = row.changes.filter(isEffective);
    if (row.whole?.kind === 'database')
      row.changes.push(...missingLogsOf(row.whole.path, row.changes));
    if (effective.length > 0) rows.push({ ...row, by: effective.find(({ by }) => by)?.by });
  }
  await slices.pause();
  const keyed = rows.map((row) => ({
    row,
    key: `${RANKS[kindOf(row)]}${fileOf(row)}`,
  }));
  await slices.pause();
  keyed.sort((a, b) => Number(a.key > b.key) - Number(a.key < b.key));
  await slices.pause();
  return { rows: keyed.map(({ row }) => row), folders: single.filter(isImplied) };
}

/** A deletion and a creation make a rename if the journal says so, or else if the bytes are the same. */
async function withRenames(changes: readonly FileChange[]): Promise<Row[]> {
  const rows: Row[] = [];
  const deleted = new Map<string, Row[]>();
  const slices = new TimeSlices();
  for (const change of changes.filter(({ after }) => !after)) {
    if (slices.over) await slices.pause();
    const row: Row = { changes: [change], by: change.by };
    rows.push(row);
    for (const key of renameKeysOf(change, change.file))
      if (!deleted.get(key)?.push(row)) deleted.set(key, [row]);
  }
  const unpaired = (key: string): Row | undefined => {
    const row = deleted.get(key)?.pop();
    return row && row.changes.length > 1 ? unpaired(key) : row;
  };
  for (const change of changes.filter(({ after }) => after)) {
    if (slices.over) await slices.pause();
    const keys = deleted.size > 0 ? renameKeysOf(change, change.origin) : [];
    const source = keys.reduce<Row | undefined>((found, key) => found ?? unpaired(key), undefined);
    if (source) source.changes.push(change);
    else rows.push({ changes: [change], by: change.by });
  }
  return rows;
}

function renameKeysOf(
  { before, after, by, phase = 0 }: FileChange,
  name: string | undefined,
): string[] {
  const version = after ?? before;
  if (version?.type !== 'file' && version?.type !== 'link') return [];
  const hash =
    !(before && after) && version.type === 'file' && version.hash !== EMPTY_HASH && version.hash;
  return [name, hash].flatMap((key) => (key ? `${by ?? ''} ${phase} ${key}` : []));
}

export function putManifest(store: VersionStore, { rows, folders }: Manifest): Promise<string> {
  // A row with many changes is split, and each further part says that it continues the last.
  const parts = rows.flatMap((row) =>
    chunksOf(row.changes).map((changes, at) => ({
      ...row,
      changes,
      continues: at > 0 || undefined,
    })),
  );
  const lines: object[] = chunksOf(folders).map((chunk) => ({ rows: [], folders: chunk }));
  let line: { rows: object[]; size: number } | undefined;
  for (const part of parts) {
    if (!line || line.size >= CHANGES_PER_LINE) {
      line = { rows: [], size: 0 };
      lines.push({ rows: line.rows, folders: [] });
    }
    line.rows.push(part);
    line.size += part.changes.length;
  }
  return store.putManifest(
    lines,
    rows.flatMap(({ changes }) => changes),
  );
}

export async function readManifest(store: VersionStore, hash: string): Promise<Manifest> {
  const lines = await store.readManifest<Manifest>(hash);
  const rows: Row[] = [];
  for (const row of lines.flatMap((line) => line.rows))
    if ('continues' in row) rows.at(-1)?.changes.push(...row.changes);
    else rows.push(row);
  return { rows, folders: lines.flatMap(({ folders }) => folders) };
}

export function chunksOf<T>(all: readonly T[]): T[][] {
  return Array.from({ length: Math.ceil(all.length / CHANGES_PER_LINE) }, (_, at) =>
    all.slice(at * CHANGES_PER_LINE, (at + 1) * CHANGES_PER_LINE),
  );
}

export function isEffective({ moved, before, after }: FileChange): boolean {
  return moved !== undefined || !isSameVersion(before, after);
}

export function pathsOf({ file, moved, origin = moved?.from }: FileChange): string[] {
  return origin === undefined ? [file] : [origin, file];
}

export function fileOf({ whole, changes: [first, second = first] }: Row): string {
  return whole?.path ?? second.file;
}

/** Returns the change that says what became of the row's own path. */
export function headOf({ whole, changes }: Row): FileChange | undefined {
  return whole ? changes.find(({ file }) => file === whole.path) : changes[0];
}

export function kindOf(row: Row): Kind {
  const head = headOf(row);
  if (head?.moved ?? (row.whole ? head?.origin : row.changes.length > 1)) return 'renamed';
  return !head || (head.before && head.after) ? 'changed' : head.after ? 'created' : 'deleted';
}

/** Returns the two sides of a row's diff. That of a rename is of the file that it replaced, if any. */
export function sidesOf({
  changes: [first, last = first],
}: Row): Pick<FileChange, 'before' | 'after'> {
  return { before: last.before ?? first.before, after: last.after };
}

export function isNewFolder({ whole, changes: [{ before, after }] }: Row): boolean {
  return !whole && !before && after?.type === 'folder';
}

export function isReplacing({ whole, changes: [, second] }: Row): boolean {
  return !whole && second?.before !== undefined;
}

/** Why a row cannot be undone, if it cannot. */
export function gapOf({ changes }: Row): Gap | undefined {
  for (const { before, after } of changes) {
    if (before?.type === 'gap') return before.gap;
    // A file that has only become too large can be undone, since its earlier bytes are kept.
    if (after?.type === 'gap' && (after.moved ?? (isFolder(after) || after.gap === 'secret')))
      return after.gap;
  }
  return undefined;
}

/** Whether the row destroyed something of which there is no copy, and which no tool can rebuild. */
export function isLoss(row: Row): boolean {
  const gap = row.by === 'user' ? undefined : gapOf(row);
  return gap !== undefined && gap !== 'regenerable';
}

export function isUndoable(row: Row): boolean {
  return row.by !== 'user' && !gapOf(row);
}
