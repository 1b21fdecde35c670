// The broker's journal: it has each epoch recorded, seals it when the extension host asks, and asks
// the host before a change of which no copy can be made.
import { MAX_PACKED_BYTES } from '../../journal/copies.ts';
import { lstatBelowNoLink } from '../../journal/epoch.ts';
import { isWithin } from '../../journal/file-names.ts';
import {
  CHANNEL_FD,
  type BrokerQuestion,
  type EpochStart,
  type FromBroker,
  type Loss,
  type ToBroker,
} from '../../journal/protocol.ts';
import { contentStampOf } from '../../journal/version.ts';
import { Channel } from '../channel.ts';
import type { FilePolicy } from '../job.ts';
import { FIRST_LOOK_MS, isStillOpen, OpenFiles } from './open-files.ts';
import { Recorder } from './recorder.ts';
import type { Touched } from './touched-paths.ts';
import { mappedFilesIn, writeCountsIn } from './writers.ts';

/** The files that stay open are looked at this often. */
const REVIEW_MS = 500;

export class Journal {
  /** This descriptor becomes readable when the host has sent a message. */
  readonly socket: number | undefined;
  /** The sandbox's own /proc, once it is set up. */
  proc: string | undefined;
  private readonly channel = new Channel<ToBroker, FromBroker>(CHANNEL_FD);
  private readonly open = new OpenFiles();
  private recorder: Recorder | undefined;
  /** The paths that the user lets change with no copy, for as long as the sandbox runs. */
  private readonly allowed: string[] = [];
  private isRefused = false;
  private isReported = false;
  private hasCalled = false;
  /** The files that the sandbox had open when the epoch began, and whether each was mapped. */
  private carried = new Map<Touched, boolean>();
  private writeCounts = '';
  private reviewedAt = 0;

  constructor(
    start: EpochStart | undefined,
    private readonly policy: FilePolicy,
  ) {
    this.socket = start && CHANNEL_FD;
    this.recorder = start && this.recorderFor(start);
  }

  get closings(): number | undefined {
    return this.open.closings;
  }

  /** The time after which `review` has work even if no descriptor has become readable. */
  get timeout(): number | undefined {
    if (this.channel.hasMessage) return 0;
    if (this.open.needsReview) return FIRST_LOOK_MS;
    return this.carried.size > 0 && !this.isReported ? REVIEW_MS : undefined;
  }

  /** This and the next five make `call` through the recorder, if the file is one of the user's. */
  openForWriting(file: string, call: () => number): number {
    return this.recorderOf(file)?.openForWriting(file, call) ?? call();
  }

  chmod(file: string, call: () => void): void {
    this.record(file, call, (recorder) => recorder.chmod(file, call));
  }

  changeAttributes(file: string, call: () => void): void {
    this.record(file, call, (recorder) => recorder.changeAttributes(file, call));
  }

  replace(file: string, call: () => void): void {
    this.record(file, call, (recorder) => recorder.replace(file, call));
  }

  link(from: string, to: string, call: () => void): void {
    this.record(to, call, (recorder) => recorder.link(from, to, call));
  }

  rename(from: string, to: string, call: () => void): void {
    this.record(to, call, (recorder) => recorder.rename(from, to, call));
  }

  /** Blocks until the user has answered, and returns the path that they allow. */
  ask(question: BrokerQuestion): string | undefined {
    if (this.socket === undefined) return undefined;
    for (;;) {
      this.channel.send(question);
      const message = this.channel.peek();
      if (message.type === 'answer') return (this.channel.take(), message.allowed);
      // A request to seal ends a question about this epoch's copies. One about access is asked again.
      if (question.type === 'ask') return undefined;
      this.review({ closings: false, message: true });
    }
  }

  /** After one refusal, the user is not asked again in this epoch. */
  askAboutLoss({ file, gap }: Loss): boolean {
    if (this.isRefused) return false;
    const allowed = this.ask({ type: 'ask', file, gap });
    if (allowed === undefined) this.isRefused = true;
    else this.allowed.push(allowed);
    return !this.isRefused;
  }

