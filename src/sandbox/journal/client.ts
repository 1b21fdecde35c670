// The extension host's end of a broker's journal. It begins an epoch with each call, and hands each
// sealed one to whoever was at work in it.
import { existsSync } from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import type { Duplex } from 'node:stream';
import pLimit from 'p-limit';
import { statOf } from '../../base/real-paths.ts';
import { brokerCommand } from '../broker/job.ts';
import type { Machine } from '../machine.ts';
import type { PauseTimers } from '../process/command.ts';
import { runToEnd } from '../process/spawn.ts';
import { PENDING } from './epoch.ts';
import type {
  BrokerQuestion,
  EpochStart,
  FromBroker,
  Loss,
  Refusal,
  ToBroker,
} from './protocol.ts';

/** Changes outside any call are reported after the first delay. It doubles while they keep coming. */
const DELAY_MS = { first: 1000, longest: 600_000 };

export interface EndedEpoch {
  folder: string;
  /** Another call to the same server ran in it too, or its broker was killed before it could seal it. */
  isDoubtful: boolean;
  /** It ended with the sandbox. */
  last: boolean;
}

export interface Watch {
  /** The paths of which no copy could be made, and which the sandbox therefore gets read-only. */
  uncopied: string[];
  close(): Promise<void>;
}

/** A call, or whoever answers for the time between calls. */
export interface JournalOwner {
  /** `during` sets this, for a caller that does not wait for the work itself. */
  ended?: Promise<unknown>;
  nextEpoch(): Promise<EpochStart>;
  /** Resolves to the file or the folder that may change with no copy, if the user allows one. */
  ask(loss: Loss, signal: AbortSignal): Promise<string | undefined>;
  /** Gets an epoch in which the sandbox touched something, and deletes it later. Never rejects. */
  record(epoch: EndedEpoch): Promise<void>;
  /** Where a sandbox can keep no journal, this copies its folders before it starts. */
  watch(tops: readonly string[]): Promise<Watch>;
}

interface Link {
  channel: Duplex;
  folder: string;
  /** The broker has said that the sandbox is changing something in this epoch. */
  hasChanged?: boolean;
  onSealed?: () => void;
  question?: AbortController;
  closed: Promise<void>;
}

export class JournalClient {
  /** A file that the sandbox could now change with no copy, so that it has to be restarted. */
  exposed: string | undefined;
  pauseTimers: PauseTimers | undefined;
  /** Resolves to whether the user gives the sandbox what it waits for. */
  askForAccess: ((refusal: Refusal, signal: AbortSignal) => Promise<boolean>) | undefined;
  private link: Link | undefined;
  private calls: JournalOwner[] = [];
  private shared = false;
  private launches = 0;
  /** A broker's end and a call's end can both come upon the same epoch. */
  private handedOver: string | undefined;
  /** Settles when the broker has confirmed the last seal, and its epoch has been handed over. */
  private lastSeal: Promise<void> = Promise.resolve();
  private delay = DELAY_MS.first;
  private timer: NodeJS.Timeout | undefined;
  private readonly inOrder = pLimit(1);

  constructor(
    private readonly idle: JournalOwner,
    private readonly first: EpochStart,
    private readonly brokerScript: string,
  ) {}

  /** Returns the first epoch of a new broker, and the function that takes its socket. */
  forLaunch(): { start: EpochStart; attach: (channel: Duplex) => void } {
    const start = { ...this.first, folder: `${this.first.folder}${this.launches++}` };
    return { start, attach: (channel) => this.attach(channel, start.folder) };
  }

  during<T>(call: JournalOwner, work: () => Promise<T>): Promise<T> {
    const running = this.inEpochOf(call, work);
    call.ended = running.catch(() => undefined);
    return running;
  }

  /** Reports what the sandbox has changed since its last call, unless one is running. */
  flush(): Promise<void> {
    return this.inOrder(async () => {
      if (this.calls.length === 0) await this.seal(this.idle, this.idle);
      await this.lastSeal;
    });
  }

  /** Call this once the process has ended. It resolves when the last changes have been recorded. */
  async drain(): Promise<void> {
    await this.link?.closed;
    await this.inOrder(() => undefined);
  }

  private async inEpochOf<T>(call: JournalOwner, work: () => Promise<T>): Promise<T> {
    await this.inOrder(async () => {
      if (this.calls.length === 0) await this.seal(this.idle, call);
      else this.shared = true;
      this.calls.push(call);
    });
    try {
      return await work();
    } finally {
      await this.inOrder(async () => {
        this.calls = this.calls.filter((other) => other !== call);
        await this.seal(call, this.calls[0] ?? this.idle);
        this.shared &&= this.calls.length > 0;
        this.delay = DELAY_MS.first;
      });
    }
  }

