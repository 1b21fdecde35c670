import { callsOf, textResult, type ChatEvent, type Ending } from './events.ts';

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
  return [...missingResults(turn), { type: 'end', ending: end }];
}

function missingResults(turn: readonly ChatEvent[]): ChatEvent[] {
  const mayHaveRun = new Map<string, boolean>();
  for (const event of turn) {
    if (event.type === 'reply')
      callsOf(event.blocks).forEach(({ id }) => mayHaveRun.set(id, false));
    if (event.type === 'manual') mayHaveRun.set(event.call.id, false);
    if (event.type === 'run') mayHaveRun.set(event.call, true);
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
