import { TimeSlices } from '../../../base/time-slices.ts';
import { walk } from '../../../sandbox/journal/file-names.ts';
import { exactLstat } from '../disk.ts';
import type { Row } from '../manifest.ts';

/**
 * Later changes to a regenerable folder are not recorded. So the row of its creation gets whatever
 * the folder holds by now, and an undo leaves no half of it.
 */
export async function addUnrecorded({ whole, changes }: Row): Promise<void> {
  if (whole?.kind !== 'generated' || !exactLstat()(whole.path)) return;
  const known = new Set(changes.map(({ file }) => file));
  const slices = new TimeSlices();
  for (const [file] of walk(whole.path)) {
    if (slices.over) await slices.pause();
    if (!known.has(file)) changes.push({ file, phase: changes[0].phase });
  }
}
