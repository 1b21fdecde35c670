// What a path held at one moment, and a change to it. This is a stored format.
import type { Stats } from 'node:fs';

/** Why no copy of a file or folder is kept. `full` means that the store or the disk had no room. */
export type Gap = 'secret' | 'large' | 'full' | 'regenerable' | 'ignored' | 'git' | 'unreadable';

export interface FileVersion {
  type: 'file';
  mode: number;
  /** The SHA-256 of the bytes. A copy that is in no pack has this as its name. */
  hash: string;
  size?: number;
  pack?: string;
  offset?: number;
  mtimeMs?: number;
  /** This is absent for a binary or large file. */
  lines?: number;
  /** This is present if the file had other names, which only a write in place keeps. */
  inode?: number;
  database?: true;
  /** For git's index, this stands in for `hash`, because it is the same after a `git status`. */
  staged?: string;
}

/** A path that did not exist has no version. */
export type Version =
  | FileVersion
  | { type: 'link'; target: string }
  | { type: 'folder'; mode: number }
  /**
   * `stamp` changes whenever the file does. `moved` means that the call moved the file here from a
   * path of which no copy is kept, so this is the only one. For a regenerable folder, `at` is the time.
   */
  | { type: 'gap'; gap: Gap; folder: boolean; stamp: string; moved?: true; at?: number };

/**
 * Who made a change, when that was not simply the call. `both` is the call and the user, `sibling`
 * the call or another of the same chat, and `unknown` anyone.
 */
export type Author = 'user' | 'both' | 'sibling' | 'unknown';

export interface Move {
  from: string;
  folder: boolean;
  files: number;
  /** These tell what was moved from something else that has its name by now. */
  identity?: string;
  mtimeMs?: number;
}

export interface FileChange {
  /** The absolute path, with no links on the way to it. */
  file: string;
  before?: Version;
  after?: Version;
  by?: Author;
  /** A folder or a large file was renamed to `file`. That needs no copy, so it has no versions. */
  moved?: Move;
  /** The sandbox still had the file open at the end, when another program may have had it open too. */
  stillOpen?: boolean;
  /** The file was renamed from this path, which has a change of its own. */
  origin?: string;
  /** Changes of one phase can be reversed in any order. A move is the last change of its phase. */
  phase?: number;
}

export type Stamp = Pick<Stats, 'ino' | 'size' | 'ctimeMs' | 'mtimeMs'>;

/** The change time is part of a stamp because, unlike the modification time, no program can set it. */
export function stampOf({ ino, size, ctimeMs, mtimeMs }: Stamp): string {
  return `${ino} ${size} ${ctimeMs} ${mtimeMs}`;
}

/** Unlike `stampOf`, this stays the same when the file is renamed or gets another name. */
export function contentStampOf(stats: Stats | undefined): string {
  if (!stats || stats.isDirectory()) return String(stats?.mode);
  return `${stats.mode} ${stats.ino} ${stats.size} ${stats.mtimeMs}`;
}

/** The inode alone is not enough, because a new file often gets the one that was just freed. */
export function identityOf({ dev, ino, birthtimeMs }: Stats): string {
  return `${dev} ${ino} ${birthtimeMs}`;
}

export function permissionsOf({ mode }: Pick<Stats, 'mode'>): number {
  return mode & 0o7777;
}

export function withoutCopy(gap: Gap, stats: Stats): Version {
  return { type: 'gap', gap, folder: stats.isDirectory(), stamp: stampOf(stats) };
}

export function isFolder(version: Version | undefined): boolean {
  return version?.type === 'folder' || (version?.type === 'gap' && version.folder);
}

export function isSameVersion(a: Version | undefined, b: Version | undefined): boolean {
  return keyOf(a) === keyOf(b);
}

function keyOf(version: Version | undefined): string | undefined {
  switch (version?.type) {
    case undefined:
      return undefined;
    case 'file':
      return version.staged ?? `file ${version.mode} ${version.hash}`;
    case 'link':
      return `link ${version.target}`;
    case 'folder':
      return `folder ${version.mode}`;
    case 'gap':
      return `gap ${version.stamp}`;
  }
}
