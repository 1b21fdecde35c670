// Finds out who writes to a file. A write through a descriptor does not pass the broker, which sees
// only that the file was opened.
import { randomUUID } from 'node:crypto';
import fs, { type Stats } from 'node:fs';
import { cString, decodePath } from '../../journal/file-names.ts';
import { failure, O_CLOEXEC, sys } from '../linux/libc.ts';

const [F_SETSIG, F_SETLEASE] = [10, 1024];
const [F_RDLCK, SIGURG] = [0, 23];

/**
 * The kernel refuses a read lease while any process has the file open or mapped for writing. `isOpen`
 * is absent where there are no leases: for another user's file, and on most network disks.
 */
export function inspect(file: string): { isOpen?: boolean; stats?: Stats } {
  const { O_NOFOLLOW, O_NONBLOCK } = fs.constants;
  const fd = sys.open(cString(file), O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0);
  if (fd < 0) return {};
  // If a writer comes before the lease is closed again, the default signal would end the broker.
  sys.fcntl(fd, F_SETSIG, SIGURG);
  const result = sys.fcntl(fd, F_SETLEASE, F_RDLCK);
  const stats = fs.fstatSync(fd);
  sys.close(fd);
  return { isOpen: result === 0 ? false : result === failure('EAGAIN') || undefined, stats };
}

/** Returns a text that changes whenever a process of the sandbox has written anything, anywhere. */
export function writeCountsIn(proc: string | undefined): string {
  const counts = readForEach(proc, 'io')?.map((text) => /^wchar: \d+/m.exec(text)?.[0]);
  return counts?.every(Boolean) ? counts.join() : randomUUID();
}

/** A write to these files shows neither in the counts nor always in their times. */
export function mappedFilesIn(proc: string | undefined): Set<string> | undefined {
  const maps = readForEach(proc, 'maps')?.join('');
  const shared = maps?.matchAll(/^\S+ .w.s [^/\n]*(\/.*)/gm);
  return shared && new Set(Array.from(shared, ([, file = '']) => file));
}

/** `proc` is the sandbox's own /proc. Returns undefined unless every process could be read. */
function readForEach(proc: string | undefined, name: string): string[] | undefined {
  if (proc === undefined) return undefined;
  try {
    // Process 1 is bubblewrap's, which only waits.
    const ids = fs.readdirSync(proc).filter((id) => Number(id) > 1);
    return ids.map((id) => decodePath(fs.readFileSync(`${proc}/${id}/${name}`)));
  } catch {
    return undefined;
  }
}
