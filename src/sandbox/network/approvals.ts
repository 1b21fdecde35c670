// Decides each connection of one sandbox, asks the user where the rules say so, and tells the
// running calls what came of it.
import { formatTarget, type HostRules, type Target } from './hosts.ts';
import { judgeHost } from './judge-host.ts';
import type { PauseTimers } from '../process/command.ts';
import { phrase, type Words } from '../../base/l10n/phrase.ts';

/** Further hosts are refused while this many questions wait. */
const MAX_QUESTIONS = 10;

export interface Contact {
  /** The host with its port. */
  host: string;
  outcome: 'contacted' | 'unreachable' | 'refused';
  why?: Words;
  /** The pattern that the user would have to allow. It is absent where no grant would help. */
  needs?: string;
}

/** Whoever a sandbox works for at the moment: one call, or nobody in particular. */
export interface Requester {
  /** Returns the host patterns that the user has granted. */
  granted(): string[];
  /** Whether the user is to be asked about a host even though it is allowed. */
  doubts?(target: Target): boolean;
  /** Resolves to whether the user allows the host. The signal aborts when the sandbox ends. */
  ask(target: Target, signal: AbortSignal): Promise<boolean>;
  onContact(contact: Contact): void;
}

export const NOBODY: Requester = {
  granted: () => [],
  ask: () => Promise.resolve(false),
  onContact: () => undefined,
};

/** The time of one call, or that between calls. An answer of "once" or "deny" holds this long. */
interface Period {
  requester: Requester;
  answers: Map<string, Promise<boolean>>;
  allowed: string[];
  waiting: number;
}

export class HostApprovals {
  pauseTimers: PauseTimers | undefined;
  private readonly idle: Period;
  private calls: Period[] = [];
  private readonly closed = new AbortController();

  constructor(
    readonly rules: HostRules,
    idle: Requester,
  ) {
    this.idle = periodOf(idle);
  }

  /** What one running call may reach holds for all, because their connections look alike. */
  get granted(): string[] {
    return this.running.flatMap(({ requester, allowed }) => [...requester.granted(), ...allowed]);
  }

  /** Returns the function that ends the call. */
  begin(requester: Requester): () => void {
    const call = periodOf(requester);
    this.calls.push(call);
    return () => {
      this.calls = this.calls.filter((other) => other !== call);
    };
  }

  judge(target: Target): ReturnType<typeof judgeHost> {
    return judgeHost(this.rules, this.granted, target);
  }

  /** Resolves to whether the connection may be made. Many attempts share one question. */
  async admit(target: Target): Promise<boolean> {
    const host = formatTarget(target);
    const doubter = this.running.find(
      ({ requester, allowed }) => !allowed.includes(host) && requester.doubts?.(target),
    );
    const verdict = this.judge(target);
    if (verdict === 'allow' && !doubter) return true;
    if (verdict === 'denied') {
      this.report({ host, outcome: 'refused', why: phrase('its entry denies it') });
      return false;
    }
    // This is reported first, because the call may end while the question still waits.
    const outsideCall = this.calls.length === 0;
    if (verdict === 'unlisted' || !outsideCall)
      this.report({ host, outcome: 'refused', needs: host });
    if (verdict === 'unlisted') return false;
    return (await this.answerFor(target, doubter)) && !this.closed.signal.aborted;
  }

  /** A sandbox cannot tell which of its running calls made a connection, so all of them hear of it. */
  report(contact: Contact): void {
    for (const { requester } of this.running) requester.onContact(contact);
  }

  close(): void {
    this.closed.abort();
  }

  private get running(): Period[] {
    return this.calls.length > 0 ? this.calls : [this.idle];
  }

  private get current(): Period {
    return this.calls.at(-1) ?? this.idle;
  }

  private answerFor(target: Target, period = this.current): Promise<boolean> {
    const host = formatTarget(target);
    const earlier = period.answers.get(host);
    if (earlier ?? period.waiting >= MAX_QUESTIONS) return earlier ?? Promise.resolve(false);
    period.waiting++;
    const resume = this.pauseTimers?.();
    const answer = period.requester
      .ask(target, this.closed.signal)
      .catch(() => false)
      .then((allowed) => {
        period.waiting--;
        resume?.();
        if (!allowed) return false;
        period.answers.delete(host);
        // Between calls nothing would end "once", so there it covers only the attempts that waited.
        if (period !== this.idle) period.allowed.push(host);
        return true;
      });
    period.answers.set(host, answer);
    return answer;
  }
}

function periodOf(requester: Requester): Period {
  return { requester, answers: new Map(), allowed: [], waiting: 0 };
}
