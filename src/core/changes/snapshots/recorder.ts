// Finds what a call changes where there is no journal, by scanning the disk before and after it. The
// snapshots are shared by all chats of a window, and last until it closes.
import fs from 'node:fs';
import path from 'node:path';
import pLimit from 'p-limit';
import { digestOf } from '../../../base/digest.ts';
import { causeIn } from '../../../base/errors/errors.ts';
import { realPath, statOf } from '../../../base/real-paths.ts';
import { removeSync } from '../../../base/windows/rename.ts';
import { MEGABYTE, type UndoLimits } from '../limits.ts';
import { Recording, type UserEdit } from './recording.ts';
import { scan } from './scan.ts';
import { SnapshotFile } from './snapshot-file.ts';
import { readOnlyPathsIn, Snapshot } from './snapshot.ts';
import { StampThreads } from './stamp-threads.ts';
import type { Watch } from '../../../sandbox/journal/client.ts';
import type { Author } from '../../../sandbox/journal/version.ts';
import { readVersion } from '../disk.ts';
import type { Words } from '../../../base/l10n/phrase.ts';

/** Where a snapshot stood when a call began. It is on disk while the call runs, for after a crash. */
export interface OpenMark {
  top: string;
  name: string;
  journalLength: number;
}

/**
 * A confined server that runs with no journal, as on macOS. What changes in its folders between calls
 * may be its work, so that is kept and reported, with its author unknown.
 */
interface Watcher {
  server: string;
  snapshots: Snapshot[];
  /** Never rejects. */
  report: (recording: Recording, servers: string[]) => Promise<void>;
}

export class Recorder {
  private readonly snapshots = new Map<string, Snapshot>();
  /** The snapshots that a scan has gone all the way through. */
  private readonly complete = new WeakSet<Snapshot>();
  private readonly open = new Set<Recording>();
  /** This one needs the user's edits already, because its first scan may have passed their files. */
  private beginning: Recording | undefined;
  /** The recordings that still read from their snapshots, although they get no further changes. */
  private readonly unreleased = new Set<Recording>();
  private readonly watchers = new Set<Watcher>();
  private betweenCalls = new Recording();
  private readonly oneAtATime = pLimit(1);
  private readonly threads = new StampThreads();

  constructor(
    private readonly folder: string,
    private readonly storage: string,
    private readonly limits: () => UndoLimits,
  ) {}

  /** Takes the first snapshot of these folders ahead of a call. */
  prepare(tops: readonly string[]): Promise<void> {
    return this.oneAtATime(async () => {
      for (const top of tops) {
        const known = this.snapshots.get(top);
        if (!known || !this.complete.has(known)) await this.refresh(top);
      }
      await this.dropUnused();
    });
  }

  begin(chat: string, call: string, tops: readonly string[]): Promise<Recording> {
    return this.oneAtATime(async () => {
      const recording = new Recording(chat, call);
      recording.began = Date.now();
      this.beginning = recording;
      try {
        for (const top of tops) recording.snapshots.push(await this.refresh(top));
      } finally {
        this.beginning = undefined;
      }
      await this.reportToWatchers();
      for (const other of this.open) {
        other.overlapWith(recording);
        recording.overlapWith(other);
      }
      this.open.add(recording);
      this.unreleased.add(recording);
      this.writeMarks(recording);
      return recording;
    });
  }

  /** Scans for the last time. Resolves to why the recording is incomplete, if it is. */
  end(recording: Recording): Promise<Words | undefined> {
    return this.oneAtATime(async () => {
      try {
        for (const snapshot of recording.snapshots) await this.scan(snapshot);
        return undefined;
      } catch (error) {
        return causeIn(error);
      } finally {
        this.open.delete(recording);
      }
    });
  }

  /** Call this once the receipt is in the log, or when the call does not run after all. */
  release(recording: Recording): Promise<void> {
    this.open.delete(recording);
    this.unreleased.delete(recording);
    removeSync(this.marksOf(recording));
    return this.oneAtATime(() => this.dropUnused());
  }

  /**
   * Compares the disk with the snapshots from before a call that a crash cut short, and hands the
   * result to `use`. Does nothing if the call had no snapshots.
   */
  async recover(
    chat: string,
    call: string,
    use: (recording: Recording) => Promise<void>,
  ): Promise<void> {
    const recording = new Recording(chat, call);
    const file = this.marksOf(recording);
    if (!statOf(file)) return;
    try {
      for (const { top, name, journalLength } of JSON.parse(
        fs.readFileSync(file, 'utf8'),
      ) as OpenMark[]) {
        const stored = SnapshotFile.reopen(path.join(this.folder, name));
        const snapshot = await Snapshot.load(top, stored, journalLength);
        recording.snapshots.push(snapshot);
        await this.oneAtATime(() => this.scan(snapshot, [recording], 'unknown'));
      }
      await use(recording);
    } finally {
      for (const snapshot of recording.snapshots) snapshot.file.close();
      removeSync(file);
    }
  }

