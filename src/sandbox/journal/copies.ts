// Writes copies of files into a folder. Creating a file for each small one would cost more than
// copying it, so those share a pack.
import { createHash, hash as digest, randomUUID } from 'node:crypto';
import fs, { type Stats } from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { isDatabaseHeader } from './databases.ts';
import { encodePath } from './file-names.ts';
import { withOwnerAccess } from './owner-access.ts';
import { stagedDigestOf } from './staged-digest.ts';
import { permissionsOf, type FileVersion } from './version.ts';

export const MAX_PACKED_BYTES = 2 ** 20;

const { COPYFILE_FICLONE, O_NOFOLLOW, O_NONBLOCK } = fs.constants;

export class Copies {
  private readonly pack = `${randomUUID()}.pack`;
  private fd: number | undefined;
  private length = 0;

  constructor(readonly folder: string) {}

  get packedBytes(): number {
    return this.length;
  }

  addBytes(version: FileVersion, bytes: Buffer): FileVersion {
    const { pack, length: offset } = this;
    this.fd ??= fs.openSync(path.join(this.folder, pack), 'wx', 0o600);
    for (let at = 0; at < bytes.length;)
      at += fs.writeSync(this.fd, bytes, at, bytes.length - at, offset + at);
    this.length += bytes.length;
    return { ...version, pack, offset };
  }

  /** A hard link costs no time and no room, but is a copy only if the file is never written again. */
  addFile(file: string, stats: Stats, how: 'link' | 'copy'): FileVersion {
    const temporary = path.join(this.folder, randomUUID());
    try {
      if (how === 'link') fs.linkSync(encodePath(file), temporary);
      else
        withOwnerAccess(file, 'read', () =>
          fs.copyFileSync(encodePath(file), temporary, COPYFILE_FICLONE),
        );
      fs.chmodSync(temporary, how === 'link' ? stats.mode | 0o400 : 0o600);
      const version = describeLarge(temporary, stats);
      fs.renameSync(temporary, path.join(this.folder, version.hash));
      return version;
    } finally {
      fs.rmSync(temporary, { force: true });
    }
  }

  /** Takes a copy over from another folder on the same disk. */
  adopt(version: FileVersion, from: string): FileVersion {
    if (version.pack)
      return this.addBytes(
        version,
        withOpen(openPack(from, version), (fd) => readPacked(fd, version)),
      );
    const target = path.join(this.folder, version.hash);
    if (!fs.existsSync(target)) fs.linkSync(path.join(from, version.hash), target);
    return version;
  }

  /** Resolves when the pack would survive a power cut. */
  async flush(): Promise<void> {
    if (this.fd !== undefined) await promisify(fs.fsync)(this.fd);
  }

  close(): void {
    if (this.fd !== undefined) fs.closeSync(this.fd);
    this.fd = undefined;
  }
}

export function openPack(folder: string, { pack = '' }: FileVersion): number {
  return fs.openSync(path.join(folder, path.basename(pack)), 'r');
}

export function readPacked(pack: number, { offset = 0, size = 0 }: FileVersion): Buffer {
  const bytes = Buffer.allocUnsafe(size);
  return bytes.subarray(0, fs.readSync(pack, bytes, 0, size, offset));
}

/** Knowing the size saves two system calls. The file may have grown, or become a link or a pipe. */
export function readSmall(file: string, size = 0): Buffer {
  return withOpen(openForReading(file), (fd) => {
    const bytes = Buffer.allocUnsafe(size + 1);
    return fs.readSync(fd, bytes, 0, size + 1, 0) === size
      ? bytes.subarray(0, size)
      : fs.readFileSync(fd);
  });
}

function openForReading(file: string): number {
  return withOwnerAccess(file, 'read', () =>
    fs.openSync(encodePath(file), O_NOFOLLOW | O_NONBLOCK),
  );
}

function withOpen<T>(fd: number, use: (fd: number) => T): T {
  try {
    return use(fd);
  } finally {
    fs.closeSync(fd);
  }
}

type Attributes = Pick<Stats, 'mode' | 'mtimeMs' | 'ino'> & { nlink?: number };

export function describeBytes(bytes: Buffer, stats: Attributes): FileVersion {
  const version = describe(digest('sha256', bytes), bytes.length, bytes, stats);
  if (bytes.includes(0)) return { ...version, staged: stagedDigestOf(bytes) };
  let lines = bytes.length > 0 && bytes.at(-1) !== 0x0a ? 1 : 0;
  for (let at = 0, end = bytes.length; at < end; at++) if (bytes[at] === 0x0a) lines++;
  version.lines = lines;
  return version;
}

export function describeLarge(file: string, stats: Attributes): FileVersion {
  const reading = readLarge(file, stats);
  for (;;) {
    const { done, value } = reading.next();
    if (done) return value;
  }
}

/** This yields after each piece of the file, so that a caller can let other work run. */
export function* readLarge(file: string, stats: Attributes): Generator<void, FileVersion> {
  const fd = openForReading(file);
  try {
    const [hash, piece] = [createHash('sha256'), Buffer.allocUnsafe(MAX_PACKED_BYTES)];
    let [size, header] = [0, Buffer.alloc(0)];
    for (let length; (length = fs.readSync(fd, piece)) > 0; size += length) {
      if (size === 0) header = Buffer.from(piece.subarray(0, 16));
      hash.update(piece.subarray(0, length));
      yield;
    }
    const version = describe(hash.digest('hex'), size, header, stats);
    const isIndex = header.toString('latin1', 0, 4) === 'DIRC';
    return isIndex ? { ...version, staged: stagedDigestOf(readSmall(file)) } : version;
  } finally {
    fs.closeSync(fd);
  }
}

function describe(hash: string, size: number, header: Buffer, stats: Attributes): FileVersion {
  const { mtimeMs, nlink = 1, ino } = stats;
  const version: FileVersion = {
    type: 'file',
    mode: permissionsOf(stats),
    hash,
    size,
    mtimeMs: Math.floor(mtimeMs),
  };
  if (nlink > 1) version.inode = ino;
  if (isDatabaseHeader(header)) version.database = true;
  return version;
}
