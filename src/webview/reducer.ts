import type { Call, Ending, Entry, EventOf, OfferedTool, Receipt } from '../core/chat/events.ts';
import type { Fragment, Live } from '../core/chat/live.ts';
import type { Meter } from '../core/chat/meter.ts';
import type { Delta, BackgroundChat, ModelOption, Status, Suggestion, Update } from './protocol.ts';
import type { UndoState } from '../core/chat/undo-state.ts';

/** All that is known about one call. */
export interface CallView {
  call: Call;
  /** Absent when the model named a tool that it was not offered. */
  offer: OfferedTool | undefined;
  decision?: EventOf<'decision'>;
  /** Absent when the model made the call. */
  by?: 'user' | 'app';
  ran: boolean;
  requests: EventOf<'request'>[];
  receipt?: Receipt;
  /** The indexes of the result's needs that the user has granted. */
  granted?: number[];
  result?: EventOf<'result'>;
}

export type Logged = Entry & { index: number };

/** A row of the transcript. Its key is the same in every snapshot. */
export type Item = { key: string } & (
  | { type: 'text' | 'thinking'; text: string }
  | { type: 'trace'; trace: CallView }
  | { type: 'request'; request: EventOf<'request'> }
  | (EventOf<'user'> & { index: number })
  /** `message` is the index in the log of the user's message that the turn answers. */
  | { type: 'end'; ending: Ending; turn: Logged[]; message: number | undefined }
  | (EventOf<'undo'> & { end?: EventOf<'undone'> })
  | (EventOf<'held'> & { receipt?: Receipt; discarded?: boolean })
  /** A receipt is an item of its own when it belongs to no call. */
  | EventOf<'receipt' | 'notice' | 'fold' | 'summary' | 'forked'>
);

export interface State {
  /** The sequence number of the last update applied. Absent while a snapshot is needed. */
  sequence: number | undefined;
  chat: { id: string; from: number };
  items: Item[];
  /** The events of the turn that has not ended. */
  turn: Logged[];
  draft: Fragment[];
  /** The index in the log of the last message or reply, which the streaming reply follows. */
  anchor: number;
  offers: OfferedTool[];
  /** These are kept apart from the calls' rows, since the end of a turn shows them too. */
  receipts: Receipt[];
  undos: EventOf<'undo'>[];
  undoState: UndoState;
  expired: string[];
  meter: Meter | undefined;
  elsewhere: BackgroundChat[];
  /** Absent until the host has looked for models. */
  offerings: ModelOption[] | undefined;
  suggested: { typed: string; suggestions: Suggestion[] };
  live: Live;
  status: Status;
}

export const initialState: State = {
  sequence: undefined,
  chat: { id: '', from: 0 },
  items: [],
  turn: [],
  draft: [],
  anchor: -1,
  offers: [],
  receipts: [],
  undos: [],
  undoState: { undone: [], reversed: [] },
  expired: [],
  meter: undefined,
  elsewhere: [],
  offerings: undefined,
  suggested: { typed: '', suggestions: [] },
  live: { activity: { type: 'idle' }, questions: [], progress: [], queue: [] },
  status: { model: '', readOnly: false, servers: [], problems: [], attached: [] },
};

/**
 * Returns a new state and does not change the old one. Items that an update does not touch stay the
 * same objects, and so are not rendered again.
 */
export function reduce(state: State, { type, sequence, deltas }: Update): State {
  if (type === 'deltas' && state.sequence !== sequence - 1)
    return { ...state, sequence: undefined };
  const next = { ...(type === 'snapshot' ? initialState : state), sequence };
  // The arrays are copied once for the whole update, so that `apply` can change them in place.
  if (deltas.some((delta) => delta.type === 'event'))
    [next.items, next.turn] = [[...next.items], [...next.turn]];
  for (const delta of deltas) apply(next, delta);
  return next;
}

/** A streaming block has the key that it will have once logged, so its folds and selection stay. */
export function rowsOf(blocks: readonly Fragment[], anchor: number): Item[] {
  return blocks
    .filter(({ text }) => text.trim())
    .map(({ type, text }, count) => ({ type, text, key: `${anchor}.${count}` }));
}

