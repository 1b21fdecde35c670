// Picks what to undo or redo, for a front end in which the user cannot point at a turn.
import { opensTurn, type ChatEvent } from '../../chat/events.ts';
import { undoneRowsOf, undoStateOf } from '../../chat/undo-state.ts';

/**
 * Returns the calls whose changes are left of the last turn that has not been undone. A turn that
 * changed nothing is not passed over, so that undoing a failed turn never reaches the one before it.
 */
export function callsOfLastTurn(events: readonly ChatEvent[]): string[] {
  const state = undoStateOf(events);
  let end = events.length;
  for (let start = end - 1; start >= 0; start--) {
    if (!opensTurn(events[start] as ChatEvent)) continue;
    const receipts = events
      .slice(start, end)
      .filter((event) => event.type === 'receipt')
      .filter(({ undoable }) => undoable > 0);
    const left = receipts.filter(({ call, undoable }) => undoneRowsOf(state, call).size < undoable);
    if (left.length > 0 || receipts.length === 0) return [...new Set(left.map(({ call }) => call))];
    end = start;
  }
  return [];
}

/** Returns the id of the latest undo that still holds, in a list that is empty if there is none. */
export function lastUndo(events: readonly ChatEvent[]): string[] {
  const { reversed } = undoStateOf(events);
  const finished = events.flatMap((event) =>
    event.type === 'undone' && !event.failed ? event.id : [],
  );
  return events
    .flatMap((event) => (event.type === 'undo' && !event.redo ? event.id : []))
    .filter((id) => finished.includes(id) && !reversed.includes(id))
    .slice(-1);
}
