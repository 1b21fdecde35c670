import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { TimeSlices } from '../../../base/time-slices.ts';
import { checkpointFileOf, loadCheckpoint, saveCheckpoint, type Checkpoint } from './checkpoint.ts';
import {
  HEADER,
  header,
  intactPart,
  lineOf,
  parseLine,
  linesIn,
  Part,
  readPart,
  unreadable,
  type Line,
} from './log-lines.ts';
import { entry, type ChatEvent, type Entry } from '../events.ts';
import { cannotSave, Failure } from '../failure.ts';
import { ChatLock } from './lock.ts';
import { repairChat } from '../../storage/migrations/chats-repair.ts';
import { phrase } from '../../../base/l10n/phrase.ts';
import { renameSync } from '../../../base/windows/rename.ts';

/**
 * No file has this size, so `append` continues a repaired chat in a copy and keeps the original
 * file.
 */
const REPAIRED = -1;
/** A log of this size is never written. */
const IN_MEMORY = -2;
/** A new checkpoint is saved once the log has grown by this many bytes, or by a hundredth. */
const CHECKPOINT_BYTES = 200_000;

/**
 * A chat's file: a header line, then one event per line. Writes are synchronous, so an event is
 * in the file before anything acts on it. Several processes can have one chat open: a writer takes
 * the lock, and first reads what the others have added.
 */
export class Log {
  /** Whether another process held the lock at the last `refresh`. */
  runsElsewhere = false;
  /** Called when another process has added events, or `runsElsewhere` has changed. */
  onRefresh: (() => void) | undefined;
  private readonly lock: ChatLock;
  private holds = 0;
  private unlock: (() => void) | undefined;
  /** The number of entries at the end that are staged. */
  private staged = 0;
  private eventList: ChatEvent[];
  /** While this is set, the lists begin with its stand-ins, in place of the earlier entries. */
  private checkpoint: Checkpoint | undefined;
  private checkpointedSize = 0;
  private loading: Promise<void> | undefined;

  private constructor(
    /** The id stays the same when the chat continues in another file. */
    readonly id: string,
    private path: string,
    /** The size in bytes of the complete lines that this log has read or written, or one of the constants above. */
    private size: number,
    private entryList: Entry[],
    /** The position in the file of each entry that has been read or written. */
    private offsets: number[] = [],
  ) {
    this.eventList = entryList.map(({ event }) => event);
    this.lock = new ChatLock(this);
  }

  /**
   * Creates a chat, which may begin with another chat's entries. Its file is not written until the
   * next event.
   */
  static create(folder: string, beginning: readonly Entry[] = []): Log {
    return new Log(randomUUID(), newFile(folder), 0, [...beginning]);
  }

  /** Creates a log for a child agent. It is never written, and shares the trace of its parent's chat. */
  static inMemory({ id, file }: Log): Log {
    return new Log(id, file, IN_MEMORY, []);
  }

  /**
   * Reads a log, only from its checkpoint if it has one, and leaves its file as it is. A last line
   * that was cut short is ignored.
   */
  static open(file: string): Log {
    const [first] = linesIn(file);
    const { version, id = path.basename(file, '.jsonl') } =
      parseLine(header, first?.text ?? '') ?? {};
    if (!first || version === undefined)
      throw unreadable(file, phrase('it does not begin like a chat'));
    if (version !== HEADER.version) throw unreadable(file, phrase('a newer Rootbound wrote it'));

    const checkpoint = loadCheckpoint(file);
    const recent = checkpoint && recentPart(file, checkpoint);
    const { records, offsets, end = first.end, damaged } = recent ?? readPart(file, first.end);
    if (damaged) return new Log(id, file, REPAIRED, repairChat(records, path.basename(file)));
    const earlier = recent ? checkpoint.earlier : [];
    const log = new Log(id, file, end, earlier.concat(records as Entry[]), offsets);
    if (recent) [log.checkpoint, log.checkpointedSize] = [checkpoint, checkpoint.offset];
    log.renewCheckpoint();
    return log;
  }

  get file(): string {
    return this.path;
  }

  get length(): number {
    const { index = 0, earlier = [] } = this.checkpoint ?? {};
    return index + this.eventList.length - earlier.length;
  }

  /**
   * The recent events, after enough of the earlier ones to give the chat's title, meter, queue and
   * undo state. Unlike `events`, this never reads the rest of the file.
   */
  get outline(): readonly ChatEvent[] {
    return this.eventList;
  }

  get outlineEntries(): readonly Entry[] {
    return this.entryList;
  }

  get events(): readonly ChatEvent[] {
    this.loadNow();
    return this.eventList;
  }

  /** The events with their times. */
  get entries(): readonly Entry[] {
    this.loadNow();
    return this.entryList;
  }

  /** Reads the earlier part of the log without blocking the thread, so that `events` need not. */
  load(): Promise<void> {
    const work = async (): Promise<void> => {
      const slices = new TimeSlices();
      const part = new Part(this.path);
      for (const line of this.earlierLines()) {
        part.add(line);
        if (slices.over) await slices.pause();
      }
      this.prepend(part);
    };
    return (this.loading ??= work().finally(() => (this.loading = undefined)));
  }

  private loadNow(): void {
    if (!this.checkpoint) return;
    const part = new Part(this.path);
    for (const line of this.earlierLines()) part.add(line);
    this.prepend(part);
  }

