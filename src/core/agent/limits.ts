import { isDeepStrictEqual } from 'node:util';
import { stringify } from 'safe-stable-stringify';
import { digestOf } from '../../base/digest.ts';
import { memoize } from '../../base/memoize.ts';
import {
  callsOf,
  type Block,
  type Call,
  type ChatEvent,
  type Ending,
  type EventOf,
  type Usage,
} from '../chat/events.ts';

export interface Limits {
  /** The most model requests in one turn, including those of servers and of child agents. */
  maxSteps: number;
  /** The most input and output tokens in one turn. */
  maxTokens: number;
  /** The most that one chat may cost, in US dollars. */
  maxCost: number;
}

const REPEATS = 3;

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
  if (total(turn, ({ input, output }) => input + output) + unreported >= limits.maxTokens)
    return { reason: 'tokens', limit: limits.maxTokens };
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

/** Finds a call of the last step that has had the same result in three steps. */
function repeatedIn(turn: ChatEvent[]): Call | undefined {
  const steps = turn.filter((event) => event.type === 'reply');
  const partsOf = ({ id }: Call): unknown =>
    turn.findLast(
      (event): event is EventOf<'result'> => event.type === 'result' && event.call === id,
    )?.parts;
  const same = (a: Call, b: Block): boolean =>
    b.type === 'call' &&
    digestOfCall(a) === digestOfCall(b) &&
    isDeepStrictEqual(partsOf(a), partsOf(b));

  return callsOf(steps.at(-1)?.blocks ?? []).find(
    (call) =>
      steps.filter(({ blocks }) => blocks.some((other) => same(call, other))).length >= REPEATS,
  );
}

/** Two calls whose arguments differ only in the order of their keys have the same digest. */
const digestOfCall = memoize(({ name, args }: Call) => digestOf([name, stringify(args)]));
