// Derives the model's view of a chat from the log. Prompt caches and thinking signatures need the
// view to grow only at its end, which it does except at an event for which `rewrites` is true.
import { isSameJson } from '../../../base/json.ts';
import type { Chat } from '../../chat/chat.ts';
import { callsOf, textOf } from '../../chat/events.ts';
import type {
  Block,
  Call,
  ChatEvent,
  EventOf,
  OfferedTool,
  Part,
  UserMessage,
} from '../../chat/events.ts';
import { userMessage, type Message, type Request, type ToolResult } from '../../models/model.ts';
import { excerptOf, RESULT_TOOLS, bytesPerResult } from '../../tools/results.ts';
import { describeContext } from '../../models/message-context.ts';
import { changeNoteOf } from './change-notes.ts';
import { withInstructions } from './instructions/placement.ts';
import { invokedSkill, keptSkills } from './skill-messages.ts';
import { inEnglish, joinWords, type Words } from '../../../base/l10n/phrase.ts';

export interface Setup {
  model: string;
  window: number;
  system: string;
  /**
   * This is called again after a summary, because a summary unloads the tools that earlier searches
   * found.
   */
  tools(): OfferedTool[];
  /** This is called again after a summary too, which may have removed instructions that still apply. */
  addInstructions?: () => Promise<void>;
}

/** A user's message, or a reply with its results. `at` is the index of its event in the log. */
export interface Exchange {
  at: number;
  messages: Message[];
  /** The results without the instructions that `messages` adds to them, which are never folded. */
  results?: ToolResult[];
  /** These identify those instructions. */
  digests?: string[];
}

interface Stored {
  event: EventOf<'result'>;
  /** The result's number, counted from 1, which the model passes to `read_result`. */
  number: number;
  keep: number;
}

interface View {
  window: number;
  exchanges: Exchange[];
  /** Whether any result is shown only as an excerpt. */
  partial: boolean;
  stored: Map<string, Stored>;
  /** The last message that was refused as too large. */
  refused?: Exchange;
  /** What the model will be told of undos and late receipts, when its next turn begins. */
  notes: Words[];
  /** The log index of the first event whose note no summary covers. */
  notesFrom: number;
  /** The number of events that the view has processed. */
  read: number;
  /** The log indexes of the first event that the view shows, and of the last that rewrote it. */
  from: number;
  rewritten: number;
}

/**
 * Views are cached by a chat's list of events, so that a step processes only the new events and
 * earlier messages stay the same objects.
 */
const views = new WeakMap<readonly ChatEvent[], View>();

/** Builds the next request, and first logs a `setup` event if the setup has changed. */
export function prepareRequest(chat: Chat, { model, window, system, ...setup }: Setup): Request {
  const last = chat.events.findLast((event) => event.type === 'setup');
  const isPaging = ({ name }: OfferedTool): boolean => RESULT_TOOLS.some((tool) => tool === name);
  // Every tool distracts a small model, so the paging tools are offered only once a result has been
  // shortened.
  const paging = last?.tools.some(isPaging) || viewOf(chat.events, window).partial;
  const tools = setup.tools().filter((tool) => paging || !isPaging(tool));
  const event = { type: 'setup', model, window, system, tools } as const;
  const { grown, ...before } = last ?? { tools: [] };

  if (!isSameJson(before, event)) {
    const justCalled = callsOf(
      chat.events.findLast((event) => event.type === 'reply')?.blocks ?? [],
    );
    const earlier = tools.filter(({ foundBy }) => !justCalled.some(({ id }) => id === foundBy));
    chat.append(
      isSameJson(before, { ...event, tools: earlier }) ? { ...event, grown: true } : event,
    );
  }
  const messages: Message[] = [];
  for (const exchange of viewOf(chat.events, window).exchanges) messages.push(...exchange.messages);
  return { system, tools, messages };
}

/**
 * Returns the model's view of a chat. Call it only between steps, when every call has its result.
 */
export function viewOf(
  events: readonly ChatEvent[],
  window: number,
): { exchanges: readonly Exchange[]; partial: boolean; refused?: Exchange } {
  let view = views.get(events);
  if (view?.window !== window || events.slice(view.read).some(rewrites)) {
    const summary = events.findLast((event) => event.type === 'summary');
    const skills = keptSkills(events, summary?.through ?? 0, window);
    view = {
      window,
      exchanges: summary ? [openingOf(summary, events, skills.messages)] : [],
      partial: skills.partial,
      stored: new Map(),
      notes: [],
      notesFrom: summary ? firstUntold(summary, events) : 0,
      read: 0,
      from: summary?.through ?? 0,
      rewritten: events.findLastIndex(rewrites),
    };
    views.set(events, view);
  }
  const fresh = events.slice(view.read);
  for (const event of fresh) store(view.stored, event);
  for (const event of fresh) {
    addToView(view, event, events);
    const note = view.read >= view.notesFrom && changeNoteOf(event, events);
    if (note) view.notes.push(note);
    view.read++;
  }
  return view;
}

/** A summary between two turns leaves out the notes that were waiting for the next, such as of an undo. */
function firstUntold(
  { through, requested }: EventOf<'summary'>,
  events: readonly ChatEvent[],
): number {
  return requested
    ? events.findLastIndex(({ type }, at) => at < through && (type === 'user' || type === 'resume'))
    : through;
}

function rewrites(event: ChatEvent): boolean {
  return event.type === 'setup'
    ? !event.grown
    : ['fold', 'summary', 'unsealed'].includes(event.type);
}