  review(has: { closings: boolean; message: boolean }): void {
    this.open.review(has.closings);
    const message = has.message || this.channel.hasMessage ? this.channel.take() : undefined;
    if (message?.type === 'seal') {
      this.seal(message.next);
      this.channel.send({ type: 'sealed', exposed: this.recorder?.paths.exposed });
    }
    if (this.carried.size === 0 || this.isReported || this.open.needsReview) return;
    if (performance.now() < this.reviewedAt + REVIEW_MS) return;
    this.reviewedAt = performance.now();
    // The counts are read first, so that they cannot include a write that the look at the files missed.
    const [counts, statOf] = [writeCountsIn(this.proc), lstatBelowNoLink()];
    const changed = [...this.carried.keys()].filter(
      ({ file, found }) => contentStampOf(statOf(file)) !== found,
    );
    if (changed.length === 0) this.writeCounts = counts;
    // A file that the user has written to as well waits for the next call, so that saves make no notices.
    else if (
      changed.some(({ file, writer }) => !writer?.isShared && writer?.inode === statOf(file)?.ino)
    )
      this.report();
  }

  /** With no `next`, the sandbox has ended. */
  seal(next?: EpochStart): void {
    const [old, statOf] = [this.recorder?.paths, lstatBelowNoLink()];
    this.open.review(true, true);
    const counts = next && old?.all.size ? writeCountsIn(this.proc) : undefined;
    // A change to an open file is the user's if the sandbox has written nothing at all, or to another inode.
    for (const [touched, isMapped] of this.hasCalled ? [] : this.carried)
      touched.isUsers =
        (counts === this.writeCounts && !isMapped) ||
        touched.writer?.inode !== statOf(touched.file)?.ino;
    this.recorder = next && this.recorderFor(next);
    [this.isRefused, this.isReported, this.hasCalled] = [false, false, false];
    this.writeCounts = counts ?? '';
    this.carried = new Map();
    const kept = [...(old?.all.values() ?? [])].filter(
      (touched) => this.recorder && statOf(touched.file)?.isFile() && isWorthKeeping(touched),
    );
    try {
      const mapped = kept.length > 0 ? mappedFilesIn(this.proc) : undefined;
      for (const touched of kept) {
        const isMapped = mapped?.has(touched.file) ?? true;
        if (old && this.recorder)
          this.carried.set(this.recorder.paths.takeOver(touched, old, isMapped), isMapped);
      }
      for (const { file } of kept) this.recorder?.touchCompanionsIfRoom(file);
      old?.completeAll([...old.all.values()]);
      old?.seal();
    } catch {
      // The disk is full. The epoch stays unsealed, which the host finds and reports.
      if (this.recorder) this.recorder.paths.exposed ??= kept[0]?.file;
    }
  }

  private record(file: string, call: () => void, through: (recorder: Recorder) => void): void {
    const recorder = this.recorderOf(file);
    if (recorder) through(recorder);
    else call();
  }

  private recorderOf(file: string): Recorder | undefined {
    if (!this.recorder?.coverage.isUsers(file)) return undefined;
    this.hasCalled = true;
    this.report();
    return this.recorder;
  }

  private recorderFor({ folder, limits }: EpochStart): Recorder | undefined {
    const mayLose = (file: string): boolean => this.allowed.some((top) => isWithin(top, file));
    return limits && new Recorder({ folder, limits }, this.policy, this.open, mayLose);
  }

  private report(): void {
    if (!this.isReported) this.channel.send({ type: 'changed' });
    this.isReported = true;
  }
}

/**
 * An open file can change with no call to the broker, so it needs a copy at all times. A large one
 * that was only opened is likely to be opened again, as a database is for each query.
 */
function isWorthKeeping({ file, before, writer, found }: Touched): boolean {
  const isLarge = before?.type === 'file' && (before.size ?? 0) > MAX_PACKED_BYTES;
  return isStillOpen(writer, file) || (isLarge && writer?.left === found);
}
