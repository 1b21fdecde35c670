// Notices a model that goes round in circles.
import { stringify } from 'safe-stable-stringify';
import { digestOf } from '../../base/digest.ts';
import { callsOf, type Call, type ChatEvent, type EventOf } from '../chat/events.ts';

const REPEATS = 3;

/**
 * Counts the steps of one turn in which a call has had the same result, with no progress between
 * them. Progress is any call that works, or command that runs, with arguments or a result that are new.
 */
export class RepeatCounter {
  private calls: Call[] = [];
  /** The calls of the last step that have a result, by the digest of both. */
  private answered = new Map<string, Call>();
  private readonly seen = new Set<string>();
  /** The number of earlier steps since the last progress that had each digest. */
  private readonly counts = new Map<string, number>();

  add(event: ChatEvent): void {
    if (event.type === 'reply') this.beginStep(callsOf(event.blocks));
    if (event.type === 'result') this.addResult(event);
  }

  /** Returns a call of the last step that has been repeated too often. */
  stuckCall(): Call | undefined {
    return [...this.answered].find(([digest]) => this.countWithLastStep(digest) >= REPEATS)?.[1];
  }

  private beginStep(calls: Call[]): void {
    for (const digest of this.answered.keys())
      this.counts.set(digest, this.countWithLastStep(digest));
    [this.calls, this.answered] = [calls, new Map<string, Call>()];
  }

  private addResult({ call: id, parts, outcome, exited }: EventOf<'result'>): void {
    const call = this.calls.find((each) => each.id === id);
    if (!call) return;
    // Arguments that differ only in the order of their keys have the same digest.
    const digest = digestOf([call.name, stringify(call.args), parts]);
    if (!this.seen.has(digest) && (outcome === 'ok' || exited)) this.counts.clear();
    this.seen.add(digest);
    this.answered.set(digest, call);
  }

  private countWithLastStep(digest: string): number {
    return (this.counts.get(digest) ?? 0) + 1;
  }
}
