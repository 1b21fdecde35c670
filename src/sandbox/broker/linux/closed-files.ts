import fs from 'node:fs';
import { cString } from './file-names.ts';
import { check, O_CLOEXEC, sys } from './libc.ts';

const IN_CLOSE_WRITE = 8;
/** A `struct inotify_event` has this size, and ends in the length of the name that follows it. */
const HEADER = 16;

/** Tells which files in a folder have been closed after writing. `fs.watch` has no such event. */
export class ClosedFiles {
  readonly fd = check(sys.inotifyInit(fs.constants.O_NONBLOCK | O_CLOEXEC));
  private readonly events = Buffer.alloc(4096);

  constructor(folder: string) {
    check(sys.inotifyAddWatch(this.fd, cString(folder), IN_CLOSE_WRITE));
  }

  takeNames(): string[] {
    const { events } = this;
    const names: string[] = [];
    for (let length; (length = sys.read(this.fd, events, events.length)) > 0;)
      for (let at = 0; at < length; at += HEADER + events.readUInt32LE(at + HEADER - 4))
        names.push(events.toString('latin1', at + HEADER, events.indexOf(0, at + HEADER)));
    return names;
  }
}
