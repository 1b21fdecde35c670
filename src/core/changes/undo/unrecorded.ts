// Undoing the creation of a repository or a regenerable folder removes all of it, or else none.
import { TimeSlices } from '../../../base/time-slices.ts';
import { isWithin, walk } from '../../../sandbox/journal/file-names.ts';
import { exactLstat } from '../disk.ts';
import { kindOf, type Row } from '../manifest.ts';
import type { Step } from './plan.ts';

/** A file system's clock lags behind the process's by up to a kernel tick. */
const CLOCK_SLACK_MS = 50;

/** Adds to such a row whatever its folder holds by now. To a plan, those paths have then diverged. */
export async function addUnrecorded(row: Row): Promise<void> {
  const { whole, changes } = row;
  if (!whole || whole.kind === 'database' || kindOf(row) !== 'created') return;
  if (!exactLstat()(whole.path)) return;
  const known = new Set(changes.map(({ file }) => file));
  const slices = new TimeSlices();
  for (const [file] of walk(whole.path)) {
    if (slices.over) await slices.pause();
    if (!known.has(file)) changes.push({ file, phase: changes[0].phase });
  }
}

/** A time in which a call was at work in a regenerable folder, where its changes are not recorded. */
export interface Regeneration {
  folder: string;
  from: number;
  to: number;
}

export function regenerationsIn(rows: readonly Row[]): Regeneration[] {
  return rows.flatMap(({ changes: [{ file, before, after }] }) =>
    before?.type === 'gap' && before.at && after?.type === 'gap' && after.at
      ? { folder: file, from: before.at - CLOCK_SLACK_MS, to: after.at }
      : [],
  );
}

/** Whether what has diverged at a step's path is a later call's work, and so not the user's. */
export function isRegenerated(
  { file, found }: Step,
  regenerations: readonly Regeneration[],
): boolean {
  const stats = found?.stats;
  return regenerations.some(
    ({ folder, from, to }) =>
      isWithin(folder, file) &&
      (!stats ||
        stats.isDirectory() ||
        [stats.ctimeMs, stats.mtimeMs].some((at) => at >= from && at <= to + 1)),
  );
}
