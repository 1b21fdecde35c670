import type { Call, ChatEvent, Ending, EventOf, Offer, Usage } from '../extension/chat/events.ts';
import type { Fragment, Live } from '../extension/chat/live.ts';
import { NO_USAGE, withUsageOf } from './usage.ts';
import type { Delta, HostMessage, Offering, Status, Suggestion } from './protocol.ts';

/** All that is known about one call. */
export interface Trace {
  call: Call;
  /** Absent when the model named a tool that it was not offered. */
  offer: Offer | undefined;
  decision?: EventOf<'decision'>;
  manual?: true;
  ran: boolean;
  requests: EventOf<'request'>[];
  result?: EventOf<'result'>;
}

export type Item =
  | { type: 'text' | 'thinking'; text: string }
  | { type: 'trace'; trace: Trace }
  | { type: 'request'; request: EventOf<'request'> }
  | { type: 'end'; ending: Ending }
  | EventOf<'user' | 'notice' | 'fold' | 'summary'>;

export interface State {
  /** Of the last message applied. Absent while a snapshot is needed. */
  sequence: number | undefined;
  items: Item[];
  draft: Fragment[];
  offers: Offer[];
  usage: Usage;
  /** The tokens in the model's window after its last reply, and the window's size. */
  context: { used: number; window: number | undefined };
  /** Absent until the host has looked for models. */
  offerings: Offering[] | undefined;
  suggested: { typed: string; suggestions: Suggestion[] };
  live: Live;
  status: Status;
}

export const initialState: State = {
  sequence: undefined,
  items: [],
  draft: [],
  offers: [],
  usage: NO_USAGE,
  context: { used: 0, window: undefined },
  offerings: undefined,
  suggested: { typed: '', suggestions: [] },
  live: { activity: { type: 'idle' }, questions: [], progress: [] },
  status: { model: '', readOnly: false, servers: [], problems: [], attached: [] },
};

/** Pure. Items that a message does not touch keep their identity, and so are not drawn again. */
export function reduce(state: State, { type, sequence, deltas }: HostMessage): State {
  if (type === 'deltas' && state.sequence !== sequence - 1)
    return { ...state, sequence: undefined };
  const next = { ...(type === 'snapshot' ? initialState : state), sequence };
  // One copy for the whole message, which the steps below may then change in place.
  if (deltas.some((delta) => delta.type === 'event')) next.items = [...next.items];
  for (const delta of deltas) apply(next, delta);
  return next;
}

function apply(state: State, delta: Delta): void {
  switch (delta.type) {
    case 'event':
      return record(state, delta.event);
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

function record(state: State, event: ChatEvent): void {
  const { items } = state;
  state.usage = withUsageOf(event, state.usage);
  switch (event.type) {
    case 'user':
    case 'notice':
    case 'fold':
    case 'summary':
      items.push(event);
      return;
    case 'resume':
    case 'spent':
      return;
    case 'setup':
      state.offers = event.tools;
      state.context = { ...state.context, window: event.window };
      return;
    case 'reply':
      state.draft = [];
      state.context = {
        ...state.context,
        used: event.usage
          ? event.usage.input + event.usage.output
          : (event.estimate ?? state.context.used),
      };
      for (const block of event.blocks) {
        if (block.type === 'call') {
          const offer = state.offers.find(({ name }) => name === block.name);
          items.push({ type: 'trace', trace: { call: block, offer, ran: false, requests: [] } });
        } else if (block.text.trim()) items.push(block);
      }
      return;
    case 'manual':
      items.push({
        type: 'trace',
        trace: { call: event.call, offer: event.offer, manual: true, ran: false, requests: [] },
      });
      return;
    case 'decision':
      return amend(items, event.call, () => ({ decision: event }));
    case 'run':
      return amend(items, event.call, () => ({ ran: true }));
    case 'result':
      return amend(items, event.call, () => ({ result: event }));
    case 'request':
      if (event.call)
        amend(items, event.call, ({ requests }) => ({ requests: [...requests, event] }));
      else items.push({ type: 'request', request: event });
      return;
    case 'end':
      state.draft = [];
      if (event.ending.reason !== 'answered') items.push(event);
  }
}

function amend(items: Item[], call: string, change: (trace: Trace) => Partial<Trace>): void {
  const index = items.findLastIndex((item) => item.type === 'trace' && item.trace.call.id === call);
  const item = items[index];
  if (item?.type === 'trace')
    items[index] = { type: 'trace', trace: { ...item.trace, ...change(item.trace) } };
}
