// Takes the sandbox's changes to runnable files. A change that runs nothing goes on to the real file,
// and any other waits for the user in a folder that the sandbox cannot reach.
import fs, { type Stats } from 'node:fs';
import path from 'node:path';
import { temporaryOf } from '../../../base/replace-file.ts';
import { isJudged, type RunnableKind } from '../../runnable/runnable-files.ts';
import type { Journal } from '../journal/journal.ts';
import type { AccessRules } from './access-rules.ts';
import { ClosedFiles } from '../linux/closed-files.ts';
import { cString, encodePath, exists, lstat } from '../../journal/file-names.ts';
import { heldCopyOf, MAX_HELD_BYTES, removeHeld, type HeldRecord } from '../job.ts';
import { check, fail, O_CLOEXEC, O_PATH, sys } from '../linux/libc.ts';
import { openExactly } from '../linux/view.ts';

const { O_CREAT, O_EXCL, O_NOFOLLOW, O_NONBLOCK, O_RDONLY } = fs.constants;
const MAX_FILES = 200;
const NOTHING = Buffer.alloc(0);

export type Content =
  | { type: 'file'; bytes: Buffer; mode: number }
  | { type: 'link'; target: string }
  | { type: 'deleted' };

export class Staging {
  /** The files that are judged once the sandbox has closed them, by the names of their copies. */
  private readonly open = new Map<string, string>();
  /** The files that have been open twice at a time, so that a closing may not be their last. */
  private readonly shared = new Set<string>();
  /** What each real file was when its change began. A later edit by the user ends that change. */
  private readonly bases = new Map<string, string>();
  private closed: ClosedFiles | undefined;

  constructor(
    private readonly folder: string,
    private readonly rules: AccessRules,
    private readonly journal: Journal,
  ) {}

  /** This descriptor becomes readable when `settleClosed` has work. It is absent while none can come. */
  get closings(): number | undefined {
    return this.open.size > 0 ? this.closed?.fd : undefined;
  }

  /** Returns the change to a file that the sandbox has made and that is not in effect. */
  recordOf(file: string): HeldRecord | undefined {
    const base = this.bases.get(file);
    return base !== undefined && base === stampOf(file) ? this.storedRecordOf(file) : undefined;
  }

  /** Returns what a file holds for the sandbox, which sees its own changes. */
  contentOf(file: string): Content {
    const record = this.recordOf(file);
    return record?.type === 'file' ? read(this.copyOf(file)) : (record ?? read(file));
  }

  copyOf(file: string): string {
    return heldCopyOf(this.folder, file);
  }

  /** The sandbox gets a copy, since with a descriptor of the real file it could write anything later. */
  openForWriting(file: string, kind: RunnableKind, flags: number, mode: number): number {
    if (isJudged(kind)) this.watch();
    const content = this.contentOf(file);
    if (content.type === 'link') fail('ELOOP');
    if (content.type === 'deleted' && !(flags & O_CREAT)) fail('ENOENT');
    if (content.type === 'file' && flags & O_CREAT && flags & O_EXCL) fail('EEXIST');
    const copy = this.copyOf(file);
    if (this.recordOf(file)?.type !== 'file') {
      this.stage(file, content);
      // Writing the copy was a closing too, which must not be taken for the sandbox's.
      this.settleClosed();
    }
    const fd = check(sys.open(cString(copy), (flags & ~O_EXCL) | O_CLOEXEC, mode));
    if (this.open.has(path.basename(copy))) this.shared.add(file);
    if (isJudged(kind)) this.open.set(path.basename(copy), file);
    else this.record({ type: 'file', file });
    return fd;
  }

  /** Gives a file new content if that runs nothing, and otherwise holds the change back. */
  propose(file: string, content: Content): 'made' | 'held' {
    if (!this.publishIfHarmless(file, content)) return (this.hold(file, content), 'held');
    this.forget(file);
    return 'made';
  }

  hold(file: string, content: Content): void {
    this.stage(file, content);
    this.record(content.type === 'file' ? { type: 'file', file } : { ...content, file });
  }

  /** Call this once a folder has been moved to `to`, or removed, so that its changes go with it. */
  followFolder(from: string, to?: string): void {
    for (const file of [...this.bases.keys()].filter((each) => each.startsWith(`${from}/`))) {
      const [copy, base] = [this.copyOf(file), this.bases.get(file) ?? ''];
      const record = this.storedRecordOf(file);
      if (to !== undefined && record) {
        const moved = to + file.slice(from.length);
        if (record.type === 'file') fs.renameSync(copy, this.copyOf(moved));
        this.bases.set(moved, base);
        if (this.open.has(path.basename(copy)))
          this.open.set(path.basename(this.copyOf(moved)), moved);
        else this.record({ ...record, file: moved });
      }
      this.forget(file);
    }
  }

  /** Replaces a file with a copy, to which none of the sandbox's descriptors or hard links lead. */
  publish(file: string, content: Content): void {
    sys.close(check(openExactly(path.dirname(file), O_PATH)));
    this.journal.replace(file, () => replace(file, content));
    this.rules.noteCreated(file);
  }

