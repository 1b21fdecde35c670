// Records one epoch. Each method is given the call that changes the disk, and makes it only after
// all that it can destroy has been copied.
import fs, { type Stats } from 'node:fs';
import path from 'node:path';
import { MAX_PACKED_BYTES } from '../../journal/copies.ts';
import { isDatabase, logsOf, mainFileOf } from '../../journal/databases.ts';
import { exists, isWithin, lstat, walk } from '../../journal/file-names.ts';
import type { EpochStart } from '../../journal/protocol.ts';
import { MARKERS } from '../../journal/regenerable.ts';
import { identityOf } from '../../journal/version.ts';
import type { FilePolicy } from '../job.ts';
import { Coverage } from './coverage.ts';
import { HardLinks } from './hard-links.ts';
import { isStillOpen, newWriter, type OpenFiles, type Writer } from './open-files.ts';
import { CannotCopy } from './originals.ts';
import { TouchedPaths, type Touched } from './touched-paths.ts';

const REGENERABLE = { type: 'gap', gap: 'regenerable', folder: true, stamp: '' } as const;
/** Every database's size is a multiple of this, so few other files have to be opened to find out. */
const SMALLEST_PAGE = 512;

export class Recorder {
  readonly paths: TouchedPaths;
  readonly coverage: Coverage;
  private readonly links: HardLinks;

  constructor(
    start: Required<EpochStart>,
    policy: FilePolicy,
    private readonly open: OpenFiles,
    private readonly mayLose: (file: string) => boolean,
  ) {
    this.coverage = new Coverage(policy, (file) => this.isNew(file));
    this.links = new HardLinks(this.coverage);
    const isSecret = (file: string): boolean => this.coverage.isSecret(file);
    this.paths = new TouchedPaths(start, { isSecret, mayLose });
  }

  openForWriting(file: string, call: () => number): number {
    const stats = lstat(file);
    const names = this.touchEveryName(file, stats);
    const fd = call();
    const [first] = names;
    const inode = first && (stats ?? fs.fstatSync(fd)).ino;
    const writer = inode === undefined ? undefined : this.open.opened(file, inode, first?.writer);
    for (const touched of names) touched.writer = writer;
    return fd;
  }

  chmod(file: string, call: () => void): void {
    const isCovered = !this.coverage.regenerableFolderOf(file, false);
    const names = isCovered ? this.touchEveryName(file, lstat(file)) : [];
    call();
    for (const touched of names) this.paths.restamp(touched.file);
  }

  /** Undo keeps no record of times, but the sandbox's change to one must not look like the user's. */
  changeAttributes(file: string, call: () => void): void {
    const touched = this.paths.all.get(file);
    if (!touched || (touched.writer && touched.writer.left === undefined)) return call();
    this.touch(file);
    call();
    this.paths.restamp(file);
  }

  /** `call` creates the entry, removes it or puts another in its place. */
  replace(file: string, call: () => void): void {
    this.dropName(file, call);
    this.paths.restamp(file);
  }

  link(from: string, to: string, call: () => void): void {
    const writer = this.writerOf(from, this.paths.all.get(from));
    this.replace(to, call);
    this.giveName(to, writer);
  }

  rename(from: string, to: string, call: () => void): void {
    const { coverage } = this;
    const [source, target] = [lstat(from), lstat(to)];
    // Such a rename fails, and the kernel knows with which error.
    if (!source || (source.isDirectory() && target && !target.isDirectory())) return call();
    if ([from, to].every((file) => coverage.regenerableFolderOf(file, false))) {
      this.touch(from);
      return this.replace(to, call);
    }
    if (this.isWorthMoving(from, to, source)) return this.move(from, to, source, call);

    const renamed = (source.isDirectory() ? [...walk(from)] : [[from, source] as const]).map(
      ([file, stats]) => {
        const name = to + file.slice(from.length);
        const touched = this.touch(file, stats);
        if (source.isDirectory()) this.touch(name);
        const origin = touched?.origin ?? (touched?.before && file);
        return { file, name, origin, writer: this.writerOf(file, touched) };
      },
    );
    this.dropName(to, call, target);
    for (const { file, name, origin, writer } of renamed) {
      this.giveName(name, writer, origin);
      this.paths.restamp(file);
    }
  }

  /** No call waits for this, so there is nothing to refuse. */
  touchCompanionsIfRoom(file: string): void {
    for (const each of companionsOf(file, lstat(file))) this.paths.touchOpen(each);
  }

