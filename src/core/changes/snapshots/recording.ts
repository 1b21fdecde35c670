// What has changed on the disk while one call ran, and who may have changed it.
import { isInside } from '../../../base/folders.ts';
import { ancestorsOf, statOf } from '../../../base/real-paths.ts';
import { TimeSlices } from '../../../base/time-slices.ts';
import type { Entry } from './snapshot-file.ts';
import { isFolderMode, isLinkMode, type Snapshot } from './snapshot.ts';
import type { VersionStore } from '../version-store.ts';
import { describeBytes, type Copies } from '../../../sandbox/journal/copies.ts';
import {
  isBlankSidecar,
  isDatabase,
  logsOf,
  mainFileOf,
} from '../../../sandbox/journal/databases.ts';
import { decodePath } from '../../../sandbox/journal/file-names.ts';
import { isSameVersion, permissionsOf, stampOf } from '../../../sandbox/journal/version.ts';
import type { Author, FileChange, Gap, Version } from '../../../sandbox/journal/version.ts';
import { repositoryOf } from '../wholes.ts';

/** What a file held just before, or just after, the user changed it in the editor. */
export interface UserEdit {
  phase: 'before' | 'after';
  version: Promise<Version | undefined>;
}

interface Seen {
  snapshot: Snapshot;
  before: Entry | undefined;
  after: Entry | undefined;
  by: Author | undefined;
}

/** A file system's clock lags behind the process's by up to a kernel tick. */
const CLOCK_SLACK_MS = 50;

export class Recording {
  /** When the scan before the call began. It is 0 where that is not known. */
  began = 0;
  readonly snapshots: Snapshot[] = [];
  private readonly seen = new Map<string, Seen>();
  /** The folders that other calls could write to while this one ran. */
  private readonly rivals: { top: string; chat: string }[] = [];
  private readonly userEdits = new Map<string, UserEdit[]>();

  constructor(
    /** Both are empty for a recording of the time between calls. */
    readonly chat = '',
    readonly call = '',
  ) {}

  add(file: string, change: Seen): void {
    const earlier = this.seen.get(file);
    // Where one covered folder lies inside another, both report the change, and the first is kept.
    if (earlier && earlier.snapshot !== change.snapshot) return;
    const by = earlier?.by ?? change.by ?? this.rivalAuthorOf(file);
    this.seen.set(file, { ...change, before: earlier ? earlier.before : change.before, by });
  }

  overlapWith({ chat, snapshots }: Recording): void {
    this.rivals.push(...snapshots.map(({ top }) => ({ top, chat })));
  }

  addUserEdit(file: string, edit: UserEdit): void {
    this.userEdits.set(file, [...(this.userEdits.get(file) ?? []), edit]);
  }

  get isEmpty(): boolean {
    return this.seen.size === 0;
  }

  /** Copies both versions of each changed file into the chat's store, and returns the changes. */
  async save(store: VersionStore): Promise<FileChange[]> {
    if (this.isEmpty) return [];
    const changes: FileChange[] = [];
    const slices = new TimeSlices();
    const moved = await this.movedGaps(slices);
    const sources = new Set([...moved.values()].map((change) => change.moved?.from));
    const companions = this.addCompanions();
    // The scans cannot tell the call's checkout from one that the user made in a terminal meanwhile.
    const checkout = [...this.seen.keys()].some(isHeadLog) ? 'unknown' : undefined;
    await store.withPack(async (copies) => {
      for (const [file, { snapshot, by, ...entries }] of this.seen) {
        if (slices.over) await slices.pause();
        // What a moved folder holds was never copied either, so the folder's row stands for it all.
        if (moved.size > 0 && ancestorsOf(file).some((up) => moved.has(up))) continue;
        const move = moved.get(file);
        if (move?.moved) changes.push(move);
        if (move?.moved ?? sources.has(file)) continue;
        const save = async (entry: Entry | undefined): Promise<Version | undefined> =>
          entry && versionOf(file, entry, snapshot, store, copies);
        const before = await save(entries.before);
        const after = move?.after ?? (companions.has(file) ? before : await save(entries.after));
        if (isSameVersion(before, after) && !companions.has(file)) continue;
        const change = { file, before, after };
        changes.push({ ...change, by: (await this.userPartIn(change)) ?? by ?? checkout });
      }
    });
    return changes;
  }

  /** Adds the unchanged files of each database that has changed, and returns them. */
  private addCompanions(): Set<string> {
    const added = new Set<string>();
    for (const [file, { snapshot }] of [...this.seen]) {
      const main = mainFileOf(file) ?? file;
      for (const each of [main, ...logsOf(main)].filter((other) => !this.seen.has(other))) {
        const entry = snapshot.entryAt(each);
        if (!entry || !isDatabase(main)) continue;
        this.seen.set(each, { snapshot, before: entry, after: entry, by: undefined });
        added.add(each);
      }
    }
    return added;
  }

