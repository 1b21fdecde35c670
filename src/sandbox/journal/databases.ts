// A database's main file and its logs make sense only together. An old log beside a newer main file
// corrupts it, so they are copied and restored as one.
import fs from 'node:fs';
import { encodePath, exists, lstat } from './file-names.ts';

/** The first two are SQLite's, and the last is DuckDB's. */
const LOG_SUFFIXES = ['-wal', '-journal', '.wal'];
export const SHARED_MEMORY_SUFFIX = '-shm';
const WAL_INDEX_VERSION = 3_007_000;

export function isDatabaseHeader(bytes: Buffer): boolean {
  const header = bytes.toString('latin1', 0, 16);
  return header === 'SQLite format 3\0' || header.slice(8, 13) === 'DUCK@';
}

/** Returns the main file that a file would be the log of, going by its name. */
export function mainFileOf(file: string): string | undefined {
  const suffix = LOG_SUFFIXES.find((each) => file.endsWith(each));
  return suffix && file.slice(0, -suffix.length);
}

export function logsOf(main: string): string[] {
  return LOG_SUFFIXES.map((suffix) => main + suffix);
}

export function isDatabase(file: string): boolean {
  return lstat(file)?.isFile() === true && isDatabaseHeader(headerOf(file));
}

/**
 * Merely opening a database creates an empty log and an index in shared memory. Those hold nothing,
 * so they count as absent.
 */
export function isBlankSidecar(file: string, size: number, read = headerOf): boolean {
  if (file.endsWith(SHARED_MEMORY_SUFFIX))
    return (
      exists(file.slice(0, -SHARED_MEMORY_SUFFIX.length)) &&
      (size < 4 || [0, WAL_INDEX_VERSION].includes(read(file).readUInt32LE()))
    );
  const main = size === 0 && mainFileOf(file);
  return main ? exists(main) : false;
}

function headerOf(file: string): Buffer {
  const header = Buffer.alloc(16);
  const { O_NOFOLLOW, O_NONBLOCK } = fs.constants;
  try {
    const fd = fs.openSync(encodePath(file), O_NOFOLLOW | O_NONBLOCK);
    fs.readSync(fd, header);
    fs.closeSync(fd);
    return header;
  } catch {
    return header.fill(0xff);
  }
}