  private *earlierLines(): Generator<Line> {
    if (!this.checkpoint) return;
    if (!fs.existsSync(this.path))
      throw new Failure(phrase('This chat has been deleted in another window.'));
    for (const line of linesIn(this.path, 0, this.checkpoint.offset))
      if (line.start > 0) yield line;
  }

  private prepend({ records, offsets, damaged }: Part): void {
    if (!this.checkpoint) return;
    if (damaged || records.length !== this.checkpoint.index) {
      fs.rmSync(checkpointFileOf(this.path), { force: true });
      throw new Failure(
        phrase('This chat has been changed on the disk. Open it again from the list of chats.'),
      );
    }
    this.entryList = (records as Entry[]).concat(
      this.entryList.slice(this.checkpoint.earlier.length),
    );
    this.eventList = this.entryList.map(({ event }) => event);
    this.offsets = offsets.concat(this.offsets);
    this.checkpoint = undefined;
  }

  private renewCheckpoint(): void {
    if (
      this.checkpoint ||
      this.size - this.checkpointedSize < Math.max(CHECKPOINT_BYTES, this.size / 100)
    )
      return;
    this.checkpointedSize = this.size;
    saveCheckpoint(this.path, this.entryList, this.offsets);
  }

  get hasStaged(): boolean {
    return this.staged > 0;
  }

  /**
   * Adds an event that is written only with the next `append`. It is dropped if another process
   * writes first.
   */
  stage(event: ChatEvent): void {
    this.push({ at: this.entryList.at(-1)?.at ?? Date.now(), event });
    this.staged++;
  }

  /** Reads what other processes have written. Writes nothing. */
  refresh(): void {
    if (this.holds > 0) return;
    // The lock is checked on both sides of the read, so that a turn that ends or begins meanwhile is
    // not taken for one that was cut short.
    const wasLocked = this.lock.isHeldElsewhere();
    const grew = this.readOn();
    this.report(grew, wasLocked || (grew && this.lock.isHeldElsewhere()));
  }

  /** Keeps other processes from writing until the returned function is called. Holds may overlap. */
  hold(): () => void {
    if (this.holds === 0) this.unlock = this.lock.acquire();
    if (this.holds++ === 0) this.report(this.readOn(), false);
    return () => {
      if (--this.holds === 0) this.unlock?.();
    };
  }

  append(event: ChatEvent): Entry {
    const appended = { at: Date.now(), event };
    // One invalid line would keep the whole chat from opening again.
    if (!z.validate(entry, appended))
      throw new Failure(
        phrase('Cannot save the chat: its "{type}" event is not valid.', { type: event.type }),
      );
    if (this.size !== IN_MEMORY) this.write(appended);
    this.push(appended);
    if (event.type === 'end') this.renewCheckpoint();
    return appended;
  }

  private push(added: Entry): void {
    this.entryList.push(added);
    this.eventList.push(added.event);
  }

  private report(grew: boolean, runsElsewhere: boolean): void {
    if (!grew && runsElsewhere === this.runsElsewhere) return;
    this.runsElsewhere = runsElsewhere;
    this.onRefresh?.();
  }

  /** Returns whether the file had new entries. What cannot be read is left, and `write` avoids it. */
  private readOn(): boolean {
    const part = this.size > 0 ? intactPart(this.path, this.size) : undefined;
    if (part?.end === undefined) return false;
    this.entryList.length = this.eventList.length -= this.staged;
    for (const record of part.records) this.push(record as Entry);
    [this.size, this.offsets, this.staged] = [part.end, this.offsets.concat(part.offsets), 0];
    return true;
  }

  private write(appended: Entry): void {
    const release = this.hold();
    try {
      const size = fs.statSync(this.path, { throwIfNoEntry: false })?.size;
      if (size !== this.size)
        this.writeAll(size === undefined ? this.path : newFile(path.dirname(this.path)));
      const staged = this.entryList.slice(this.entryList.length - this.staged);
      const lines = [...staged, appended].map(lineOf);
      fs.appendFileSync(this.path, lines.join(''));
      for (const line of lines) {
        this.offsets.push(this.size);
        this.size += Buffer.byteLength(line);
      }
      this.staged = 0;
    } catch (error) {
      throw cannotSave(error);
    } finally {
      release();
    }
  }

  /**
   * Writes the whole chat to `file`. This is needed when there is no file yet, or when the file
   * ends in bytes that cannot be read, as after a write that was cut short. Continuing in a copy
   * overwrites nothing.
   */
  private writeAll(file: string): void {
    const records = [{ ...HEADER, id: this.id }, ...this.entries];
    fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
    // The copy is renamed into place, so that a full disk cannot leave half a copy among the chats.
    const descriptor = fs.openSync(`${this.path}.part`, 'w', 0o600);
    const ends: number[] = [];
    try {
      for (const record of records) {
        const line = lineOf(record);
        fs.writeFileSync(descriptor, line);
        ends.push((ends.at(-1) ?? 0) + Buffer.byteLength(line));
      }
    } finally {
      fs.closeSync(descriptor);
    }
    renameSync(`${this.path}.part`, file);
    [this.path, this.size, this.offsets, this.checkpointedSize] = [file, ends.pop() ?? 0, ends, 0];
    this.staged = 0;
  }
}

/** Returns undefined if the checkpoint does not fit the file, which is then read whole. */
function recentPart(file: string, { offset, at }: Checkpoint): Part | undefined {
  const part = intactPart(file, offset);
  return (part?.records[0] as Entry | undefined)?.at === at ? part : undefined;
}

function newFile(folder: string): string {
  return path.join(folder, `${randomUUID()}.jsonl`);
}