  /**
   * Finds where the call moved paths of which no copy is kept. They look newly created there, and an
   * undo that deleted them could not put them back under their old names.
   */
  private async movedGaps(slices: TimeSlices): Promise<Map<string, FileChange>> {
    const gone = new Map<number, { from: string; origin: Entry }>();
    for (const [from, { before, after }] of this.seen)
      if (before && before.ino !== after?.ino) gone.set(before.ino, { from, origin: before });
    const moved = new Map<string, FileChange>();
    for (const [file, { before, after, by }] of this.seen) {
      if (slices.over) await slices.pause();
      if (!after) continue;
      const { from = '', origin } = gone.get(after.ino) ?? {};
      const gap = origin
        ? isSameFile(origin, after) && origin.gap
        : !before && !after.gap && this.isOlderThanCall(file) && 'regenerable';
      const folder = isFolderMode(after.mode);
      if (!gap) continue;
      const canGoBack = origin && !before && !this.seen.get(from)?.after;
      const only: Version = { type: 'gap', gap, folder, stamp: stampOf(after), moved: true };
      moved.set(
        file,
        canGoBack
          ? { file, by, moved: { from, folder, files: Number(!folder) } }
          : { file, after: only },
      );
    }
    return moved;
  }

  /** A new path with an old file has come from where no scan looks, such as node_modules. */
  private isOlderThanCall(file: string): boolean {
    const stats = statOf(file);
    if (!stats || (stats.isFile() && stats.nlink > 1)) return false;
    const isOld = (time: number): boolean => time > 0 && time < this.began - CLOCK_SLACK_MS;
    // Windows gives a new file the creation time of one that had its name a few seconds before.
    return isOld(stats.birthtimeMs) && (process.platform !== 'win32' || isOld(stats.mtimeMs));
  }

  private rivalAuthorOf(file: string): Author | undefined {
    const rivals = this.rivals.filter(({ top }) => isInside(top, file));
    if (rivals.length === 0) return undefined;
    return rivals.every(({ chat }) => chat === this.chat) ? 'sibling' : 'unknown';
  }

  private async userPartIn({ file, before, after }: FileChange): Promise<Author | undefined> {
    if (this.userEdits.size === 0) return undefined;
    const edits = this.userEdits.get(file);
    // The user may have moved or deleted a whole folder.
    if (!edits) return ancestorsOf(file).some((up) => this.userEdits.has(up)) ? 'user' : undefined;
    if (before?.type === 'gap' || after?.type === 'gap') return 'user';

    // The change is the user's alone if the file never changed between their edits.
    let expected: Version | undefined = before;
    for (const { phase, version } of edits) {
      if (phase === 'before' && !isSameVersion(await version, expected)) return 'both';
      expected = await version;
    }
    if (isSameVersion(after, expected)) return 'user';
    // An edit that has no end is still being saved, or has failed.
    return edits.at(-1)?.phase === 'before' ? 'unknown' : 'both';
  }
}

function isHeadLog(file: string): boolean {
  return file.slice(repositoryOf(file)?.length).replaceAll('\\', '/') === '/logs/HEAD';
}

/** An equal inode is not enough, because a new file often gets that of one just deleted. */
function isSameFile(origin: Entry, entry: Entry): boolean {
  return origin.size === entry.size && origin.mtimeMs === entry.mtimeMs;
}

async function versionOf(
  name: string,
  entry: Entry,
  { file }: Snapshot,
  store: VersionStore,
  copies: Copies,
): Promise<Version | undefined> {
  const folder = isFolderMode(entry.mode);
  const without = (gap: Gap): Version => ({ type: 'gap', gap, folder, stamp: stampOf(entry) });
  if (entry.gap) return without(entry.gap);
  const mode = permissionsOf(entry);
  if (folder) return { type: 'folder', mode };
  if (isLinkMode(entry.mode)) return { type: 'link', target: decodePath(await file.read(entry)) };
  const clone = (entry.offset ?? 0) < 0 ? file.cloneOf(entry) : undefined;
  const bytes = clone ? undefined : await file.read(entry);
  if (bytes && isBlankSidecar(name, bytes.length, () => bytes)) return undefined;
  try {
    if (bytes) return copies.addBytes(describeBytes(bytes, entry), bytes);
    const inode = entry.nlink && entry.ino;
    return { ...(await store.putFile(clone ?? '')), mode, mtimeMs: entry.mtimeMs, inode };
  } catch {
    return without('full');
  }
}
