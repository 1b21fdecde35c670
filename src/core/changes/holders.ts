// Finds the processes that have files open. Only Linux tells that without a further program.
import fs from 'node:fs';
import { TimeSlices } from '../../base/time-slices.ts';
import { decodePath } from '../../sandbox/journal/file-names.ts';

export interface Holder {
  file: string;
  writes: boolean;
  /** The process has a process namespace of its own, as a sandbox does. */
  isConfined: boolean;
  program: string;
  /** The ids of the process and of those above it. */
  lineage: number[];
}

export async function holdersOf(isWanted: (file: string) => boolean): Promise<Holder[]> {
  const holders: Holder[] = [];
  const slices = new TimeSlices();
  for (const id of fs
    .readdirSync('/proc')
    .map(Number)
    .filter((each) => each && each !== process.pid)) {
    if (slices.over) await slices.pause();
    for (const fd of ifStillThere(() => fs.readdirSync(`/proc/${id}/fd`)) ?? []) {
      const link = `/proc/${id}/fd/${fd}`;
      const file = ifStillThere(() => decodePath(fs.readlinkSync(link, 'buffer')));
      if (file === undefined || !isWanted(file)) continue;
      const writes = Boolean(
        (ifStillThere(() => fs.lstatSync(link).mode) ?? 0) & fs.constants.S_IWUSR,
      );
      const isConfined = fieldOf(id, 'NSpid').includes('\t');
      holders.push({
        file,
        writes,
        isConfined,
        program: fieldOf(id, 'Name'),
        lineage: lineageOf(id),
      });
    }
  }
  return holders;
}

function lineageOf(id: number): number[] {
  return id > 0 ? [id, ...lineageOf(Number(fieldOf(id, 'PPid')))] : [];
}

function fieldOf(id: number, name: string): string {
  const status = ifStillThere(() => fs.readFileSync(`/proc/${id}/status`, 'utf8')) ?? '';
  return new RegExp(`^${name}:\\t(.*)`, 'm').exec(status)?.[1] ?? '';
}

/** A process can end at any moment, and another user's cannot be read. */
function ifStillThere<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
