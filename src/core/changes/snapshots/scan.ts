// Brings a snapshot up to date with the disk, and reports each difference. Like git, it trusts a
// path whose stamp is unchanged, so a scan that finds nothing costs one lstat for each path.
import fs, { type Stats } from 'node:fs';
import path from 'node:path';
import { MAX_PACKED_BYTES } from '../../../sandbox/journal/copies.ts';
import {
  decodePath,
  encodePath,
  lstat,
  withSeparator,
} from '../../../sandbox/journal/file-names.ts';
import { TimeSlices } from '../../../base/time-slices.ts';
import { MEGABYTE, type UndoLimits } from '../limits.ts';
import { SMALL_BYTES, type Entry } from './snapshot-file.ts';
import { isFolderMode, type Snapshot } from './snapshot.ts';
import { MIN_PATHS_FOR_THREADS, type StampThreads, type Unsettled } from './stamp-threads.ts';
import { stampOf, type Gap } from '../../../sandbox/journal/version.ts';
import { phrase } from '../../../base/l10n/phrase.ts';
import { WordedError } from '../../../base/errors/errors.ts';
import { isSecretFile } from '../../../base/secret-files.ts';
import { isRegenerable } from '../../../sandbox/journal/regenerable.ts';
import { isSecretEntry } from '../../../sandbox/protected-paths.ts';

/** This bounds the memory of a snapshot, at about 200 bytes for each path. */
const MAX_PATHS = 500_000;
/** A folder whose own record is larger than this has too many names to list in one time slice. */
const LARGE_FOLDER_BYTES = 64 * 1024;
/** How coarse a file's times can be: a kernel tick where they have fractions, and 2 s on FAT. */
const TICK_MS = { fine: 20, coarse: 2000 };

const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;
/** The file may have become a link or a pipe since its lstat. */
const READ = { flag: O_RDONLY | O_NOFOLLOW | O_NONBLOCK } as unknown as { flag: string };

export interface ScanOptions {
  limits: UndoLimits;
  /** Rootbound's own storage, which lies inside the workspace when the home folder is open. */
  storage: string;
  threads: StampThreads;
  /** The most bytes that this scan may add to the pack. */
  room: number;
  onChange(file: string, before: Entry | undefined, after: Entry | undefined): void;
}

/** Rejects when a limit is reached. What was scanned until then is kept, and the next scan goes on. */
export async function scan(snapshot: Snapshot, options: ScanOptions): Promise<void> {
  const { top, root } = snapshot;
  const unsettled =
    snapshot.count >= MIN_PATHS_FOR_THREADS
      ? await options.threads.unsettledIn(snapshot)
      : undefined;
  await new Scan(snapshot, options, unsettled).visit(root, path.basename(top), top, statOf(top));
}

class Scan {
  private readonly slices = new TimeSlices();
  private readonly began = Date.now();
  private room: number;

  constructor(
    private readonly snapshot: Snapshot,
    private readonly options: ScanOptions,
    private readonly unsettled: Unsettled | undefined,
  ) {
    this.room = options.room;
  }

  async visit(
    siblings: Map<string, Entry>,
    name: string,
    file: string,
    stats: Stats | undefined,
  ): Promise<void> {
    const old = siblings.get(name);
    if (old?.children && stats?.isDirectory() && stats.mode === old.mode)
      return this.visitFolder(file, old, stats);

    const entry = stats && (await this.entryOf(file, stats, old));
    if (old?.children && !entry?.children)
      for (const child of [...old.children.keys()]) {
        if (this.slices.over) await this.pause();
        await this.visit(old.children, child, withSeparator(file) + child, undefined);
      }
    if (old ?? entry) this.snapshot.set(siblings, name, file, entry);
    if (!isSameEntry(old, entry)) this.options.onChange(file, old, entry);
    if (stats && entry?.children) await this.visitFolder(file, entry, stats);
  }

  private async visitFolder(folder: string, entry: Entry, stats: Stats): Promise<void> {
    const { children = new Map<string, Entry>() } = entry;
    const listed = isCurrent(entry, stats) ? [] : await this.list(folder, stats);
    // The children of a folder that cannot be read have not gone, so they keep their entries.
    if (!listed) return void this.snapshot.gaps.set(folder, 'unreadable');
    const added = listed.filter((name) => !children.has(name));
    // Where the disk ignores case, lstat still finds `a` after it has been renamed to `A`.
    const present = added.length > 0 && children.size > 0 ? new Set(listed) : undefined;
    const prefix = withSeparator(folder);
    for (const names of [this.unsettled?.get(children) ?? children.keys(), added]) {
      for (const name of names) {
        if (this.slices.over) await this.pause();
        const old = children.get(name);
        const childStats = present?.has(name) === false ? undefined : statOf(prefix + name);
        if (old && childStats && !old.children && this.isSettled(old, childStats)) continue;
        await this.visit(children, name, prefix + name, childStats);
      }
    }
    if (listed.length === 0 && isCurrent(entry, stats)) return;
    this.snapshot.gaps.delete(folder);
    Object.assign(entry, this.describe(stats), { children });
  }

  private isSettled(entry: Entry, stats: Stats): boolean {
    const fitsNow =
      (entry.gap === 'full' && entry.size <= this.room) ||
      (entry.gap === 'large' && !this.isLarge(stats));
    return isCurrent(entry, stats) && !fitsNow;
  }

