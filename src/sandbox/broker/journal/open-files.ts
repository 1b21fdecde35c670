// Follows the descriptors that the sandbox has been given for writing, to learn what each file held
// when the last was closed. Any change after that is someone else's.
import { contentStampOf } from '../../journal/version.ts';
import { ClosedFiles } from '../linux/closed-files.ts';
import { inspect } from './writers.ts';

/** Most files are closed within this time. Looking once then is far cheaper than watching each. */
export const FIRST_LOOK_MS = 2;
/** The kernel reports a closing just before it has finished it, so the file can seem open this long. */
const CLOSING_MS = 250;

export interface Writer {
  /** The file's latest name. */
  file: string;
  inode: number;
  /** The descriptors that have been handed out, less the closings by anyone that were seen. */
  count: number;
  /** The file's content stamp at its last closing. It is absent while the file may be open. */
  left: string | undefined;
  /** Another program has had the file open for writing while the sandbox had. */
  isShared: boolean;
}

export class OpenFiles {
  /** The files that have not been looked at since they were opened, the oldest first, with that time. */
  private readonly fresh = new Map<Writer, number>();
  private readonly watched = new Map<number, Writer>();
  /** The files that are still open after what should have been their last closing. */
  private readonly closing = new Map<Writer, { left: string | undefined; at: number }>();
  private closed: ClosedFiles | undefined;

  /** This descriptor becomes readable when `review` has closings to take. */
  get closings(): number | undefined {
    return this.watched.size > 0 ? this.closed?.fd : undefined;
  }

  get needsReview(): boolean {
    return this.fresh.size + this.closing.size > 0;
  }

  /** Call this before the sandbox touches a file again, so that what it left is known. */
  settle(writer: Writer | undefined): void {
    if (writer && this.fresh.delete(writer)) this.look(writer);
  }

  opened(file: string, inode: number, known: Writer | undefined): Writer {
    const writer = known?.inode === inode ? known : newWriter(file, inode);
    Object.assign(writer, { file, count: writer.count + 1, left: undefined });
    if (this.closing.delete(writer) || writer.count === 1)
      this.fresh.set(writer, performance.now());
    return writer;
  }

  /** With `isFinal`, no doubt is left for later, where it would fall on another epoch. */
  review(hasClosings: boolean, isFinal = false): void {
    // This runs after every call that the broker answers, and most of those only read.
    if (!hasClosings && !this.needsReview) return;
    const now = performance.now();
    for (const [writer, at] of this.fresh) {
      if (!isFinal && now < at + FIRST_LOOK_MS) break;
      this.settle(writer);
    }
    for (const { watch } of (hasClosings && this.closed?.take()) || []) {
      const writer = this.watched.get(watch);
      this.watched.delete(watch);
      if (!writer || writer.left !== undefined) continue;
      if (--writer.count > 0) this.look(writer);
      else this.closing.set(writer, { left: stateOf(writer).stamp, at: now });
    }
    for (const [writer, { left, at }] of this.closing) {
      const { isOpen, stamp } = stateOf(writer);
      if (isOpen && stamp === left && !isFinal && now < at + CLOSING_MS) continue;
      this.closing.delete(writer);
      writer.isShared ||= isOpen === true || stamp !== left;
      writer.count = 1;
      this.look(writer);
    }
  }

  private look(writer: Writer): void {
    let { isOpen, stamp } = stateOf(writer);
    // The file can be closed between the look and the watch, so it is looked at again.
    if (isOpen !== false && stamp !== undefined && this.watch(writer))
      ({ isOpen, stamp } = stateOf(writer));
    if (isOpen === false && stamp !== undefined) [writer.left, writer.count] = [stamp, 0];
  }

  /** With no watch, the file counts as open until its epoch ends. */
  private watch(writer: Writer): boolean {
    try {
      this.closed ??= new ClosedFiles();
      const watch = this.closed.watchOnce(writer.file);
      return watch >= 0 && Boolean(this.watched.set(watch, writer));
    } catch {
      return false;
    }
  }
}

export function newWriter(file: string, inode: number): Writer {
  return { file, inode, count: 0, left: undefined, isShared: false };
}

export function isStillOpen(writer: Writer | undefined, file: string): boolean {
  return writer !== undefined && writer.left === undefined && inspect(file).isOpen !== false;
}

/** The stamp is absent if the name is no longer this file's. */
function stateOf({ file, inode }: Writer): { isOpen?: boolean; stamp?: string } {
  const { isOpen, stats } = inspect(file);
  return stats?.ino === inode ? { isOpen, stamp: contentStampOf(stats) } : {};
}
