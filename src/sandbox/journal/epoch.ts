// One epoch on the disk. This is a stored format. A line in `pending` says what a path held before the
// sandbox first touched it, and is written before the change is made. A line in `changes` adds what
// it held afterwards. Sealing completes every pending line and removes that file, so an epoch whose
// broker was killed can be sealed later.
import fs, { type Stats } from 'node:fs';
import path from 'node:path';
import { Copies, describeBytes, describeLarge, MAX_PACKED_BYTES, readSmall } from './copies.ts';
import { isBlankSidecar } from './databases.ts';
import { decodePath, encodePath, lstat } from './file-names.ts';
import { withOwnerAccess } from './owner-access.ts';
import { isSameVersion, permissionsOf, withoutCopy } from './version.ts';
import type { FileChange, FileVersion, Version } from './version.ts';

export const [PENDING, CHANGES] = ['pending', 'changes'];

/** What a call has written is kept only for its diff, since an undo copies whatever it replaces. */
const MAX_WRITTEN_BYTES = 50 * 2 ** 20;
const MAX_HASHED_BYTES = 2 ** 31;
const BUFFERED_CHARACTERS = 256 * 1024;

export class Epoch {
  readonly copies: Copies;
  private readonly pending: number;
  private unwritten = '';
  private roomForWritten = MAX_WRITTEN_BYTES;

  constructor(readonly folder: string) {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    this.copies = new Copies(folder);
    this.pending = fs.openSync(path.join(folder, PENDING), 'a', 0o600);
  }

  begin(change: FileChange): void {
    const line = Buffer.from(lineOf(change));
    if (fs.writeSync(this.pending, line) < line.length) throw new Error('the disk is full');
  }

  /** Call `flush` before the sandbox can change the disk again. */
  complete(change: FileChange): void {
    this.unwritten += lineOf(change);
    if (this.unwritten.length > BUFFERED_CHARACTERS) this.flush();
  }

  flush(): void {
    const { unwritten } = this;
    this.unwritten = '';
    fs.appendFileSync(path.join(this.folder, CHANGES), unwritten, { mode: 0o600 });
  }

  /** Returns what the sandbox has left at a path, which held `before`. */
  outcomeAt(file: string, stats: Stats | undefined, before?: Version): Version | undefined {
    if (before?.type === 'gap' && before.gap === 'regenerable')
      return stats && { ...before, stamp: 'changed', at: Date.now() };
    try {
      return versionAt(file, stats, (found) => {
        if (before?.type === 'gap') return withoutCopy(before.gap, found);
        if (found.size > MAX_HASHED_BYTES) return withoutCopy('large', found);
        if (found.size > MAX_PACKED_BYTES) return describeLarge(file, found);
        const bytes = readSmall(file, found.size);
        const version = describeBytes(bytes, found);
        return isSameVersion(version, before) ? version : this.keepIfRoom(version, bytes);
      });
    } catch {
      return stats && withoutCopy('unreadable', stats);
    }
  }

  /** After an error the epoch stays unsealed. */
  seal(): void {
    this.flush();
    fs.rmSync(path.join(this.folder, PENDING));
  }

  close(): void {
    this.copies.close();
    fs.closeSync(this.pending);
  }

  private keepIfRoom(version: FileVersion, bytes: Buffer): FileVersion {
    try {
      this.roomForWritten -= bytes.length;
      return this.roomForWritten < 0 ? version : this.copies.addBytes(version, bytes);
    } catch {
      return version;
    }
  }
}

/** Has `readFile` describe a regular file. A pipe or a socket holds nothing, so it counts as absent. */
export function versionAt<Read>(
  file: string,
  stats: Stats | undefined,
  readFile: (stats: Stats) => Read,
): Read | Version | undefined {
  if (stats?.isDirectory()) return { type: 'folder', mode: permissionsOf(stats) };
  if (stats?.isSymbolicLink())
    return { type: 'link', target: decodePath(fs.readlinkSync(encodePath(file), 'buffer')) };
  return stats?.isFile() && !isBlankSidecar(file, stats.size) ? readFile(stats) : undefined;
}

/** Returns an lstat to which a path below a link is absent. Make a new one once the disk has changed. */
export function lstatBelowNoLink(): (file: string) => Stats | undefined {
  const folders = new Map<string, boolean>();
  const attempt = (file: string): Stats | undefined => {
    const parent = path.dirname(file);
    if (parent !== file && !folders.has(parent))
      folders.set(parent, attempt(parent)?.isDirectory() === true);
    try {
      return parent === file || folders.get(parent)
        ? withOwnerAccess(file, 'stat', () => lstat(file))
        : undefined;
    } catch {
      return undefined;
    }
  };
  return attempt;
}

/** Seals an epoch whose broker has gone. */
export function sealLeftover(folder: string): void {
  const read = (name: string): FileChange[] =>
    fs
      .readFileSync(path.join(folder, name), { encoding: 'utf8', flag: 'a+' })
      .split('\n')
      .flatMap((line) => changeIn(line) ?? []);
  const keyOf = ({ phase, file }: FileChange): string => `${phase ?? 0} ${file}`;
  const complete = new Set(read(CHANGES).flatMap((change) => (change.moved ? [] : keyOf(change))));
  const epoch = new Epoch(folder);
  const statOf = lstatBelowNoLink();
  for (const change of new Map(read(PENDING).map((each) => [keyOf(each), each])).values()) {
    const { file, before } = change;
    if (!complete.has(keyOf(change)))
      epoch.complete({ ...change, after: epoch.outcomeAt(file, statOf(file), before) });
  }
  epoch.seal();
  epoch.close();
}

/** Returns undefined for a line that a crash has cut short. */
export function changeIn(line: string): FileChange | undefined {
  try {
    return JSON.parse(line) as FileChange;
  } catch {
    return undefined;
  }
}

/** The line break comes first, so that a line that was cut short does not spoil the next. */
function lineOf(change: FileChange): string {
  return `\n${JSON.stringify(change)}`;
}
