// Takes the steps of a plan. Whatever they replace is in the store first, so nothing is lost wherever
// this is interrupted, and after a failure the steps so far are taken back.
import fs, { type Stats } from 'node:fs';
import path from 'node:path';
import { WordedError, causeIn, messageOf } from '../../../base/errors/errors.ts';
import { TimeSlices } from '../../../base/time-slices.ts';
import { MAX_PACKED_BYTES, readSmall } from '../../../sandbox/journal/copies.ts';
import {
  isBlankSidecar,
  logsOf,
  SHARED_MEMORY_SUFFIX,
  mainFileOf,
} from '../../../sandbox/journal/databases.ts';
import { encodePath, exists, lstat } from '../../../sandbox/journal/file-names.ts';
import { isSameVersion, type Version } from '../../../sandbox/journal/version.ts';
import { versionOf } from '../disk.ts';
import { pathsOf } from '../manifest.ts';
import { PinnedFolder } from './pinned-folder.ts';
import { isUnchangedSincePlan, planReversal, type Step } from './plan.ts';
import type { VersionStore } from '../version-store.ts';
import { writeVersion } from './write-version.ts';
import { phrase } from '../../../base/l10n/phrase.ts';
import { retryWhileHeld } from '../../../base/windows/held-files.ts';
import { isHeldElsewhere } from '../../../base/windows/rename.ts';

export class StepFailed extends WordedError {
  constructor(
    readonly file: string,
    cause: unknown,
    /** Whether the disk is as it was before the first step. */
    public isIntact = true,
  ) {
    // Node's messages read "ENOSPC: no space left on device, copyfile '…'", and the middle is enough.
    const why = /^E[A-Z]+: ([^,]+)/.exec(messageOf(cause))?.[1] ?? causeIn(cause);
    super(isHeldElsewhere(cause) ? phrase('it is open in another program, or protected') : why);
  }
}

/** Copies into the store each file that the steps would replace, and notes the copy in its step. */
export function backUp(steps: readonly Step[], store: VersionStore): Promise<void> {
  return store.withPack(async (copies) => {
    const { dev } = fs.statSync(store.folder);
    const slices = new TimeSlices();
    for (const step of steps) {
      if (slices.over) await slices.pause();
      const { before, found } = step;
      try {
        if (before?.type === 'gap')
          throw new WordedError(phrase('it cannot be read, so no copy of it can be kept'));
        if (before?.type !== 'file' || !found?.stats || store.has(before)) continue;
        const { size, nlink } = found.stats;
        if (size <= MAX_PACKED_BYTES) step.before = copies.addBytes(before, readSmall(found.file));
        // A large file that is only removed is moved into the store, which needs no room.
        else if (step.after ?? (nlink > 1 || found.stats.dev !== dev))
          await store.putFile(found.file);
      } catch (error) {
        throw new StepFailed(step.file, error);
      }
    }
    await copies.flush();
  });
}

/** Takes all of the steps, or rejects with `StepFailed`. */
export async function restore(steps: readonly Step[], store: VersionStore): Promise<void> {
  const forward = new Restoration(store);
  try {
    await forward.run(steps);
  } catch (error) {
    const taken = steps.filter((step) => forward.taken.has(step));
    await planReversal(taken, store)
      .then((back) => new Restoration(store).run(back))
      .catch(() => ((error as StepFailed).isIntact = false));
    throw error;
  }
}

class Restoration {
  /** The steps that have changed the disk, or may have. */
  readonly taken = new Set<Step>();
  private readonly folder = new PinnedFolder();
  private readonly slices = new TimeSlices();
  /** The folders that hold the steps' paths, each with its mode if that had to be widened. */
  private readonly parents = new Map<string, number | undefined>();

  constructor(private readonly store: VersionStore) {}

  async run(steps: readonly Step[]): Promise<void> {
    for (let from = 0, to; from < steps.length; from = to + 1) {
      for (to = from; to < steps.length && !steps[to]?.moved;) to++;
      const phase = steps.slice(from, to);
      const deepestFirst = phase.toReversed();
      await this.pass(phase, (step) => this.unlockFolder(step));
      await this.pass(deepestFirst, (step) => this.removeOld(step));
      await this.pass(phase, (step) => this.createNew(step));
      await this.pass(phase, (step) => this.removeBlankSidecars(step));
      this.lockParents();
      await this.pass(deepestFirst, (step) => this.setFolderMode(step));
      await this.pass(steps.slice(to, to + 1), (step) => this.move(step));
      this.lockParents();
    }
  }

  private async pass(
    steps: readonly Step[],
    act: (step: Step) => void | Promise<void>,
  ): Promise<void> {
    for (const step of steps) {
      if (this.slices.over) await this.slices.pause();
      try {
        await act(step);
      } catch (error) {
        this.lockParents();
        throw new StepFailed(step.file, error);
      }
    }
    this.folder.release();
  }

