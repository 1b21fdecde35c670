import { createContext } from 'preact';
import { initialState, type State } from '../../reducer.ts';

export interface ChangesState extends Pick<State, 'receipts' | 'undos' | 'undoState' | 'expired'> {
  /** Nothing can be undone while a turn runs. */
  idle: boolean;
}

/** An undo changes rows far above it, which are otherwise never rendered again. */
export const ChangesContext = createContext<ChangesState>({ ...initialState, idle: true });

export function isKept(
  { expired }: ChangesState,
  { manifest = '' }: { manifest?: string },
): boolean {
  return !expired.includes(manifest);
}

export function undoneRows({ undoState }: ChangesState, call: string): Set<number> {
  return new Set(undoState.undone.flatMap((rows) => (rows.call === call ? rows.indexes : [])));
}
