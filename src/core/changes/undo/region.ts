import path from 'node:path';
import { TimeSlices } from '../../../base/time-slices.ts';
import { isNewFolder, pathsOf, type Row } from '../manifest.ts';
import { orderKeyOf } from '../wholes.ts';

/** The paths of some rows. It tells whether another row depends on one of them, or they on it. */
export class Region<Mark> {
  private readonly keys = new Map<string, Mark>();
  /** The paths on which all that lies below them depends: the two ends of a move, and a new folder. */
  private readonly trees = new Map<string, Mark>();
  /** Every path, and the folders above it. */
  private readonly above = new Map<string, Mark>();

  static async of(rows: readonly Row[]): Promise<Region<true>> {
    const region = new Region<true>();
    const slices = new TimeSlices();
    for (const row of rows) {
      if (slices.over) await slices.pause();
      region.add(row, true);
    }
    return region;
  }

  /** A path keeps the mark of the first row that had it. */
  add(row: Row, mark: Mark): void {
    const setOnce = (map: Map<string, Mark>, key: string): boolean =>
      !map.has(key) && Boolean(map.set(key, mark));
    for (const change of row.changes)
      for (const file of pathsOf(change)) {
        setOnce(this.keys, orderKeyOf(file));
        if (change.moved ?? isNewFolder(row)) setOnce(this.trees, file);
        for (let up = file; setOnce(this.above, up);) up = path.dirname(up);
      }
  }

  /** Returns the marks of the rows that this one overlaps. */
  marksOf({ changes }: Row): Mark[] {
    const marks = new Set<Mark | undefined>();
    for (const change of this.keys.size > 0 ? changes : [])
      for (const file of pathsOf(change)) {
        marks.add(this.keys.get(orderKeyOf(file)));
        if (change.moved) marks.add(this.above.get(file));
        for (let up = file; this.trees.size > 0 && up !== path.dirname(up); up = path.dirname(up))
          marks.add(this.trees.get(up));
      }
    return [...marks].filter((mark) => mark !== undefined);
  }

  overlaps(row: Row): boolean {
    return this.marksOf(row).length > 0;
  }
}
