// The order of all that a chat has done to the disk. A path is only ever taken back to an earlier
// moment, never past one change while a later one stays, so this is also where each row's state
// comes from.
import path from 'node:path';
import { TimeSlices } from '../../../base/time-slices.ts';
import type { FileChange } from '../../../sandbox/journal/version.ts';
import type { ChatEvent, EventOf } from '../../chat/events.ts';
import { undoneRowsOf, undoStateOf } from '../../chat/undo-state.ts';
import {
  isLoss,
  isUndoable,
  manifestOf,
  pathsOf,
  readManifest,
  type Row,
} from '../../changes/manifest.ts';
import { Region } from '../../changes/undo/region.ts';
import { NoLongerKept, type VersionStore } from '../../changes/version-store.ts';

/** A receipt or an undo. */
interface Source {
  event: EventOf<'receipt' | 'undo'>;
  /** Its index in the log. */
  at: number;
  folders: FileChange[];
  hasLoss: boolean;
}

export interface Action {
  source: Source;
  row: Row;
  /** The row's index in its manifest, and its place in the history. */
  index: number;
  order: number;
}

/** What the user has asked to take back: calls or one row of one, or else undos. */
export type Request = { calls: readonly string[]; row?: number } | { undos: readonly string[] };

export class History {
  private constructor(
    private readonly events: readonly ChatEvent[],
    private readonly request: Request,
    private readonly actions: Action[],
  ) {}

  /** Reads the manifests that the request can affect. */
  static async load(
    events: readonly ChatEvent[],
    request: Request,
    store: VersionStore,
  ): Promise<History> {
    const first = events.findIndex((event) => isRequested(event, request));
    const later = first < 0 ? [] : events.slice(first);
    const undone =
      'undos' in request
        ? later.flatMap((event) => (event.type === 'undo' ? event.calls : []))
        : [];
    const [actions, slices] = [[] as Action[], new TimeSlices()];
    for (const [at, event] of first < 0 ? [] : events.entries()) {
      const isNeeded =
        event.type === 'receipt'
          ? at >= first || undone.includes(event.call)
          : event.type === 'undo' && at >= first && 'undos' in request;
      if (!isNeeded || !('manifest' in event) || event.type === 'held' || !event.manifest) continue;
      if (!store.has({ hash: event.manifest })) {
        if (isRequested(event, request)) throw new NoLongerKept();
        continue;
      }
      const { rows, folders } =
        event.type === 'receipt'
          ? await readManifest(store, event.manifest)
          : await manifestOf((await store.readManifest<FileChange[]>(event.manifest)).flat());
      await slices.pause();
      const source = { event, at, folders, hasLoss: rows.some(isLoss) };
      const inOrder = [...rows.entries()].sort(
        ([, a], [, b]) => rankOf(a.changes[0]) - rankOf(b.changes[0]),
      );
      for (const [index, row] of inOrder) {
        if (slices.over) await slices.pause();
        if (isUndoable(row)) actions.push({ source, row, index, order: actions.length });
      }
    }
    return new History(events, request, actions);
  }

  /** Returns the requested actions, and the later ones that have built on them. */
  async toReverse(): Promise<Action[]> {
    const isUndone = this.undoneBefore(this.events.length);
    const [region, slices, found] = [new Region<true>(), new TimeSlices(), [] as Action[]];
    for (const action of this.actions) {
      if (slices.over) await slices.pause();
      // A row that is undone cancels out with its undo. A redo has to go through both.
      if ('calls' in this.request && isUndone(action)) continue;
      if (!this.isRequested(action) && !region.overlaps(action.row)) continue;
      region.add(action.row, true);
      found.push(action);
    }
    return found;
  }

  isRequested({ source, index }: Action): boolean {
    const { request } = this;
    return (
      isRequested(source.event, request) && ('undos' in request || (request.row ?? index) === index)
    );
  }

