import type { Delta, HostMessage, HostState } from '../../webview/protocol.ts';
import type { Chat } from '../../core/chat/chat.ts';
import { textOf, type ChatEvent, type EventOf, type Part } from '../../core/chat/events.ts';
import type { Change } from '../../core/chat/live.ts';
import { meterAfter, EMPTY_METER } from '../../core/chat/meter.ts';
import { RECENT_MESSAGES, turnBefore } from '../../core/chat/log/checkpoint.ts';
import { undoStateOf } from '../../core/chat/undo-state.ts';
import { localize } from '../../base/l10n/translate.ts';

/**
 * Deltas are sent in batches. Streamed text still looks smooth at 20 updates a second, which leaves
 * the webview time to handle typing.
 */
const BATCH_MS = { text: 50, other: 16 };
/** This many characters of a failed call's result show under its collapsed row. */
const PROBLEM_LENGTH = 400;

/** Sends a chat to the webview: first a snapshot of its last messages, and then numbered deltas. */
export class Feed {
  private pending: Delta[] = [];
  private sequence = 0;
  private meter = EMPTY_METER;
  private shown: { chat: Chat; from: number; messages: number } | undefined;

  constructor(private readonly post: (message: HostMessage) => void) {}

  /** With `earlier`, the snapshot reaches twice as far back as the last one did. */
  snapshot(chat: Chat, others: Partial<HostState>, earlier = false): void {
    const { streamingReply, live, log } = chat;
    const { outline: events } = log;
    // The outline ends as the log does, and holds only some of the events before its recent ones.
    const skipped = log.length - events.length;
    const last = earlier && this.shown?.chat === chat ? this.shown : undefined;
    const messages = last?.messages ?? RECENT_MESSAGES;
    const start = turnBefore(events, last ? last.from - skipped : events.length, messages);
    const from = start + skipped;
    this.shown = { chat, from, messages: last ? 2 * messages : messages };
    // The last `setup` event before the snapshot is included, because it names the tools of the
    // calls that follow.
    const setup = events.findLastIndex(({ type }, index) => type === 'setup' && index < start);
    const logged = log.outlineEntries.flatMap(({ at, event }, index): Delta[] =>
      index >= start || index === setup
        ? [{ type: 'event', index: index + skipped, at, event: withoutBodies(event) }]
        : [],
    );
    this.meter = events.reduce(meterAfter, EMPTY_METER);
    this.pending = [];
    const state = { chat: { id: log.id, from }, meter: this.meter, undoState: undoStateOf(events) };
    this.post({
      type: 'snapshot',
      sequence: ++this.sequence,
      deltas: [
        { type: 'state', state: { ...state, ...others } },
        ...logged,
        ...streamingReply.map((fragment): Delta => ({ type: 'fragment', fragment })),
        { type: 'live', live },
      ],
    });
  }

  follow(change: Change): void {
    if (change.type !== 'event') return this.push(change);
    this.push({ ...change, event: withoutBodies(change.event) });
    if (change.event.type === 'undone' && this.shown)
      this.set({ undoState: undoStateOf(this.shown.chat.log.outline) });
    const before = this.meter;
    this.meter = meterAfter(before, change.event);
    if (this.meter !== before) this.set({ meter: this.meter });
  }

  set(state: Partial<HostState>): void {
    this.push({ type: 'state', state });
  }

  private push(delta: Delta): void {
    const last = this.pending.at(-1);
    if (!last)
      setTimeout(() => this.flush(), BATCH_MS[delta.type === 'fragment' ? 'text' : 'other']);
    const both = last && mergeDeltas(last, delta);
    if (both) this.pending.splice(-1, 1, both);
    else this.pending.push(delta);
  }

  flush(): void {
    const deltas = this.pending.splice(0);
    if (deltas.length > 0) this.post({ type: 'deltas', sequence: ++this.sequence, deltas });
  }
}

/** Merges two consecutive deltas into one, if that is possible. */
function mergeDeltas(first: Delta, second: Delta): Delta | undefined {
  if (first.type === 'live' && second.type === 'live') return second;
  if (first.type !== 'fragment' || second.type !== 'fragment') return undefined;
  const { type, text } = first.fragment;
  return type === second.fragment.type
    ? { type: 'fragment', fragment: { type, text: text + second.fragment.text } }
    : undefined;
}

/** The host translates a part before it cuts it for the webview, because a phrase cannot be cut. */
export function localizePart(part: Part): Part {
  return part.type === 'text' && part.phrase ? { type: 'text', text: localize(part.phrase) } : part;
}

/** A command says what went wrong at the end of its output, and other tools at the start. */
function problemOf({ parts, exited }: EventOf<'result'>): string {
  const lastLines = textOf(parts.slice(0, 1)).slice(-PROBLEM_LENGTH).split('\n').slice(-4);
  return (exited ? lastLines.join('\n') : textOf(parts).slice(0, PROBLEM_LENGTH)).toWellFormed();
}

function withoutBodies(event: ChatEvent): ChatEvent {
  switch (event.type) {
    case 'user':
    case 'queued':
      return {
        ...event,
        attachments: event.attachments?.map((attached) => ({ ...attached, parts: [] })),
      };
    case 'setup':
      return {
        ...event,
        system: '',
        tools: event.tools.map((tool) => ({ ...tool, schema: {} })),
      };
    case 'instructions':
      return {
        ...event,
        content: undefined,
        files: event.files.map(({ name, path }) => ({ name, path })),
      };
    case 'reply':
      return {
        ...event,
        blocks: event.blocks.map((block) =>
          'seal' in block ? { ...block, seal: undefined } : block,
        ),
      };
    case 'result': {
      const failed = event.outcome === 'error' || event.outcome === 'unknown';
      const text = failed ? problemOf({ ...event, parts: event.parts.map(localizePart) }) : '';
      return { ...event, raw: undefined, parts: text ? [{ type: 'text', text }] : [] };
    }
    default:
      return event;
  }
}
