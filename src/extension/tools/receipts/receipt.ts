// Turns a recording into the event that the chat shows.
import { messageOf } from '../../../base/errors.ts';
import { countLines, type LineCounts } from '../../changes/line-counts.ts';
import { fileOf, gapOf, isUndoable, manifestOf, type Row } from '../../changes/manifest.ts';
import { gapsOf } from '../../changes/recorder.ts';
import type { Recording } from '../../changes/recording.ts';
import { isFolder, type Gap, type Version } from '../../changes/version.ts';
import type { VersionStore } from '../../changes/version-store.ts';
import type { ChangedFile, Receipt } from '../../chat/events.ts';
import { describeGap } from '../../chat/receipt-text.ts';
import type { Workspace } from '../files/workspace.ts';
import { displayPaths } from './display-paths.ts';
import { phrase } from '../../../base/l10n/translate.ts';

/** A receipt lists this many rows, and counts the rest. Undo covers them all. */
const MAX_ROWS = 200;
const MAX_NAMED_GAPS = 4;

export async function receiptOf(
  recording: Recording,
  store: VersionStore,
  workspace: Workspace,
): Promise<Receipt> {
  const nameOf = displayPaths(workspace);
  const manifest = manifestOf(await recording.save(store));
  const { rows } = manifest;
  const files: ChangedFile[] = [];
  for (const row of rows.slice(0, MAX_ROWS)) files.push(await describeRow(row, store, nameOf));
  const receipt = {
    type: 'receipt',
    call: recording.call,
    files,
    total: rows.length,
    undoable: 0,
    uncovered: describeGaps(gapsOf(recording.snapshots), nameOf),
  } as const;
  if (rows.length === 0) return receipt;
  return store.putJson(manifest).then(
    (hash) => ({ ...receipt, manifest: hash, undoable: rows.filter(isUndoable).length }),
    (error: unknown) => ({
      ...receipt,
      failure: phrase('they cannot be stored ({cause})', { cause: messageOf(error) }),
    }),
  );
}

/** Names what a snapshot has no copy of. Secret files and .git are never covered, so they come last. */
export function describeGaps(
  gaps: ReadonlyMap<string, Gap>,
  nameOf: (file: string) => string,
): string | undefined {
  const order: Gap[] = ['full', 'large', 'unreadable', 'ignored', 'secret'];
  const phrases = order.flatMap((kind) => {
    const files = [...gaps].filter(([, gap]) => gap === kind);
    const names = files.slice(0, MAX_NAMED_GAPS).map(([file]) => nameOf(file));
    const [list, count] = [names.join(', '), files.length - names.length];
    const what = count > 0 ? phrase('{list} and {count} more', { list, count }) : list;
    return names.length > 0 ? [describeGap(what, kind)] : [];
  });
  return phrases.length > 0
    ? phrase('Undo does not cover {cause}.', { cause: phrases.join('; ') })
    : undefined;
}

export async function describeRow(
  row: Row,
  store: VersionStore,
  nameOf: (file: string) => string,
): Promise<ChangedFile> {
  const [{ file, before, after }, renamed] = row.changes;
  const path = nameOf(fileOf(row)) + (isFolder(after ?? before) && !renamed ? '/' : '');
  const common = { path, by: row.by, gap: gapOf(row) };
  if (renamed) return { ...common, kind: 'renamed', from: nameOf(file) };
  const kind = !before ? 'created' : after ? 'changed' : 'deleted';
  return { ...common, kind, ...(await countsOf(before, after, store)) };
}

async function countsOf(
  before: Version | undefined,
  after: Version | undefined,
  store: VersionStore,
): Promise<LineCounts | undefined> {
  const read = (version: Version | undefined): Promise<Buffer | undefined> =>
    version?.type === 'file'
      ? store.read(version.hash).catch(() => undefined)
      : Promise.resolve(version ? undefined : Buffer.alloc(0));
  const [old, current] = await Promise.all([read(before), read(after)]);
  return old && current && countLines(old, current);
}