  /** A folder that is not writable would keep its files from being restored. */
  private unlockFolder(step: Step): void {
    this.unlockParentOf(step.file);
    if (step.before?.type !== 'folder') return;
    this.taken.add(step);
    fs.chmodSync(this.folder.pin(step.file), step.before.mode | 0o700);
  }

  private unlockParentOf(file: string): void {
    const parent = path.dirname(file);
    if (this.parents.has(parent)) return;
    const stats = lstat(parent);
    const isLocked = stats?.isDirectory() && (stats.mode & 0o300) !== 0o300;
    this.parents.set(parent, isLocked ? stats?.mode : undefined);
    if (isLocked && stats) fs.chmodSync(this.folder.pin(parent), stats.mode | 0o300);
  }

  private lockParents(): void {
    for (const [parent, mode] of [...this.parents].reverse())
      if (mode !== undefined && exists(parent)) fs.chmodSync(this.folder.pin(parent), mode);
    this.parents.clear();
    this.folder.release();
  }

  private async removeOld(step: Step): Promise<void> {
    const { before, after } = step;
    if (!before || (after && isFolderVersion(before) === isFolderVersion(after))) return;
    // A folder that has other files in it by now stays, unless a file has to take its place.
    if (before.type === 'folder' && !after && fs.readdirSync(this.folder.pin(step.file)).length > 0)
      return fs.chmodSync(this.folder.pin(step.file), before.mode);
    const file = this.folder.pathTo(step.file);
    if (before.type === 'folder') return retryWhileHeld(() => fs.rmdirSync(encodePath(file)));
    await this.checkUnchanged(step, file);
    this.removeBlankSidecars(step);
    if (before.type !== 'file' || this.store.has(before))
      return retryWhileHeld(() => fs.unlinkSync(encodePath(file)));
    fs.lutimesSync(encodePath(file), new Date(), new Date());
    await retryWhileHeld(() => fs.renameSync(encodePath(file), this.store.pathOf(before.hash)));
  }

  private async createNew(step: Step): Promise<void> {
    const { before, after } = step;
    if (!after || after.type === 'gap' || (isFolderVersion(before) && isFolderVersion(after)))
      return;
    const file = this.folder.pathTo(step.file);
    const isReplacing = before && !isFolderVersion(before) && !isFolderVersion(after);
    const stats = await this.checkUnchanged(
      isReplacing ? step : { ...step, before: undefined, found: undefined },
      file,
    );
    this.taken.add(step);
    if (after.type === 'folder') return stats ? undefined : fs.mkdirSync(encodePath(file));
    await writeVersion(file, stats, after, this.store);
  }

  /** SQLite trusts its index in shared memory, which describes the log as it was before the undo. */
  private removeBlankSidecars({ file, before, after }: Step): void {
    const isDatabase = [before, after].some((each) => each?.type === 'file' && each.database);
    const main = mainFileOf(file) ?? (isDatabase ? file : undefined);
    for (const sidecar of main ? [main + SHARED_MEMORY_SUFFIX, ...logsOf(main)] : []) {
      const stats = lstat(sidecar);
      if (stats?.isFile() && isBlankSidecar(sidecar, stats.size))
        fs.unlinkSync(encodePath(this.folder.pathTo(sidecar)));
    }
  }

  private setFolderMode({ file, after }: Step): void {
    if (after?.type === 'folder') fs.chmodSync(this.folder.pin(file), after.mode);
  }

  private async move(step: Step): Promise<void> {
    const source = new PinnedFolder();
    for (const file of pathsOf(step)) this.unlockParentOf(file);
    try {
      const [from, to] = [source.pathTo(step.moved?.from ?? ''), this.folder.pathTo(step.file)];
      if (exists(to)) throw new WordedError(phrase('its old name is taken'));
      await retryWhileHeld(() => fs.renameSync(encodePath(from), encodePath(to)));
      this.taken.add(step);
    } finally {
      source.release();
    }
  }

  /** Throws unless the store has a copy of what the path holds at this moment. */
  private async checkUnchanged(step: Step, file: string): Promise<Stats | undefined> {
    const stats = lstat(file);
    const now = isUnchangedSincePlan(step, stats) ? step.before : await versionOf(file, stats);
    // A step for another name of the same file has restored this one too.
    const isExpected = [step.before, step.after].some((each) => isSameVersion(now, each));
    if (!isExpected && !(isFolderVersion(now) && isFolderVersion(step.after)))
      throw new WordedError(phrase('it changed just now'));
    this.taken.add(step);
    return stats;
  }
}

function isFolderVersion(version: Version | undefined): boolean {
  return version?.type === 'folder';
}
