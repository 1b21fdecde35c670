import { callsIn, textResult, type ChatEvent, type Ending } from './events.ts';

/**
 * The events that close the open turn, if there is one. After a crash, a reload or a full disk,
 * they include a result for every call that has none.
 */
export function closingEvents(events: readonly ChatEvent[], ending: Ending): ChatEvent[] {
  const start = events.findLastIndex((event) => event.type === 'end') + 1;
  const turn = events.slice(start);
  const opening = turn.find(({ type }) => ['user', 'resume', 'manual'].includes(type));
  if (!opening) return [];
  // A call by hand says in its result how it went, and there is nothing to continue.
  const end = opening.type === 'manual' ? ({ reason: 'answered' } as const) : ending;
  return [...missingResults(turn, ({ type }) => type !== 'app'), { type: 'end', ending: end }];
}

/** For a chat that has just been opened. An app's call can outlast a turn, but not its window. */
export function unansweredAppCalls(events: readonly ChatEvent[]): ChatEvent[] {
  return missingResults(events, ({ type }) => type === 'app');
}

function missingResults(
  events: readonly ChatEvent[],
  counts: (event: ChatEvent) => boolean,
): ChatEvent[] {
  const mayHaveRun = new Map<string, boolean>();
  for (const event of events) {
    if (counts(event)) for (const { id } of callsIn(event)) mayHaveRun.set(id, false);
    if (event.type === 'run' && mayHaveRun.has(event.call)) mayHaveRun.set(event.call, true);
    if (event.type === 'result') mayHaveRun.delete(event.call);
  }
  return [...mayHaveRun].map(([call, ran]) => ({
    type: 'result',
    call,
    ...(ran
      ? textResult('unknown', 'The turn was interrupted while this ran. The outcome is unknown.')
      : textResult('stopped', 'The turn was interrupted before this ran.')),
  }));
}
