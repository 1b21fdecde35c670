// Finds the files that an undo must not replace without asking.
import { isSecretFile } from '../../../base/secret-files.ts';
import { TimeSlices } from '../../../base/time-slices.ts';
import { isFolder } from '../../../sandbox/journal/version.ts';
import { pathsOf } from '../../changes/manifest.ts';
import type { Action, History } from './history.ts';
import type { Step } from '../../changes/undo/plan.ts';
import { phrase } from '../../../base/l10n/translate.ts';

/**
 * A file whose present contents an undo would replace, although the calls did not write them. With
 * `partial`, its call also destroyed something that cannot come back, whose data the file may hold.
 */
export interface Conflict {
  path: string;
  why: 'changed' | 'unsaved' | 'author' | 'partial';
}

/** The result is keyed by the real path. The files of a repository or a database have its name. */
export async function conflictsIn(
  steps: readonly Step[],
  actions: readonly Action[],
  {
    history,
    unsaved,
    isOneRow,
  }: { history: History; unsaved: readonly string[]; isOneRow: boolean },
): Promise<Map<string, Conflict>> {
  const doubts = new Map<string, Conflict['why']>();
  const names = new Map<string, string>();
  const slices = new TimeSlices();
  const generated = new Set<string>();
  for (const action of actions) {
    if (slices.over) await slices.pause();
    const { row, source } = action;
    // What a server wrote as it stopped, such as a database's checkpoint, is no news to the user.
    const isClosing = source.event.type === 'receipt' && source.event.closing;
    const why =
      (!history.isRequested(action) && !isClosing && 'changed') ||
      ((row.by === 'both' || row.by === 'unknown') && 'author') ||
      (source.hasLoss && !isOneRow && 'partial');
    for (const file of why || row.whole ? row.changes.flatMap(pathsOf) : []) {
      if (why) doubts.set(file, why);
      if (row.whole) names.set(file, row.whole.path);
      if (row.whole?.kind === 'generated') generated.add(file);
    }
  }

  const conflicts = new Map<string, Conflict>();
  for (const { file, diverged } of steps) {
    const why =
      (unsaved.includes(file) && 'unsaved') ||
      (diverged && !generated.has(file) && 'changed') ||
      doubts.get(file);
    if (why) conflicts.set(file, { path: names.get(file) ?? file, why });
  }
  return conflicts;
}

/** Returns the reason for each file that has to stay, whatever the user answers. */
export function unchangeableIn(
  steps: readonly Step[],
  actions: readonly Action[],
  nameOf: (file: string) => string,
): Map<string, string> {
  const generated = actions.flatMap(({ row: { whole } }) =>
    whole?.kind === 'generated' ? whole.path : [],
  );
  const reasons = new Map<string, string>();
  for (const { file, before, moved, blocked, diverged } of steps) {
    if (blocked && moved)
      reasons.set(
        moved.from,
        phrase('it has gone, or {file} exists again', { file: nameOf(file) }),
      );
    const isUsers =
      diverged &&
      before &&
      !isFolder(before) &&
      !generated.some((folder) => file.startsWith(folder));
    if (isUsers && isSecretFile(nameOf(file)))
      reasons.set(file, phrase('it may hold your secrets by now, and no copy of those is made'));
  }
  return reasons;
}