  /** Returns the undone rows of each call that changes once `reversed` are taken back and `kept` not. */
  async stateAfter(
    reversed: readonly Action[],
    kept: readonly Action[],
  ): Promise<EventOf<'undone'>['rows']> {
    const [region, untouched, slices] = [
      new Region<Action>(),
      new Region<true>(),
      new TimeSlices(),
    ];
    for (const action of reversed) {
      if (slices.over) await slices.pause();
      region.add(action.row, action);
    }
    for (const { row } of kept) untouched.add(row, true);
    const states = new Map<number, (action: Action) => boolean>();
    const undoneAt = (at: number): ((action: Action) => boolean) =>
      states.get(at) ?? (states.set(at, this.undoneBefore(at)), undoneAt(at));
    const undos = this.events.flatMap((event, at) =>
      event.type === 'undo' && isRequested(event, this.request)
        ? { at, end: this.endOf(event) }
        : [],
    );

    const state = undoStateOf(this.events);
    const changed = new Map<string, Set<number>>();
    for (const action of this.actions) {
      if (slices.over) await slices.pause();
      const { event } = action.source;
      if (event.type !== 'receipt') continue;
      const [earliest] = region.marksOf(action.row).sort((a, b) => a.order - b.order);
      // Rows that cancel out, such as the creation and the deletion of a file, leave no step in an undo.
      const undo = undos.find(({ at, end }) => undoneAt(at)(action) !== undoneAt(end)(action));
      const isUndone = earliest
        ? action.order >= earliest.order || undoneAt(earliest.source.at)(action)
        : undo && !untouched.overlaps(action.row)
          ? undoneAt(undo.at)(action)
          : undefined;
      if (isUndone === undefined || isUndone === undoneAt(this.events.length)(action)) continue;
      const rows = changed.get(event.call) ?? undoneRowsOf(state, event.call);
      changed.set(event.call, rows);
      if (isUndone) rows.add(action.index);
      else rows.delete(action.index);
    }
    return [...changed].map(([call, rows]) => ({ call, indexes: [...rows] }));
  }

  /** Returns the index just after an undo's end. An interrupted one has changed no row's state. */
  private endOf({ id }: EventOf<'undo'>): number {
    const at = this.events.findIndex((event) => event.type === 'undone' && event.id === id);
    return at < 0
      ? this.events.findIndex((event) => event.type === 'undo' && event.id === id)
      : at + 1;
  }

  private undoneBefore(at: number): (action: Action) => boolean {
    const state = undoStateOf(this.events.slice(0, at));
    const rows = new Map(state.undone.map(({ call }) => [call, undoneRowsOf(state, call)]));
    return ({ source: { event }, index }) =>
      event.type === 'receipt' && (rows.get(event.call)?.has(index) ?? false);
  }
}

/** Splits off the actions that have one of these files, and all that cannot be reversed without them. */
export function withoutFiles(
  actions: readonly Action[],
  files: ReadonlySet<string>,
): { reversed: Action[]; kept: Action[] } {
  const [region, kept] = [new Region<true>(), new Set<Action>()];
  for (let size = files.size > 0 ? -1 : 0; size < kept.size;) {
    size = kept.size;
    for (const action of actions.filter((each) => !kept.has(each))) {
      const { row } = action;
      if (
        !region.overlaps(row) &&
        !row.changes.some((change) => pathsOf(change).some((file) => files.has(file)))
      )
        continue;
      region.add(row, true);
      kept.add(action);
    }
  }
  return { reversed: actions.filter((action) => !kept.has(action)), kept: [...kept] };
}

/** Returns the actions' changes in the order in which they happened, with the folders that they need. */
export async function changesOf(actions: readonly Action[]): Promise<FileChange[]> {
  const [bySource, slices] = [
    new Map<Source, { changes: FileChange[]; parents: Set<string> }>(),
    new TimeSlices(),
  ];
  for (const { source, row } of actions) {
    if (slices.over) await slices.pause();
    const found = bySource.get(source) ?? { changes: [], parents: new Set() };
    bySource.set(source, found);
    for (const change of row.changes) {
      found.changes.push(change);
      for (const file of pathsOf(change))
        for (let up = path.dirname(file); !found.parents.has(up); up = path.dirname(up))
          found.parents.add(up);
    }
  }
  return [...bySource].flatMap(([{ folders }, { changes, parents }]) =>
    changes
      .concat(folders.filter(({ file }) => parents.has(file)))
      .sort((a, b) => rankOf(a) - rankOf(b)),
  );
}

function rankOf({ phase = 0, moved }: FileChange): number {
  return phase + (moved ? 0.5 : 0);
}

function isRequested(event: ChatEvent, request: Request): boolean {
  return 'calls' in request
    ? event.type === 'receipt' && request.calls.includes(event.call)
    : event.type === 'undo' && request.undos.includes(event.id);
}
