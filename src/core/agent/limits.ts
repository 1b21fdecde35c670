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

/** Each chat keeps the counter of its current turn. */
const counterCacheOf = memoize<readonly ChatEvent[], ReturnType<typeof lastResult<RepeatCounter>>>(
  () => lastResult(),
);

/**
 * Returns the reason why the turn must pause now, if there is one. Continue starts a new count
 * towards the limit that was reached.
 */
export function pauseFor(events: readonly ChatEvent[], limits: Limits): Ending | undefined {
  const since = (begins: (event: ChatEvent) => boolean): ChatEvent[] =>
    events.slice(events.findLastIndex(begins) + 1);
  const turn = since(({ type }) => type === 'end');
  const sinceCostPause = since((event) => event.type === 'end' && event.ending.reason === 'cost');

  const steps = turn.filter(
    (event) =>
      event.type === 'reply' ||
      (event.type === 'request' && event.model) ||
      (event.type === 'spent' && event.step),
  );
  if (steps.length >= limits.maxSteps) return { reason: 'cap', steps: limits.maxSteps };
  const unreported = turn.reduce(
    (sum, event) => sum + (event.type === 'reply' && !event.usage ? (event.estimate ?? 0) : 0),
    0,
  );
  const { maxTokens: limit = DEFAULT_TOKENS } = limits;
  const counted = ({ input, output, cacheRead, cost }: Usage): number =>
    limits.maxTokens !== undefined ? input + output : cost === 0 ? 0 : input + output - cacheRead;
  if (total(turn, counted) + unreported >= limit) return { reason: 'tokens', limit };
  if (total(sinceCostPause, ({ cost = 0 }) => cost) >= limits.maxCost)
    return { reason: 'cost', limit: limits.maxCost };
  const repeated = counterCacheOf(events)([turn[0]], () => new RepeatCounter()).repeatedIn(turn);
  return repeated && { reason: 'repeat', tool: repeated.name };
}

function total(events: ChatEvent[], amount: (usage: Usage) => number): number {
  return events.reduce(
    (sum, event) => sum + ('usage' in event && event.usage ? amount(event.usage) : 0),
    0,
  );
}
