// The entry point of this folder: the journals, the snapshots, the chats' stores of versions, and
// their pruning.
import path from 'node:path';
import { realPath } from '../../base/real-paths.ts';
import type { EpochStart } from '../../sandbox/journal/protocol.ts';
import { newEpochFolder } from './epochs.ts';
import { MEGABYTE, type UndoLimits } from './limits.ts';
import { pruneJournals, pruneSnapshots, pruneVersions } from './prune.ts';
import { Recorder } from './snapshots/recorder.ts';
import { VersionStore } from './version-store.ts';
import type { ChangeFolders } from '../storage/storage.ts';

const PRUNING_INTERVAL_MS = 3_600_000;

export class Changes {
  readonly recorder: Recorder;
  /** The size of the copies that are too recent to be pruned, as of the last pruning. */
  private recentBytes = 0;
  private writtenSincePruning = 0;
  private prunedAt = 0;
  private pruning: Promise<unknown> = Promise.resolve();

  constructor(
    readonly folders: ChangeFolders,
    readonly limits: () => UndoLimits,
  ) {
    this.recorder = new Recorder(folders.snapshots, realPath(folders.root) ?? folders.root, limits);
    this.prune();
  }

  storeOf(chat: string): VersionStore {
    return new VersionStore(path.join(this.folders.versions, chat), (bytes) => {
      // Pruning reads the whole store, so it waits until a twentieth of the limit has been added.
      this.writtenSincePruning += bytes;
      if (this.writtenSincePruning > (this.limits().maxStoreMegabytes * MEGABYTE) / 20)
        this.prune();
    });
  }

  /** `owner` has only letters, digits, hyphens and underscores. */
  nextEpoch(owner: string): EpochStart {
    if (Date.now() > this.prunedAt + PRUNING_INTERVAL_MS) this.prune();
    const { enabled, maxFileMegabytes, maxStoreMegabytes } = this.limits();
    const room = maxStoreMegabytes * MEGABYTE - this.recentBytes - this.writtenSincePruning;
    const limits = { room, maxFileBytes: maxFileMegabytes * MEGABYTE };
    return { folder: newEpochFolder(this.folders.journals, owner), ...(enabled && { limits }) };
  }

  /** Resolves to those of a chat's manifests whose copies have been pruned. */
  async expiredIn(chat: string, manifests: readonly string[]): Promise<string[]> {
    await this.pruning;
    const store = this.storeOf(chat);
    return manifests.filter((hash) => !store.has({ hash }));
  }

  async close(): Promise<void> {
    await Promise.all([this.pruning, this.recorder.close()]);
  }

  private prune(): void {
    const { snapshots, journals, versions } = this.folders;
    this.recentBytes += this.writtenSincePruning;
    [this.writtenSincePruning, this.prunedAt] = [0, Date.now()];
    this.pruning = this.pruning.then(() =>
      Promise.allSettled([
        pruneSnapshots(snapshots),
        pruneJournals(path.dirname(journals), this.limits()),
        pruneVersions(versions, this.limits()).then((bytes) => (this.recentBytes = bytes)),
      ]),
    );
  }
}
