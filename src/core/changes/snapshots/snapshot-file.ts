// A snapshot on disk: a pack with the bytes of every file, and a journal that says where each lies.
// Both only grow, so the journal's length at any moment identifies the snapshot of that moment.
import { execFile } from 'node:child_process';
import { randomInt, randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { promisify } from 'node:util';
import { retryWhileHeld } from '../../../base/windows/held-files.ts';
import { encodePath } from '../../../sandbox/journal/file-names.ts';
import type { Gap, Stamp } from '../../../sandbox/journal/version.ts';
import { phrase } from '../../../base/l10n/phrase.ts';
import { WordedError } from '../../../base/errors/errors.ts';

const [read, write] = [promisify(fs.read), promisify(fs.write)];

/** Up to this size, a synchronous read or write is over before an asynchronous one has begun. */
export const SMALL_BYTES = 256 * 1024;
const JOURNAL_BUFFER = 64 * 1024;

/** What a snapshot knows of one path. */
export interface Entry extends Stamp {
  mode: number;
  /** The number of its names, if there are several. Undo then writes it in place. */
  nlink?: number;
  /** The place of a file's bytes, or of a link's target, in the pack. A clone has a negative number. */
  offset: number | undefined;
  gap: Gap | undefined;
  /** The path changed so shortly before it was read that a further change could leave the same stamp. */
  racy: boolean;
  children: Map<string, Entry> | undefined;
}

type JournalLine = [relative: string, entry: Entry | null];

export class SnapshotFile {
  private packSize = 0;
  private readonly clones: number[] = [];
  private clonedBytes = 0;
  private journalSize = 0;
  private unwritten = '';
  private journalFailed = false;

  private constructor(
    /** The path of both files, without their extensions. */
    readonly base: string,
    private readonly pack: number,
    private readonly journal: number,
  ) {}

  /** The name begins with this process's id, so that another window can tell when it is left over. */
  static create(folder: string): SnapshotFile {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    return SnapshotFile.open(path.join(folder, `${process.pid}-${randomUUID()}`), 'wx+');
  }

  /** Opens a snapshot that another process has left, to compare it with the disk. */
  static reopen(base: string): SnapshotFile {
    const file = SnapshotFile.open(base, 'r+');
    file.packSize = fs.fstatSync(file.pack).size;
    file.journalFailed = true;
    return file;
  }

  private static open(base: string, flags: string): SnapshotFile {
    const pack = fs.openSync(`${base}.pack`, flags, 0o600);
    try {
      return new SnapshotFile(base, pack, fs.openSync(`${base}.journal`, flags, 0o600));
    } catch (error) {
      fs.closeSync(pack);
      throw error;
    }
  }

  get size(): number {
    return this.packSize + this.clonedBytes;
  }

  /** Resolves to the offset of the bytes, or to undefined when the disk has no room for them. */
  async append(bytes: Buffer): Promise<number | undefined> {
    const { pack, packSize: offset } = this;
    try {
      const written =
        bytes.length <= SMALL_BYTES
          ? fs.writeSync(pack, bytes, 0, bytes.length, offset)
          : (await write(pack, bytes, 0, bytes.length, offset)).bytesWritten;
      if (written === bytes.length) {
        this.packSize += written;
        return offset;
      }
    } catch {
      // A failed write is handled like a short one.
    }
    fs.ftruncateSync(pack, offset);
    return undefined;
  }

  /** Copies a large file by itself, which takes no room on a disk that can clone. Resolves as `append` does. */
  async clone(file: string, size: number): Promise<number | undefined> {
    const offset = -randomInt(1, 2 ** 47);
    try {
      await cloneFile(file, this.cloneOf({ offset }));
      this.clones.push(offset);
      this.clonedBytes += size;
      return offset;
    } catch {
      return undefined;
    }
  }

  cloneOf({ offset = 0 }: Pick<Entry, 'offset'>): string {
    return `${this.base}.${-offset}`;
  }

  async read({ offset = 0, size }: Entry): Promise<Buffer> {
    const bytes = Buffer.allocUnsafe(size);
    const count =
      size <= SMALL_BYTES
        ? fs.readSync(this.pack, bytes, 0, size, offset)
        : (await read(this.pack, bytes, 0, size, offset)).bytesRead;
    if (count !== size) throw new WordedError(phrase('the snapshot is damaged'));
    return bytes;
  }

  /** Notes that a path now has this entry, or none. */
  note(relative: string, entry: Entry | undefined): void {
    const line: JournalLine = [relative, entry ? { ...entry, children: undefined } : null];
    this.unwritten += `${JSON.stringify(line)}\n`;
    if (this.unwritten.length > JOURNAL_BUFFER) this.flush();
  }

  /** Returns the journal's length, or undefined when the journal is incomplete. */
  flush(): number | undefined {
    const bytes = Buffer.from(this.unwritten);
    this.unwritten = '';
    try {
      this.journalFailed ||=
        fs.writeSync(this.journal, bytes, 0, bytes.length, this.journalSize) < bytes.length;
    } catch {
      this.journalFailed = true;
    }
    this.journalSize += bytes.length;
    return this.journalFailed ? undefined : this.journalSize;
  }

  /** Yields the lines in the first `length` bytes of the journal. */
  async *replay(length: number): AsyncGenerator<JournalLine> {
    if (length === 0) return;
    const input = fs.createReadStream(`${this.base}.journal`, { end: length - 1 });
    for await (const line of createInterface({ input })) yield JSON.parse(line) as JournalLine;
  }

  close(): void {
    fs.closeSync(this.pack);
    fs.closeSync(this.journal);
  }

  async remove(): Promise<void> {
    this.close();
    for (const extension of ['pack', 'journal', ...this.clones.map((offset) => -offset)])
      await retryWhileHeld(() => fs.promises.rm(`${this.base}.${extension}`, { force: true }));
  }
}

/** Node cannot clone on macOS (nodejs/node#44747), where `cp -c` does, or fails on another disk. */
async function cloneFile(from: string, to: string): Promise<void> {
  const copy = (): Promise<void> =>
    fs.promises.copyFile(encodePath(from), to, fs.constants.COPYFILE_FICLONE);
  await (process.platform === 'darwin'
    ? promisify(execFile)('/bin/cp', ['-c', from, to]).catch(copy)
    : copy());
}