function apply(state: State, delta: Delta): void {
  switch (delta.type) {
    case 'event':
      return record(state, delta);
    case 'chat':
      state.chat = delta;
      return;
    case 'meter':
      state.meter = delta.meter;
      return;
    case 'undoState':
      state.undoState = delta.undoState;
      return;
    case 'expired':
      state.expired = delta.manifests;
      return;
    case 'elsewhere':
      state.elsewhere = delta.chats;
      return;
    case 'live':
      state.live = delta.live;
      return;
    case 'status':
      state.status = delta.status;
      return;
    case 'offerings':
      state.offerings = delta.offerings;
      return;
    case 'suggestions':
      state.suggested = delta;
      return;
    case 'fragment': {
      const { type, text } = delta.fragment;
      const last = state.draft.at(-1);
      state.draft =
        last?.type === type
          ? state.draft.with(-1, { type, text: last.text + text })
          : [...state.draft, { type, text }];
    }
  }
}

function record(state: State, logged: Logged): void {
  const { items } = state;
  const { event, index } = logged;
  const key = String(index);
  const callItemOf = (call: Call, tool: OfferedTool | undefined, by?: CallView['by']): Item => ({
    key: `call ${call.id}`,
    type: 'trace',
    trace: { call, offer: tool, by, ran: false, requests: [] },
  });
  if (event.type === 'user' || event.type === 'resume' || event.type === 'manual')
    [state.turn, state.anchor] = [[], index];
  state.turn.push(logged);

  switch (event.type) {
    case 'user':
      return void items.push({ ...event, key, index });
    case 'notice':
    case 'fold':
    case 'summary':
    case 'forked':
    case 'held':
      return void items.push({ ...event, key });
    case 'resume':
    case 'spent':
    case 'unsealed':
    case 'step':
    case 'title':
    case 'queued':
    case 'unqueued':
      return;
    case 'setup':
      state.offers = event.tools;
      return;
    case 'reply': {
      const textRows = rowsOf(
        event.blocks.filter((block) => block.type !== 'call'),
        state.anchor,
      );
      for (const block of event.blocks) {
        if (block.type === 'call')
          items.push(
            callItemOf(
              block,
              state.offers.find(({ name }) => name === block.name),
            ),
          );
        else if (block.text.trim()) items.push(...textRows.splice(0, 1));
      }
      [state.draft, state.anchor] = [[], index];
      return;
    }
    case 'manual':
      return void items.push(callItemOf(event.call, event.offer, 'user'));
    case 'app':
      return void items.push(callItemOf(event.call, event.offer, event.parent ? undefined : 'app'));
    case 'decision':
      return updateCall(items, event.call, () => ({ decision: event }));
    case 'run':
      return updateCall(items, event.call, () => ({ ran: true }));
    case 'result':
      return updateCall(items, event.call, () => ({ result: event }));
    case 'granted':
      return updateCall(items, event.call, ({ granted = [] }) => ({
        granted: [...granted, event.index],
      }));
    case 'receipt':
      state.receipts = [...state.receipts, event];
      if (event.server !== undefined) return void items.push({ ...event, key });
      return event.accepted
        ? updateHeld(items, event.call, { receipt: event })
        : updateCall(items, event.call, () => ({ receipt: event }));
    case 'discarded':
      return updateHeld(items, event.id, { discarded: true });
    case 'undo':
      state.undos = [...state.undos, event];
      return void items.push({ ...event, key });
    case 'undone': {
      const at = items.findLastIndex((item) => item.type === 'undo' && item.id === event.id);
      const item = items[at];
      if (item?.type === 'undo') items[at] = { ...item, end: event };
      return;
    }
    case 'request':
      if (event.call)
        updateCall(items, event.call, ({ requests }) => ({ requests: [...requests, event] }));
      else items.push({ key, type: 'request', request: event });
      return;
    case 'end': {
      const message = items.findLast((item) => item.type === 'user')?.index;
      if (state.turn[0]?.event.type !== 'manual')
        items.push({ ...event, key, turn: state.turn, message });
      [state.draft, state.turn] = [[], []];
    }
  }
}

function updateHeld(
  items: Item[],
  id: string,
  change: { receipt: Receipt } | { discarded: true },
): void {
  const index = items.findLastIndex((item) => item.type === 'held' && item.id === id);
  const item = items[index];
  if (item?.type === 'held') items[index] = { ...item, ...change };
}

function updateCall(
  items: Item[],
  call: string,
  change: (view: CallView) => Partial<CallView>,
): void {
  const index = items.findLastIndex((item) => item.type === 'trace' && item.trace.call.id === call);
  const item = items[index];
  if (item?.type === 'trace')
    items[index] = { ...item, trace: { ...item.trace, ...change(item.trace) } };
}
