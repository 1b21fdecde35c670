import type { ChatEvent, Ending, Usage } from '../chat/events.ts';
import { lastResult, memoize } from '../../base/memoize.ts';
import { RepeatCounter } from './repeats.ts';

export interface Limits {
  /** The most model requests in one turn, including those of servers and of child agents. */
  maxSteps: number;
  /** The most input and output tokens in one turn. Without it, `DEFAULT_TOKENS` holds. */
  maxTokens: number | undefined;
  /** The most that one chat may cost, in US dollars. */
  maxCost: number;
}

/** This counts only what is paid for in full, so neither reads from the cache nor a free model's tokens. */
const DEFAULT_TOKENS = 5_000_000;

/** Each chat keeps the tally of its current turn, so that a step adds only its own events. */
const tallyCacheOf = memoize<readonly ChatEvent[], ReturnType<typeof lastResult<Tally>>>(() =>
  lastResult(),
);

/**
 * Returns the reason why the turn must pause now, if there is one. Continue starts a new count
 * towards the limit that was reached.
 */
export function pauseFor(events: readonly ChatEvent[], limits: Limits): Ending | undefined {
  const { steps, tokens, paidTokens, cost, repeats } = tallyOf(events);
  if (steps >= limits.maxSteps) return { reason: 'cap', steps: limits.maxSteps };
  const { maxTokens: limit = DEFAULT_TOKENS } = limits;
  if ((limits.maxTokens === undefined ? paidTokens : tokens) >= limit)
    return { reason: 'tokens', limit };
  if (cost >= limits.maxCost) return { reason: 'cost', limit: limits.maxCost };
  const repeated = repeats.stuckCall();
  return repeated && { reason: 'repeat', tool: repeated.name };
}

function tallyOf(events: readonly ChatEvent[]): Tally {
  const start = events.findLastIndex(({ type }) => type === 'end') + 1;
  const tally = tallyCacheOf(events)(
    [start, events[start]],
    () => new Tally(costSinceLastPause(events.slice(0, start))),
  );
  for (const event of events.slice(start + tally.events)) tally.add(event);
  return tally;
}

/** What one turn has used. Its cost goes on from that of the earlier turns. */
class Tally {
  events = 0;
  steps = 0;
  tokens = 0;
  paidTokens = 0;
  readonly repeats = new RepeatCounter();

  constructor(public cost: number) {}

  add(event: ChatEvent): void {
    this.events++;
    this.repeats.add(event);
    if (isStep(event)) this.steps++;
    const usage = usageOf(event);
    if (!usage) return;
    const { input, output, cacheRead, cost } = usage;
    this.tokens += input + output;
    if (cost !== 0) this.paidTokens += input + output - cacheRead;
    this.cost += cost ?? 0;
  }
}

function isStep(event: ChatEvent): boolean {
  if (event.type === 'request') return Boolean(event.model);
  return event.type === 'spent' ? Boolean(event.step) : event.type === 'reply';
}

/** A reply whose provider reports no usage counts with its estimate. */
function usageOf(event: ChatEvent): Usage | undefined {
  if (event.type === 'reply' && !event.usage)
    return { input: event.estimate ?? 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  return 'usage' in event ? event.usage : undefined;
}

function costSinceLastPause(events: readonly ChatEvent[]): number {
  const pause = events.findLastIndex(
    (event) => event.type === 'end' && event.ending.reason === 'cost',
  );
  return events.slice(pause + 1).reduce((sum, event) => sum + (usageOf(event)?.cost ?? 0), 0);
}