function addToView(view: View, event: ChatEvent, events: readonly ChatEvent[]): void {
  const { exchanges, from, rewritten, read: at } = view;
  if (at < from) return;
  const latest = exchanges.at(-1);
  const isUnanswered = latest?.messages.at(-1)?.role === 'user' && latest.at >= from;
  const wasRefused = event.type === 'end' && 'refused' in event.ending && event.ending.refused;
  if (wasRefused && isUnanswered) view.refused = latest;
  // A message that was refused as too large stays in the view for Retry, but a new message
  // replaces it.
  if (event.type === 'user' && latest && latest === view.refused) exchanges.pop();
  if ((event.type === 'user' || event.type === 'resume') && view.notes.length > 0)
    exchanges.push({
      at: at - 1,
      messages: [userMessage(inEnglish(joinWords(view.notes.splice(0), '\n')))],
    });
  if (event.type === 'user') exchanges.push({ at, messages: [messageFrom(event)] });
  if (event.type === 'instructions' && latest)
    Object.assign(latest, withInstructions(latest, event));
  if (event.type === 'app' && event.invoked) {
    const { messages, partial } = invokedSkill(events, event.call.id, view.window);
    // The skill goes before the message that names it, as an attachment does.
    latest?.messages.unshift(...messages);
    view.partial ||= partial;
  }
  if (event.type === 'resume' && event.plan)
    exchanges.push({ at, messages: [userMessage('Read-only mode is off. Carry out the plan.')] });
  // Current models refuse a request that ends with an assistant message.
  const last = exchanges.at(-1)?.messages;
  if (event.type === 'resume' && last?.at(-1)?.role === 'assistant')
    last.push(userMessage('Continue.'));
  // Leaving a failed reply out is what makes Retry send the same request again.
  if (event.type !== 'reply' || event.finish === 'failed' || event.finish === 'refusal') return;

  const blocks =
    at > rewritten && event.finish === 'complete' ? event.blocks : withoutSeals(event.blocks);
  const message = { role: 'assistant', blocks } as const;
  const calls = callsOf(blocks);
  if (calls.length > 0) {
    const results = toolResultsFor(view, calls);
    exchanges.push({ at, messages: [message, { role: 'results', results }], results });
  } else if (textOf(blocks).trim()) exchanges.push({ at, messages: [message] });
}

function toolResultsFor(view: View, calls: Call[]): ToolResult[] {
  const texts = calls.map(({ id }) => textOf(view.stored.get(id)?.event.parts ?? []));
  const sizes = texts.map((text) => Buffer.byteLength(text));
  const share = bytesPerResult(sizes, view.window);
  return calls.map(({ id, name }, index) => {
    const { event, number = 0, keep = Infinity } = view.stored.get(id) ?? {};
    const [text = '', size = 0, limit] = [texts[index], sizes[index], Math.min(share, keep)];
    view.partial ||= size > limit;
    const shown = size > limit ? excerptOf(text, limit, number) : text;
    const images = event?.parts.filter(({ type }) => type === 'image') ?? [];
    return {
      call: id,
      name,
      parts: partsOf(shown, images, keep > 0),
      isError: event?.outcome !== 'ok',
      isCorrectable: event?.outcome === 'error' && !event.exited,
    };
  });
}

/** Builds a user message. Attachments go before the question, where models use them best. */
export function messageFrom({ text, attachments = [], context = {} }: UserMessage): Message {
  const attached = attachments.flatMap(({ kind, label, parts }): Part[] => {
    const images = parts.filter(({ type }) => type === 'image');
    const body = textOf(parts);
    const tag = `attached ${kind}=${JSON.stringify(label)}`;
    const framed = kind === 'image' ? `<${tag} />` : `<${tag}>\n${body}\n</attached>`;
    return [{ type: 'text', text: kind === 'prompt' ? body : framed }, ...images];
  });
  const parts = [...attached, { type: 'text', text } as const].filter(
    (part) => part.type === 'image' || part.text.trim(),
  );
  // The context goes with its message, so that a new day or another file changes nothing that has
  // been sent.
  const facts = describeContext(context);
  return facts
    ? { role: 'user', parts: [{ type: 'text', text: `[Context: ${facts}]` }, ...parts], context }
    : { role: 'user', parts };
}

function store(stored: View['stored'], event: ChatEvent): void {
  if (event.type === 'result')
    stored.set(event.call, { event, number: stored.size + 1, keep: Infinity });
  if (event.type !== 'fold') return;
  for (const result of event.calls.flatMap((call) => stored.get(call) ?? []))
    result.keep = event.keep;
}

/**
 * Returns the exchange that stands for the summarised events. If the summary ends in the middle of
 * a turn, the user's message of that turn follows it in full.
 */
function openingOf(
  { text, through, requested }: EventOf<'summary'>,
  events: readonly ChatEvent[],
  skills: Message[],
): Exchange {
  const at = events.findLastIndex((event, index) => index <= through && event.type === 'user');
  const task = events[at];
  const summary = userMessage(`[A summary of the conversation so far]\n${text}`);
  return {
    at: 0,
    messages:
      !requested && at < through && task?.type === 'user'
        ? [summary, ...skills, messageFrom(task)]
        : [summary, ...skills],
  };
}

function partsOf(text: string, images: Part[], withImages: boolean): Part[] {
  const parts: Part[] = text.trim() ? [{ type: 'text', text }] : [];
  if (images.length > 0)
    parts.push(
      ...(withImages ? images : [{ type: 'text', text: '[Images are left out.]' } as const]),
    );
  return parts.length > 0 ? parts : [{ type: 'text', text: '[No output.]' }];
}

/**
 * Removes thinking blocks and the seals of calls. A seal is bound to everything before it, so it is
 * invalid once any of that has changed.
 */
export function withoutSeals(blocks: readonly Block[]): Block[] {
  return blocks.flatMap((block): Block[] => {
    if (block.type === 'thinking') return [];
    return [block.type === 'call' ? { ...block, seal: undefined } : block];
  });
}
