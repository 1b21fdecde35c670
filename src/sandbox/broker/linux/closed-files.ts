import fs from 'node:fs';
import { cString } from '../../journal/file-names.ts';
import { check, O_CLOEXEC, sys } from './libc.ts';

const [IN_CLOSE_WRITE, IN_DONT_FOLLOW, IN_ONESHOT] = [8, 0x2000000, 0x80000000];
/** A `struct inotify_event` has this size, and ends in the length of the name that follows it. */
const HEADER = 16;

/** Tells which files have been closed after writing. `fs.watch` has no such event. */
export class ClosedFiles {
  readonly fd = check(sys.inotifyInit(fs.constants.O_NONBLOCK | O_CLOEXEC));
  private readonly events = Buffer.alloc(4096);

  watchFolder(folder: string): void {
    check(sys.inotifyAddWatch(this.fd, cString(folder), IN_CLOSE_WRITE));
  }

  /** Watches for one file's next closing. The result is negative if the system has no watch left. */
  watchOnce(file: string): number {
    return sys.inotifyAddWatch(
      this.fd,
      cString(file),
      IN_CLOSE_WRITE + IN_DONT_FOLLOW + IN_ONESHOT,
    );
  }

  /** `name` is that of a file in a watched folder. */
  take(): { watch: number; name: string }[] {
    const { events } = this;
    const closed = [];
    for (let length; (length = sys.read(this.fd, events, events.length)) > 0;)
      for (let at = 0, end; at < length; at = end) {
        end = at + HEADER + events.readUInt32LE(at + HEADER - 4);
        const [name = ''] = events.toString('latin1', at + HEADER, end).split('\0');
        if (events.readUInt32LE(at + 4) & IN_CLOSE_WRITE)
          closed.push({ watch: events.readInt32LE(at), name });
      }
    return closed;
  }
}
