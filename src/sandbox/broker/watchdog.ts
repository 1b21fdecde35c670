// Holds a sandbox to its limits. It measures instead of using cgroups, which most users may not
// create, and instead of limiting address space, of which Node and Java reserve far more than they use.
import fs, { type StatsFs } from 'node:fs';
import type { Limits } from '../limits.ts';

const INTERVAL_MS = 200;

/** The paths at which the broker reaches some of the sandbox's mounts. */
export interface Mounts {
  proc: string;
  temporary: string[];
}

/** A full /tmp already makes writes fail, and a program may go on without them, so it is only noted. */
export async function watchLimits(
  mounts: Mounts,
  limits: Limits,
  onPassed: (limit: keyof Limits) => void,
  onTmpFull: () => void,
): Promise<never> {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, INTERVAL_MS));
    const names = await fs.promises.readdir(mounts.proc).catch(() => []);
    const processes = names
      .filter((name) => /^\d+$/.test(name))
      .map((id) => `${mounts.proc}/${id}`);
    if (processes.length > limits.processes) onPassed('processes');
    else if (await usesMoreThan(limits.memoryMegabytes * 1024, processes))
      onPassed('memoryMegabytes');
    const disks = await disksOf(mounts);
    if (disks.some(isFull)) onTmpFull();
    // Only an old bubblewrap, which cannot give a size, lets a folder grow past its limit.
    const used = disks.map(({ blocks, bfree, bsize }) => (blocks - bfree) * bsize);
    if (Math.max(...used) > limits.tmpMegabytes * 2 ** 20) onPassed('tmpMegabytes');
  }
}

export async function isTmpFull(mounts: Mounts): Promise<boolean> {
  return (await disksOf(mounts)).some(isFull);
}

function disksOf({ temporary }: Mounts): Promise<StatsFs[]> {
  return Promise.all(temporary.map((folder) => fs.promises.statfs(folder)));
}

function isFull({ bavail, blocks }: StatsFs): boolean {
  return blocks > 0 && bavail === 0;
}

/** The first sum counts a page once for each process that shares it. The exact one is slow to get. */
async function usesMoreThan(kilobytes: number, processes: string[]): Promise<boolean> {
  const rough = await Promise.all(
    processes.map((each) => sumOf(`${each}/status`, /^(?:RssAnon|RssShmem|VmSwap):\s*(\d+)/gm)),
  );
  if (total(rough) <= kilobytes) return false;
  const exact = await Promise.all(
    processes.map(
      async (each, at) =>
        (await sumOf(`${each}/smaps_rollup`, /^(?:Pss_Anon|Pss_Shmem|SwapPss):\s*(\d+)/gm)) ??
        rough[at],
    ),
  );
  return total(exact) > kilobytes;
}

function sumOf(file: string, fields: RegExp): Promise<number | undefined> {
  return fs.promises.readFile(file, 'latin1').then(
    (text) => total(Array.from(text.matchAll(fields), ([, digits]) => Number(digits))),
    () => undefined,
  );
}

function total(numbers: (number | undefined)[]): number {
  return numbers.reduce<number>((sum, each = 0) => sum + each, 0);
}
