// A Linux file name is any bytes. In a name that is not UTF-8, each byte above 127 is kept as a lone
// surrogate, so that the name survives the trip through a string.
import { isUtf8 } from 'node:buffer';
import fs, { type Stats } from 'node:fs';
import path from 'node:path';

const SURROGATES = 0xdc00;

export function decodePath(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString('latin1').replace(/[^/]+/g, (name) => {
    const raw = Buffer.from(name, 'latin1');
    return isUtf8(raw)
      ? raw.toString()
      : String.fromCharCode(...Array.from(raw, (byte) => (byte > 127 ? SURROGATES + byte : byte)));
  });
}

export function encodePath(file: string): Buffer {
  if (file.isWellFormed()) return Buffer.from(file);
  return Buffer.concat(
    file.split(/(?=\/)/).map((name) => Buffer.from(name, name.isWellFormed() ? 'utf8' : 'latin1')),
  );
}

export function cString(file: string): Buffer {
  return encodePath(`${file}\0`);
}

export function lstat(file: string): Stats | undefined {
  try {
    return fs.lstatSync(encodePath(file), { throwIfNoEntry: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOTDIR') return undefined;
    throw error;
  }
}

export function exists(file: string): boolean {
  return lstat(file) !== undefined;
}

/** Yields a path and everything below it, and follows no link. */
export function* walk(file: string): Generator<[file: string, stats: Stats]> {
  const stats = lstat(file);
  if (stats) yield [file, stats];
  if (!stats?.isDirectory()) return;
  for (const name of fs.readdirSync(encodePath(file), 'buffer'))
    yield* walk(withSeparator(file) + decodePath(name));
}

/** Returns what the paths in a folder begin with. A drive such as `D:\` has its separator already. */
export function withSeparator(folder: string): string {
  return folder.endsWith(path.sep) ? folder : folder + path.sep;
}

/** This is on the path of every system call, where `isInside` would be too slow. */
export function isWithin(folder: string, file: string): boolean {
  const next = file[folder.length];
  return file.startsWith(folder) && (next === undefined || next === path.sep);
}
