import { stringify } from 'safe-stable-stringify';
import { digestOf } from '../../base/digest.ts';
import { memoize } from '../../base/memoize.ts';
import {
  callsOf,
  type Call,
  type ChatEvent,
  type Ending,
  type EventOf,
  type Usage,
} from '../chat/events.ts';

export interface Limits {
  /** The most model requests in one turn, including those of servers and of child agents. */
  maxSteps: number;
  /** The most input and output tokens in one turn. Without it, `DEFAULT_TOKENS` holds. */
  maxTokens: number | undefined;
  /** The most that one chat may cost, in US dollars. */
  maxCost: number;
}

const REPEATS = 3;
/** This counts only what is paid for in full, so neither reads from the cache nor a free model's tokens. */
const DEFAULT_TOKENS = 5_000_000;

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
  const repeated = repeatedIn(turn);
  return repeated && { reason: 'repeat', tool: repeated.name };
}

function total(events: ChatEvent[], amount: (usage: Usage) => number): number {
  return events.reduce(
    (sum, event) => sum + ('usage' in event && event.usage ? amount(event.usage) : 0),
    0,
  );
}

/**
 * Finds a call of the last step that has had the same result in three steps, with no progress between
 * them. Progress is any call that works, or command that runs, with arguments or a result that are new.
 */
function repeatedIn(turn: ChatEvent[]): Call | undefined {
  const steps = turn.filter((event) => event.type === 'reply').map(callsOfReply);
  const isFrequent = (call: Call): boolean =>
    steps.filter((calls) => calls.some((other) => digestOfCall(other) === digestOfCall(call)))
      .length >= REPEATS;
  if (!steps.at(-1)?.some(isFrequent)) return undefined;

  const results = new Map(
    turn.flatMap((event) => (event.type === 'result' ? [[event.call, event]] : [])),
  );
  const seen = new Set<string>();
  const counts = new Map<string, number>();
  let repeated: Call | undefined;
  for (const step of steps) {
    const calls = new Map<string, Call>();
    for (const call of step) {
      const result = results.get(call.id);
      const key = digestOfCall(call) + (result ? digestOfResult(result) : '');
      if (!seen.has(key) && (result?.outcome === 'ok' || result?.exited)) counts.clear();
      seen.add(key);
      calls.set(key, call);
    }
    for (const key of calls.keys()) counts.set(key, (counts.get(key) ?? 0) + 1);
    repeated = [...calls].find(([key]) => (counts.get(key) ?? 0) >= REPEATS)?.[1];
  }
  return repeated;
}

const callsOfReply = memoize(({ blocks }: EventOf<'reply'>) => callsOf(blocks));

const digestOfResult = memoize(({ parts }: EventOf<'result'>) => digestOf(parts));

/** Two calls whose arguments differ only in the order of their keys have the same digest. */
const digestOfCall = memoize(({ name, args }: Call) => digestOf([name, stringify(args)]));