  /** Keeps a change that the user makes in the editor from being blamed on a running call. */
  async noteUserEdit(file: string, phase: UserEdit['phase']): Promise<void> {
    const recordings = this.listening();
    if (recordings.length === 0) return;
    const real = path.join(realPath(path.dirname(file)) ?? '', path.basename(file));
    // Saving a link writes to its target, while deleting or renaming one acts on the link itself.
    for (const each of new Set([real, realPath(file) ?? real])) {
      const version = readVersion(each);
      for (const recording of recordings) recording.addUserEdit(each, { phase, version });
      await version;
    }
  }

  /** Runs `work`, whose changes to these files are the user's and no running call's. */
  async asUser(files: readonly string[], work: () => Promise<void>): Promise<void> {
    const note = async (phase: UserEdit['phase']): Promise<void> => {
      for (const file of this.listening().length > 0 ? files : [])
        await this.noteUserEdit(file, phase);
    };
    await note('before');
    await work().finally(() => note('after'));
  }

  /** Keeps these folders copied while a server runs, and reports what changes in them between calls. */
  watch(server: string, tops: readonly string[], report: Watcher['report']): Promise<Watch> {
    return this.oneAtATime(async () => {
      const snapshots: Snapshot[] = [];
      for (const top of this.limits().enabled ? tops : []) snapshots.push(await this.refresh(top));
      const watcher = { server, snapshots, report };
      this.watchers.add(watcher);
      return {
        uncopied: readOnlyPathsIn(snapshots),
        close: () => this.flush().finally(() => this.watchers.delete(watcher)),
      };
    });
  }

  /** Reports what has changed in the watched folders since the last call. Never rejects. */
  flush(): Promise<void> {
    return this.oneAtATime(async () => {
      for (const snapshot of this.snapshots.values())
        if (covers(this.watchers, snapshot)) await this.scan(snapshot).catch(() => undefined);
      await this.reportToWatchers();
    });
  }

  close(): Promise<void> {
    return this.oneAtATime(async () => {
      for (const snapshot of this.snapshots.values())
        if (!this.isInUse(snapshot)) await this.drop(snapshot);
      await this.threads.close();
    });
  }

  private listening(): Recording[] {
    const idle = this.watchers.size > 0 ? this.betweenCalls : undefined;
    return [...this.open, this.beginning, idle].filter((recording) => recording !== undefined);
  }

  private async reportToWatchers(): Promise<void> {
    const recording = this.betweenCalls;
    if (recording.isEmpty) return;
    this.betweenCalls = new Recording();
    const [first] = this.watchers;
    const servers = [...this.watchers].map(({ server }) => server);
    await first?.report(recording, servers);
  }

  private async refresh(top: string): Promise<Snapshot> {
    const snapshot = this.snapshots.get(top) ?? new Snapshot(top, SnapshotFile.create(this.folder));
    this.snapshots.set(top, snapshot);
    await this.scan(snapshot);
    this.complete.add(snapshot);
    return snapshot;
  }

  private scan(snapshot: Snapshot, only?: Recording[], by?: Author): Promise<void> {
    const watching = only ?? [...this.open].filter(({ snapshots }) => snapshots.includes(snapshot));
    const limits = this.limits();
    const used = [...this.snapshots.values()].reduce((sum, { file }) => sum + file.size, 0);
    const { bavail, bsize } = fs.statfsSync(this.folder);
    return scan(snapshot, {
      limits,
      threads: this.threads,
      storage: this.storage,
      // Half of the free space is left alone, so that the chat and the call can still write.
      room: Math.min(limits.maxStoreMegabytes * MEGABYTE - used, (bavail * bsize) / 2),
      onChange: (file, before, after) => {
        for (const recording of watching) recording.add(file, { snapshot, before, after, by });
        if (watching.length === 0 && covers(this.watchers, snapshot))
          this.betweenCalls.add(file, { snapshot, before, after, by: 'unknown' });
      },
    });
  }

  /** Drops the snapshots of single files, and those whose packs are mostly outdated versions. */
  private async dropUnused(): Promise<void> {
    const slack = (this.limits().maxStoreMegabytes * MEGABYTE) / 10;
    for (const snapshot of this.snapshots.values()) {
      const [entry] = snapshot.root.values();
      const wasteful = snapshot.file.size - snapshot.liveBytes > slack;
      if (!this.isInUse(snapshot) && (!entry?.children || wasteful)) await this.drop(snapshot);
    }
  }

  private isInUse(snapshot: Snapshot): boolean {
    return covers([...this.watchers, ...this.unreleased], snapshot);
  }

  private drop({ top, file }: Snapshot): Promise<void> {
    this.snapshots.delete(top);
    return file.remove();
  }

  private writeMarks(recording: Recording): void {
    const marks = recording.snapshots.flatMap(({ top, file }): OpenMark[] => {
      const journalLength = file.flush();
      const name = path.basename(file.base);
      return journalLength === undefined ? [] : [{ top, name, journalLength }];
    });
    try {
      fs.writeFileSync(this.marksOf(recording), JSON.stringify(marks), { mode: 0o600 });
    } catch {
      // Without the marks the call still gets its receipt, unless the host crashes as well.
    }
  }

  private marksOf({ chat, call }: Recording): string {
    return path.join(this.folder, `${digestOf([chat, call])}.open`);
  }
}

function covers(users: Iterable<{ snapshots: Snapshot[] }>, snapshot: Snapshot): boolean {
  return [...users].some(({ snapshots }) => snapshots.includes(snapshot));
}