  private attach(channel: Duplex, folder: string): void {
    const closed = new Promise<void>((resolve) => channel.on('close', resolve));
    const link: Link = { channel, folder, closed };
    this.link = link;
    createInterface({ input: channel })
      .on('line', (line) => this.receive(link, JSON.parse(line) as FromBroker))
      .on('error', () => undefined);
    channel.on('close', () => {
      clearTimeout(this.timer);
      link.question?.abort();
      link.onSealed?.();
      void this.inOrder(async () => {
        await this.lastSeal;
        await this.handOver(link.folder, this.calls[0] ?? this.idle, true);
      });
    });
  }

  private receive(link: Link, message: FromBroker): void {
    switch (message.type) {
      case 'sealed':
        this.exposed ??= message.exposed;
        link.hasChanged = false;
        return link.onSealed?.();
      case 'ask':
      case 'lacks':
        return void this.ask(link, message);
      case 'changed':
        link.hasChanged = true;
        return this.flushLater(link);
    }
  }

  private async ask(link: Link, asked: BrokerQuestion): Promise<void> {
    const question = new AbortController();
    const { signal } = question;
    link.question = question;
    // A request to seal ends the broker's wait, so a question that crossed one is void.
    if (link.onSealed) question.abort();
    const resume = this.pauseTimers?.();
    const allowed = await this.answerTo(asked, signal).catch(() => undefined);
    resume?.();
    if (link.question === question) link.question = undefined;
    if (!signal.aborted) send(link, { type: 'answer', allowed });
  }

  private async answerTo(asked: BrokerQuestion, signal: AbortSignal): Promise<string | undefined> {
    if (asked.type === 'ask') return (this.calls[0] ?? this.idle).ask(asked, signal);
    return (await this.askForAccess?.(asked.refusal, signal)) ? asked.refusal.file : undefined;
  }

  private flushLater(link: Link): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => {
      if (link.question) return this.flushLater(link);
      this.delay = Math.min(2 * this.delay, DELAY_MS.longest);
      void this.flush();
    }, this.delay).unref();
  }

  /**
   * Nobody waits for the seal of an epoch in which nothing has been touched, as in most calls, because the
   * broker reads the request before it makes another change. One that still gets in counts as outside any call.
   */
  private async seal(owner: JournalOwner, next: JournalOwner): Promise<void> {
    await this.lastSeal;
    const { link } = this;
    if (!link) return;
    const start = await next.nextEpoch();
    const { folder, channel } = link;
    clearTimeout(this.timer);
    link.question?.abort();
    // The broker's message can lag behind a server's answer, and a full disk has no room for the folder.
    const mustWait = this.calls.length > 0 || link.hasChanged === true || existsSync(folder);
    this.lastSeal = requestSeal(link, start).then(() =>
      this.handOver(folder, mustWait ? owner : this.idle, channel.closed),
    );
    if (mustWait) await this.lastSeal;
  }

  private async handOver(folder: string, owner: JournalOwner, last: boolean): Promise<void> {
    if (!existsSync(folder) || this.handedOver === folder) return;
    this.handedOver = folder;
    const isLate = await sealIfPending(folder, this.brokerScript);
    await owner.record({ folder, isDoubtful: this.shared || isLate, last });
  }
}

/** Only the broker of a Linux sandbox sees each change before it is made. */
export function keepsJournal({ kind }: { kind: string }, { platform }: Machine): boolean {
  return kind === 'confined' && platform === 'linux';
}

/** Resolves to whether that was needed. Sealing reads each changed file, so it has a process of its own. */
export async function sealIfPending(folder: string, brokerScript: string): Promise<boolean> {
  if (!statOf(path.join(folder, PENDING))) return false;
  const command = brokerCommand(brokerScript, [folder]);
  await runToEnd(command, new AbortController().signal).catch(() => undefined);
  return true;
}

/** Resolves when the broker has begun the next epoch, or has ended. */
function requestSeal(link: Link, next: EpochStart): Promise<void> {
  if (link.channel.closed) return Promise.resolve();
  link.folder = next.folder;
  return new Promise((resolve) => {
    link.onSealed = () => {
      link.onSealed = undefined;
      resolve();
    };
    send(link, { type: 'seal', next });
  });
}

function send({ channel }: Link, message: ToBroker): void {
  channel.write(`${JSON.stringify(message)}\n`);
}
