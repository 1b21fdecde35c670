// The paths that the sandbox has touched in one epoch, each with what it held before and with what
// is known of who has changed it since.
import type { Stats } from 'node:fs';
import { Epoch, lstatBelowNoLink, versionAt } from '../../journal/epoch.ts';
import { lstat } from '../../journal/file-names.ts';
import type { EpochStart } from '../../journal/protocol.ts';
import { contentStampOf, stampOf, withoutCopy } from '../../journal/version.ts';
import type { FileChange, Version } from '../../journal/version.ts';
import { CannotCopy, copyOriginal } from './originals.ts';
import type { Writer } from './open-files.ts';

/** A file that changed this shortly before it was read could change again and keep its stamp. */
const TICK_MS = 20;

export interface Touched extends Pick<FileChange, 'file' | 'before' | 'phase' | 'origin'> {
  /** The path's content stamp when `before` was read, and after the sandbox's last call on it. */
  found: string;
  left: string;
  /** While the file has this full stamp, it need not be read again. */
  unchanged: string | undefined;
  /** This is present once the sandbox has opened the file for writing. */
  writer?: Writer;
  /** Whatever has changed in the file, the sandbox had no part in it. */
  isUsers?: boolean;
}

export interface CopyRules {
  isSecret(file: string): boolean;
  /** Whether the user has allowed a change to this file that cannot be undone. */
  mayLose(file: string): boolean;
}

export class TouchedPaths {
  readonly all = new Map<string, Touched>();
  /** A file that the sandbox has open, and of which there is no copy. */
  exposed: string | undefined;
  private phase = 0;
  private opened: Epoch | undefined;

  constructor(
    private readonly start: Required<EpochStart>,
    private readonly rules: CopyRules,
  ) {}

  get epoch(): Epoch {
    return (this.opened ??= new Epoch(this.start.folder));
  }

  /** Records what a path holds, unless that is known. Throws `CannotCopy` before anything is lost. */
  touch(file: string, stats: Stats | undefined, isLeaving = false): Touched {
    const known = this.all.get(file);
    if (known && !isChangedByOthers(known, stats)) return known;
    if (known) {
      // What someone else has put there since is a new original.
      this.completeAll([known]);
      this.nextPhase();
    }
    try {
      const before = versionAt(file, stats, (found) => {
        if (this.rules.isSecret(file)) throw new CannotCopy(file, 'secret');
        return copyOriginal(file, found, this.epoch.copies, this.start.limits, isLeaving);
      });
      return this.add(file, stats, before);
    } catch (error) {
      const loss = error instanceof CannotCopy ? error : new CannotCopy(file, 'full');
      if (!this.rules.mayLose(file)) throw loss;
      return this.add(file, stats, stats && withoutCopy(loss.gap, stats));
    }
  }

  add(file: string, stats: Stats | undefined, before: Version | undefined): Touched {
    const { phase } = this;
    try {
      this.epoch.begin({ file, before, phase });
    } catch {
      if (file !== this.exposed && !this.rules.mayLose(file)) throw new CannotCopy(file, 'full');
    }
    const found = contentStampOf(stats);
    const isSettled = stats?.isFile() && stats.ctimeMs < Date.now() - TICK_MS;
    const unchanged = stats && isSettled ? stampOf(stats) : undefined;
    const touched = { file, before, phase, found, left: found, unchanged };
    this.all.set(file, touched);
    return touched;
  }

  /** Records a file that the sandbox has open already, so that it is too late to refuse. */
  touchOpen(file: string): Touched {
    const stats = lstat(file);
    try {
      return this.touch(file, stats);
    } catch (error) {
      this.exposed = file;
      return this.add(file, stats, stats && withoutCopy((error as CannotCopy).gap, stats));
    }
  }

  /** Continues a file from the last epoch. One copy is both its outcome there and its original here. */
  takeOver(last: Touched, earlier: TouchedPaths, isMapped: boolean): Touched {
    const { file, before, writer } = last;
    const stats = lstat(file);
    const isUnchanged = stats && stampOf(stats) === last.unchanged && before?.type === 'file';
    const touched = isUnchanged
      ? this.add(file, stats, this.epoch.copies.adopt(before, earlier.epoch.folder))
      : this.touchOpen(file);
    const outcome = touched.before;
    earlier.complete(last, stats, () =>
      outcome?.type === 'file' && outcome.pack
        ? earlier.epoch.copies.adopt(outcome, this.epoch.folder)
        : outcome,
    );
    if (isMapped) touched.unchanged = undefined;
    if (writer && writer.inode === stats?.ino)
      touched.writer = Object.assign(writer, { isShared: false });
    return touched;
  }

  /** Gives each path its outcome. `locate` says where a rename has taken it, or that one replaced it. */
  completeAll(
    paths: readonly Touched[],
    locate = (file: string): string | undefined => file,
  ): void {
    const statOf = lstatBelowNoLink();
    for (const touched of paths) {
      const at = locate(touched.file);
      const stats = at === undefined ? undefined : statOf(at);
      if (at === undefined) [touched.left, touched.writer] = [contentStampOf(stats), undefined];
      this.complete(touched, stats, () => this.epoch.outcomeAt(at ?? '', stats, touched.before));
    }
  }

  /** Call this once the sandbox's call on a path has been made. */
  restamp(file: string, known?: Stats): void {
    const touched = this.all.get(file);
    if (!touched) return;
    const stats = known ?? lstat(file);
    touched.left = contentStampOf(stats);
    if (touched.writer?.inode !== stats?.ino) touched.writer = undefined;
    else if (touched.writer?.left !== undefined) touched.writer.left = touched.left;
  }

  addMove(file: string, moved: FileChange['moved']): void {
    this.epoch.complete({ file, moved, phase: this.phase });
    this.nextPhase();
  }

  seal(): void {
    try {
      this.opened?.seal();
    } finally {
      this.opened?.close();
    }
  }

  private complete(
    touched: Touched,
    stats: Stats | undefined,
    read: () => Version | undefined,
  ): void {
    const { file, before, phase, origin, writer, found } = touched;
    const isOthers = isChangedByOthers(touched, stats);
    const isUntouched = isOthers
      ? (writer ? writer.left : touched.left) === found
      : stats && stampOf(stats) === touched.unchanged;
    const after = isUntouched || touched.isUsers ? before : read();
    const by = isOthers || writer?.isShared ? 'both' : undefined;
    const stillOpen = (writer && writer.left === undefined) || undefined;
    this.epoch.complete({ file, before, after, phase, origin, by, stillOpen });
    this.all.delete(file);
  }

  private nextPhase(): void {
    this.epoch.flush();
    this.phase++;
  }
}

/** While the sandbox has a file open, only a change of the inode is surely someone else's. */
function isChangedByOthers({ before, left, writer }: Touched, stats?: Stats): boolean {
  if (before?.type === 'gap' && before.gap === 'regenerable') return false;
  if (writer && writer.left === undefined) return stats?.ino !== writer.inode;
  return (writer?.left ?? left) !== contentStampOf(stats);
}