  /** A deletion is harmless if the sandbox could have written the file itself. */
  isHarmless(file: string, kind: RunnableKind, before: Content, after: Content): boolean {
    if (before.type === 'link' || after.type === 'link') return false;
    const old = before.type === 'file' ? before.bytes : NOTHING;
    return after.type === 'file'
      ? this.rules.isHarmless(file, kind, old, after.bytes)
      : this.rules.isHarmless(file, kind, NOTHING, old);
  }

  /** Judges the files that the sandbox has closed since the last time. */
  settleClosed(): void {
    for (const { name } of this.closed?.take() ?? []) {
      const file = this.open.get(name);
      if (file === undefined) continue;
      if (!this.shared.has(file)) this.open.delete(name);
      if (!this.settle(file)) this.record({ type: 'file', file });
    }
  }

  /** Returns whether the file's copy has been published. */
  private settle(file: string): boolean {
    try {
      const content = read(this.copyOf(file));
      if (content.type !== 'file') return true;
      if (this.bases.get(file) !== stampOf(file) || !this.publishIfHarmless(file, content))
        return false;
      if (this.shared.has(file)) this.bases.set(file, stampOf(file));
      else this.forget(file);
      return true;
    } catch {
      // The call that wrote the file has returned, so only the user can be told.
      return false;
    }
  }

  private publishIfHarmless(file: string, content: Content): boolean {
    const current = read(file);
    if (isSame(current, content)) return true;
    const kind = this.rules.kindOf(file, { isLink: [current.type, content.type].includes('link') });
    if (kind && !this.isHarmless(file, kind, current, content)) return false;
    this.publish(file, content);
    return true;
  }

  private storedRecordOf(file: string): HeldRecord | undefined {
    const copy = this.copyOf(file);
    if (this.open.has(path.basename(copy))) return { type: 'file', file };
    return exists(`${copy}.json`)
      ? (JSON.parse(fs.readFileSync(`${copy}.json`, 'utf8')) as HeldRecord)
      : undefined;
  }

  private stage(file: string, content: Content): void {
    if (!file.isWellFormed()) fail('EILSEQ');
    if (!lstat(path.dirname(file))?.isDirectory()) fail('ENOENT');
    this.forget(file);
    if (fs.readdirSync(this.folder).length >= 2 * MAX_FILES) fail('EDQUOT');
    this.bases.set(file, stampOf(file));
    if (content.type === 'file') write(this.copyOf(file), content);
  }

  private record(record: HeldRecord): void {
    const copy = this.copyOf(record.file);
    fs.writeFileSync(`${copy}.new`, JSON.stringify(record));
    fs.chmodSync(`${copy}.new`, 0o600);
    fs.renameSync(`${copy}.new`, `${copy}.json`);
  }

  private forget(file: string): void {
    if (!this.bases.delete(file)) return;
    const copy = this.copyOf(file);
    this.open.delete(path.basename(copy));
    this.shared.delete(file);
    removeHeld(copy);
  }

  private watch(): void {
    this.closed ??= new ClosedFiles();
    this.closed.watchFolder(this.folder);
    this.settleClosed();
  }
}

function read(file: string): Content {
  const stats = lstat(file);
  if (!stats) return { type: 'deleted' };
  if (stats.isSymbolicLink()) return { type: 'link', target: fs.readlinkSync(encodePath(file)) };
  if (!stats.isFile()) fail(stats.isDirectory() ? 'EISDIR' : 'EPERM');
  if (stats.size > MAX_HELD_BYTES) fail('EFBIG');
  const flag = (O_RDONLY | O_NOFOLLOW | O_NONBLOCK) as unknown as string;
  return { type: 'file', bytes: fs.readFileSync(encodePath(file), { flag }), mode: modeOf(stats) };
}

function replace(file: string, content: Content): void {
  if (content.type === 'deleted') return fs.unlinkSync(encodePath(file));
  const temporary = encodePath(temporaryOf(file));
  fs.rmSync(temporary, { force: true });
  if (content.type === 'link') fs.symlinkSync(encodePath(content.target), temporary);
  else write(temporary, content);
  fs.renameSync(temporary, encodePath(file));
}

function write(file: string | Buffer, { bytes, mode }: { bytes: Buffer; mode: number }): void {
  fs.writeFileSync(file, bytes, { flag: 'wx', mode });
  fs.chmodSync(file, mode);
}

function isSame(a: Content, b: Content): boolean {
  if (a.type === 'file' && b.type === 'file') return a.mode === b.mode && a.bytes.equals(b.bytes);
  return a.type === 'link' && b.type === 'link' ? a.target === b.target : a.type === b.type;
}

function modeOf({ mode }: Stats): number {
  return mode & 0o777;
}

function stampOf(file: string): string {
  const stats = lstat(file);
  return stats ? `${stats.ino} ${stats.size} ${stats.mtimeMs}` : 'absent';
}
