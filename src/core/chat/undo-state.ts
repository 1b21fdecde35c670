// Derives from the log what is undone at the moment.
import type { ChatEvent, EventOf } from './events.ts';

export interface UndoState {
  /** The undone rows of each call's receipt. */
  undone: { call: string; indexes: number[] }[];
  /** The ids of the undos, and of the redos, that a later one has reversed. */
  reversed: string[];
}

export function undoStateOf(events: readonly ChatEvent[]): UndoState {
  const finished = new Map<string, EventOf<'undone'>>();
  const reversed = new Set<string>();
  const undone: UndoState['undone'] = [];
  const settled = new Set<string>();
  for (const event of events.toReversed()) {
    if (event.type === 'undone') finished.set(event.id, event);
    const end = event.type === 'undo' && finished.get(event.id);
    if (!end) continue;
    const holds = !reversed.has(event.id);
    if (holds || end.complete) undone.push(...end.rows.filter(({ call }) => !settled.has(call)));
    if (end.complete) for (const { call } of end.rows) settled.add(call);
    // A redo that left some files can be tried again, so its undo does not count as reversed yet.
    if (holds && end.left.length === 0) for (const id of event.of) reversed.add(id);
  }
  return { undone, reversed: [...reversed] };
}

export function undoneRowsOf({ undone }: UndoState, call: string): Set<number> {
  return new Set(undone.flatMap((rows) => (rows.call === call ? rows.indexes : [])));
}
