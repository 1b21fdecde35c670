// A running server could put a link in place of a folder between a check and a write. On Linux a
// descriptor of the folder rules that out.
import fs from 'node:fs';
import path from 'node:path';
import {
  decodePath,
  encodePath,
  exists,
  withSeparator,
} from '../../../sandbox/journal/file-names.ts';
import { phrase } from '../../../base/l10n/phrase.ts';
import { WordedError } from '../../../base/errors/errors.ts';

const O_PATH = 0o10000000;

/** Holds on to one folder at a time, since steps come in the order of their paths. */
export class PinnedFolder {
  private pinned: { folder: string; path: string; fd?: number } | undefined;

  /** Returns a path to a file that leads through no link. It creates the folders that are missing. */
  pathTo(file: string): string {
    return path.join(this.pin(path.dirname(file)), path.basename(file));
  }

  /** The result is valid until the next call. */
  pin(folder: string): string {
    if (this.pinned?.folder === folder) return this.pinned.path;
    if (!exists(folder)) fs.mkdirSync(encodePath(this.pathTo(folder)));
    this.release();
    const fd = process.platform === 'linux' ? fs.openSync(encodePath(folder), O_PATH) : undefined;
    this.pinned = { folder, path: fd === undefined ? folder : `/proc/self/fd/${fd}`, fd };
    const real = decodePath(fs.realpathSync.native(encodePath(this.pinned.path), 'buffer'));
    // The top of a network share is written with and without its last backslash.
    if (withSeparator(real) === withSeparator(folder)) return this.pinned.path;
    this.release();
    throw new WordedError(phrase('a folder above it has become a link'));
  }

  release(): void {
    if (this.pinned?.fd !== undefined) fs.closeSync(this.pinned.fd);
    this.pinned = undefined;
  }
}