  private async list(folder: string, { size }: Stats): Promise<string[] | undefined> {
    // The path ends in `/.` so that the read also fails where the folder cannot be entered.
    const inside = encodePath(`${withSeparator(folder)}.`);
    try {
      const names =
        size > LARGE_FOLDER_BYTES
          ? await fs.promises.readdir(inside, 'buffer')
          : fs.readdirSync(inside, 'buffer');
      return names.map(decodePath);
    } catch {
      return undefined;
    }
  }

  private async entryOf(file: string, stats: Stats, old: Entry | undefined): Promise<Entry> {
    // A snapshot that an earlier release left in a crash knows nothing of what is in these folders.
    if (old?.gap === 'git' || old?.gap === 'ignored') return old;
    const entry = this.describe(stats);
    entry.gap = this.gapOf(file, stats);
    if (entry.gap) return entry;
    if (!stats.isDirectory()) return Object.assign(entry, await this.copy(file, stats, old));
    // A folder that is covered stays so, or a call could hide its changes by marking it as a cache.
    const skipped = !old?.children && file !== this.snapshot.top && isRegenerable(file);
    return skipped
      ? { ...entry, gap: 'regenerable' }
      : { ...entry, racy: true, children: old?.children ?? new Map() };
  }

  /** The gap that follows from a path's name and type alone. */
  private gapOf(file: string, stats: Stats): Gap | undefined {
    if (file === this.options.storage) return 'ignored';
    const entry = { name: path.basename(file), isDirectory: () => stats.isDirectory() };
    if (file === this.snapshot.top && !stats.isDirectory() && isSecretFile(file)) return 'secret';
    return isSecretEntry(path.dirname(file), entry) ? 'secret' : undefined;
  }

  private async copy(
    file: string,
    stats: Stats,
    old: Entry | undefined,
  ): Promise<{ offset: number; size: number } | { gap: Gap }> {
    const { file: store } = this.snapshot;
    if (this.isLarge(stats)) return { gap: 'large' };
    const mayBeSame = old?.offset !== undefined && old.size === stats.size;
    if (stats.size > this.room && !mayBeSame) return { gap: 'full' };
    if (stats.size > MAX_PACKED_BYTES) {
      const offset = stats.size <= this.room ? await store.clone(file, stats.size) : undefined;
      if (offset === undefined) return { gap: 'full' };
      this.room -= stats.size;
      return { offset, size: stats.size };
    }
    const bytes = await bytesOf(file, stats).catch(() => undefined);
    if (!bytes) return { gap: 'unreadable' };
    const size = bytes.length;
    if (mayBeSame && bytes.equals(await store.read(old))) return { offset: old.offset ?? 0, size };
    const offset = size <= this.room ? await store.append(bytes) : undefined;
    this.room = offset === undefined ? 0 : this.room - size;
    return offset === undefined ? { gap: 'full' } : { offset, size };
  }

  private isLarge({ size }: Stats): boolean {
    return size > this.options.limits.maxFileMegabytes * MEGABYTE;
  }

  private describe({ ino, size, ctimeMs, mtimeMs, mode, nlink }: Stats): Entry {
    const tick = ctimeMs % 1000 === 0 ? TICK_MS.coarse : TICK_MS.fine;
    const racy = ctimeMs > this.began - tick;
    const rest = { offset: undefined, gap: undefined, children: undefined };
    return {
      ino,
      size,
      ctimeMs,
      mtimeMs,
      mode,
      nlink: nlink > 1 ? nlink : undefined,
      racy,
      ...rest,
    };
  }

  private async pause(): Promise<void> {
    const { maxSeconds } = this.options.limits;
    if (Date.now() - this.began > maxSeconds * 1000)
      throw new WordedError(
        phrase('the snapshot took over {maxSeconds} s. Raise rootbound.undo.maxSeconds', {
          maxSeconds,
        }),
      );
    if (this.snapshot.count > MAX_PATHS)
      throw new WordedError(
        phrase('{top} has over {limit} files', {
          top: this.snapshot.top,
          limit: MAX_PATHS,
        }),
      );
    await this.slices.pause();
  }
}

/** A pipe or a socket holds nothing, so it counts as absent. */
function statOf(file: string): Stats | undefined {
  try {
    const stats = lstat(file);
    return stats?.isFile() || stats?.isDirectory() || stats?.isSymbolicLink() ? stats : undefined;
  } catch {
    return undefined;
  }
}

async function bytesOf(name: string, stats: Stats): Promise<Buffer> {
  const file = encodePath(name);
  if (stats.isSymbolicLink()) return fs.readlinkSync(file, 'buffer');
  return stats.size <= SMALL_BYTES ? fs.readFileSync(file, READ) : fs.promises.readFile(file, READ);
}

function isCurrent(entry: Entry, stats: Stats): boolean {
  return (
    entry.ctimeMs === stats.ctimeMs &&
    entry.mtimeMs === stats.mtimeMs &&
    entry.size === stats.size &&
    entry.ino === stats.ino &&
    !entry.racy
  );
}

function isSameEntry(a: Entry | undefined, b: Entry | undefined): boolean {
  if (!a || !b) return a === b;
  if (a.gap ?? b.gap) return stampOf(a) === stampOf(b);
  return (
    a.mode === b.mode && (isFolderMode(a.mode) || (a.offset === b.offset && a.size === b.size))
  );
}
