// Follows the descriptors that the sandbox has been given for writing, to learn what each file held
// when the last was closed. Any change after that is someone else's.
import { lstat } from '../../journal/file-names.ts';
import { contentStampOf } from '../../journal/version.ts';
import { ClosedFiles } from '../linux/closed-files.ts';
import { isOpenForWriting } from './writers.ts';

/** The kernel reports a closing just before it has finished it, so the file can seem open this long. */
const CLOSING_MS = 250;

export interface Writer {
  /** The file's latest name. */
  file: string;
  inode: number;
  /** The descriptors that have been handed out, less the closings by anyone. */
  count: number;
  /** The file's content stamp at its last closing. It is absent while the file may be open. */
  left: string | undefined;
  /** Another program has had the file open for writing while the sandbox had. */
  isShared: boolean;
}

export class OpenFiles {
  private readonly watched = new Map<number, Writer>();
  /** The files that are still open after what should have been their last closing. */
  private readonly closing = new Map<Writer, { left: string; at: number }>();
  private closed: ClosedFiles | undefined;

  /** This descriptor becomes readable when `takeClosings` has work. */
  get closings(): number | undefined {
    return this.closed?.fd;
  }

  get isUnsure(): boolean {
    return this.closing.size > 0;
  }

  opened(file: string, inode: number, known: Writer | undefined): Writer {
    const writer = known?.inode === inode ? known : newWriter(file, inode);
    Object.assign(writer, { file, count: writer.count + 1, left: undefined });
    this.closing.delete(writer);
    this.watch(writer);
    return writer;
  }

  /** With `isFinal`, no doubt is left for later, where it would fall on another epoch. */
  takeClosings(isFinal = false): void {
    for (const { watch } of this.closed?.take() ?? []) {
      const writer = this.watched.get(watch);
      this.watched.delete(watch);
      const left = writer && stampIfInPlace(writer);
      if (!writer || !left) continue;
      if (--writer.count > 0) this.watch(writer);
      else this.closing.set(writer, { left, at: performance.now() });
    }
    for (const [writer, { left, at }] of this.closing) {
      const isOpen = isOpenForWriting(writer.file);
      const isChanged = left !== stampIfInPlace(writer);
      if (isOpen && !isChanged && !isFinal && performance.now() < at + CLOSING_MS) continue;
      this.closing.delete(writer);
      if (!isOpen && !isChanged) writer.left = left;
      else this.opened(writer.file, writer.inode, writer).isShared = true;
    }
  }

  private watch(writer: Writer): void {
    try {
      this.closed ??= new ClosedFiles();
      const watch = this.closed.watchOnce(writer.file);
      if (watch >= 0) this.watched.set(watch, writer);
    } catch {
      // With no watch, the file counts as open until its epoch ends.
    }
  }
}

export function newWriter(file: string, inode: number): Writer {
  return { file, inode, count: 0, left: undefined, isShared: false };
}

export function isStillOpen(writer: Writer | undefined, file: string): boolean {
  return writer !== undefined && writer.left === undefined && isOpenForWriting(file) !== false;
}

function stampIfInPlace({ file, inode }: Writer): string | undefined {
  try {
    const stats = lstat(file);
    return stats?.ino === inode ? contentStampOf(stats) : undefined;
  } catch {
    return undefined;
  }
}
