// The one place that decides which rows say "undone". A reversal takes some paths back to an earlier
// moment, so each row on those paths gets the state that it had then, and every later row is undone.
import { TimeSlices } from '../../../base/time-slices.ts';
import { Region } from '../../changes/undo/region.ts';
import type { EventOf } from '../../chat/events.ts';
import { undoneRowsOf, undoStateOf } from '../../chat/undo-state.ts';
import { undoneIn, type Action, type History } from './history.ts';

/** Returns all the undone rows of each call that changes, once `reversed` are taken back and `kept` are not. */
export async function undoneRowsAfter(
  history: History,
  reversed: readonly Action[],
  kept: readonly Action[],
): Promise<EventOf<'undone'>['rows']> {
  const { events, actions } = history;
  const slices = new TimeSlices();
  const restored = new Region<Action>();
  for (const action of reversed) {
    if (slices.over) await slices.pause();
    restored.add(action.row, action);
  }
  const untouched = await Region.of(kept.map(({ row }) => row));
  const undos = spansOfRequestedUndos(history);
  const states = new Map<number, (action: Action) => boolean>();

  function wasUndone(action: Action, before: number): boolean {
    const state = states.get(before) ?? undoneIn(events.slice(0, before));
    states.set(before, state);
    return state(action);
  }

  function willBeUndone(action: Action): boolean {
    const [earliest] = restored.marksOf(action.row).sort((a, b) => a.order - b.order);
    if (earliest) return action.order >= earliest.order || wasUndone(action, earliest.source.at);
    // Rows that cancel out, such as the creation and the deletion of a file, left no step in their undo.
    const undo = undos.find(({ at, end }) => wasUndone(action, at) !== wasUndone(action, end));
    return wasUndone(action, undo && !untouched.overlaps(action.row) ? undo.at : events.length);
  }

  const now = undoStateOf(events);
  const changed = new Map<string, Set<number>>();
  for (const action of actions) {
    if (slices.over) await slices.pause();
    const { event } = action.source;
    if (event.type !== 'receipt' || willBeUndone(action) === wasUndone(action, events.length))
      continue;
    const rows = changed.get(event.call) ?? undoneRowsOf(now, event.call);
    changed.set(event.call, rows);
    if (!rows.delete(action.index)) rows.add(action.index);
  }
  return [...changed].map(([call, rows]) => ({ call, indexes: [...rows] }));
}

/** An undo that was interrupted has no end, and has changed no row's state. */
function spansOfRequestedUndos({ events, request }: History): { at: number; end: number }[] {
  const indexOf = (type: 'undo' | 'undone', id: string): number =>
    events.findIndex((event) => event.type === type && event.id === id);
  return ('undos' in request ? request.undos : [])
    .map((id) => ({ at: indexOf('undo', id), end: indexOf('undone', id) + 1 }))
    .filter(({ end }) => end > 0);
}