  private touch(file: string, stats = lstat(file), isLeaving = false): Touched | undefined {
    const { coverage, paths } = this;
    const folder = coverage.regenerableFolderOf(file, stats?.isDirectory() === true);
    if (folder !== undefined && !paths.all.has(folder))
      paths.add(folder, undefined, { ...REGENERABLE, at: Date.now() });
    if (folder !== undefined) return undefined;
    if (!stats && MARKERS.includes(path.basename(file))) this.checkMarker(path.dirname(file));
    for (const each of companionsOf(file, stats)) paths.touch(each, lstat(each));
    this.open.settle(paths.all.get(file)?.writer);
    return paths.touch(file, stats, isLeaving);
  }

  private touchEveryName(file: string, stats: Stats | undefined): Touched[] {
    const others = stats?.isFile() ? this.links.otherNamesOf(file, stats) : [];
    return [this.touch(file, stats), ...others.map((name) => this.touch(name))].flatMap(
      (touched) => touched ?? [],
    );
  }

  private dropName(file: string, call: () => void, stats = lstat(file)): void {
    this.touch(file, stats, true);
    try {
      call();
    } catch (error) {
      // The copy may be a hard link to the file, which can now be written again.
      if (stats?.isFile() && lstat(file)?.nlink === stats.nlink + 1)
        this.paths.epoch.copies.addFile(file, stats, 'copy');
      throw error;
    }
  }

  /** Nobody follows the descriptors in a regenerable folder, so a file with no record may be open. */
  private writerOf(file: string, touched: Touched | undefined): Writer | undefined {
    const stats = touched ? undefined : lstat(file);
    return stats?.isFile() ? newWriter(file, stats.ino) : touched?.writer;
  }

  private giveName(file: string, writer: Writer | undefined, origin?: string): void {
    const [touched, stats] = [this.paths.all.get(file), lstat(file)];
    if (stats?.isFile() && stats.nlink > 1) this.links.add(file, stats);
    if (touched)
      Object.assign(touched, { origin, writer: writer && Object.assign(writer, { file }) });
    this.paths.restamp(file, stats);
  }

  /** Anything else is recorded as a deletion and a creation, which often cancel out with others. */
  private isWorthMoving(from: string, to: string, source: Stats): boolean {
    const folder = this.coverage.regenerableFolderOf(from, source.isDirectory());
    if (folder !== undefined) return folder === from;
    const isCostly = source.isDirectory()
      ? !this.isNew(from)
      : source.size > MAX_PACKED_BYTES && !this.paths.all.has(from) && !isDatabase(from);
    const { coverage } = this;
    return isCostly && !coverage.regenerableFolderOf(to, false) && !coverage.willBeRegenerable(to);
  }

  private move(from: string, to: string, source: Stats, call: () => void): void {
    const { paths } = this;
    const moving = [...walk(from)].filter(([, stats]) => !stats.isDirectory());
    this.dropName(to, call);
    const moved = (file: string): string => to + file.slice(from.length);
    const affected = [...paths.all.values()].filter(({ file }) =>
      [from, to].some((place) => isWithin(place, file) || isWithin(file, place)),
    );
    paths.completeAll(affected, (file) =>
      isWithin(to, file) ? undefined : isWithin(from, file) ? moved(file) : file,
    );
    paths.addMove(to, {
      from,
      folder: source.isDirectory(),
      files: moving.length,
      identity: identityOf(source),
      mtimeMs: source.mtimeMs,
    });
    this.coverage.forgetBelow(from, to);
    this.links.forget();
    for (const { file, writer } of affected)
      if (isWithin(from, file) && isStillOpen(writer, moved(file))) {
        paths.touchOpen(moved(file));
        this.giveName(moved(file), writer);
      }
  }

  /** A marker would make later epochs keep no copy of the user's files in its folder. */
  private checkMarker(folder: string): void {
    const { coverage } = this;
    if (
      this.mayLose(folder) ||
      !coverage.canBeRegenerable(folder) ||
      coverage.willBeRegenerable(folder)
    )
      return;
    for (const [file, stats] of walk(folder))
      if (stats.isFile() && stats.size > 0 && !this.isNew(file))
        throw new CannotCopy(folder, 'regenerable');
  }

  private isNew(file: string): boolean {
    const touched = this.paths.all.get(file);
    return touched !== undefined && touched.before === undefined;
  }
}

/** A database is copied with its logs, and a log with its database. */
function companionsOf(file: string, stats: Stats | undefined): string[] {
  const main = mainFileOf(file) ?? (stats?.size && stats.size % SMALLEST_PAGE === 0 && file);
  if (!main || !isDatabase(main)) return [];
  return [main, ...logsOf(main)].filter((each) => each !== file && exists(each));
}
