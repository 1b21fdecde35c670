// Keeps a chat within its model's context window. Nothing is lost, because compaction only appends
// events that say what the model no longer sees.
import type { Chat } from '../../chat/chat.ts';
import type { ChatEvent } from '../../chat/events.ts';
import { Failure } from '../../chat/failure.ts';
import { BrokenSeal, Overflow } from '../../models/failures.ts';
import type { Model, Reply, Request, ToolResult } from '../../models/model.ts';
import { BYTES_PER_TOKEN, sizeOf, sizeOfMessages, sizeOfParts } from '../../models/tokens.ts';
import { messageFrom, prepareRequest, viewOf, type Exchange, type Setup } from './messages.ts';
import { askModel } from '../reply.ts';
import { keptSkills } from './skill-messages.ts';
import { summarise } from './summary.ts';
import { phrase, type Words } from '../../../base/l10n/phrase.ts';

// These are fractions of the window. Compaction goes well below the limit, so that the prompt cache
// then stays valid for many steps.
const COMPACT_AT = 0.8;
const TARGET_AFTER_SHORTENING = 0.65;
const TARGET_AFTER_FOLDING = 0.5;
const MIN_SUMMARY_SHARE = 0.2;
/**
 * A request up to this multiple of the window is still sent, because our token estimate may be
 * wrong and the provider decides.
 */
const SEND_LIMIT = 1.25;

/**
 * A result of at most this many tokens is not folded, because it is hardly longer than the note
 * that would replace it.
 */
const MIN_FOLD_TOKENS = 100;

/** A reply that is cut with this much of the window in use was cut by the window, and not by a cap. */
const FULL_AT = 0.95;
/** A cut reply is asked for again only if compaction can reach this share of what filled the window. */
const MIN_FREEABLE_SHARE = 0.1;

/** The user's last message is too large for this model, however much of the chat is compacted. */
export class MessageTooLarge extends Failure {}

/**
 * Makes room in the window and asks for the next reply. If the provider finds the request too
 * large, or the window fills in mid-reply, this makes more room and asks again.
 */
export async function askWithinWindow(
  chat: Chat,
  model: Model,
  setup: Setup,
  signal: AbortSignal,
): Promise<Reply> {
  await setup.addInstructions?.();
  let room = model.window / calibration(chat.events, model.name);
  let refused: { size: number; why: Words } = {
    size: Infinity,
    why: phrase('its window has {window} tokens', { window: model.window.toLocaleString('en') }),
  };
  let sealed = true;
  // A cut reply is asked for again only once, because a model that writes without end fills any
  // window.
  let askedAgain = false;
  for (;;) {
    let request = prepareRequest(chat, setup);
    try {
      // If the last message cannot fit even by itself, fail now, before paying for a summary or
      // folding any result.
      const minimal = {
        ...request,
        messages: request.messages.slice(-1).filter(({ role }) => role === 'user'),
      };
      if (sizeOf(request) > room * SEND_LIMIT && sizeOf(minimal) > room * SEND_LIMIT)
        throw tooLarge(model, minimal, refused.why);
      if (sizeOf(request) > room * COMPACT_AT)
        request = await makeRoom(chat, model, setup, room, signal);
      const size = sizeOf(request);
      if (size >= refused.size || size > room * SEND_LIMIT)
        throw tooLarge(model, request, refused.why);
      refused.size = size;
      const needsRoom = (reply: Reply): boolean =>
        !askedAgain && fillsWindow(reply, request, model) && canFreeRoom(chat, request, reply);
      const reply = await askModel(chat, model, request, signal, needsRoom);
      if (!needsRoom(reply)) return reply;
      chat.notice(
        phrase('The context window filled in mid-reply. Rootbound makes room and asks again.'),
      );
      [askedAgain, room, refused.size] = [true, Math.min(room, size), Infinity];
    } catch (error) {
      // The provider rejected a thinking signature. Drop all signatures and retry once, since every
      // later request would carry the same one.
      if (error instanceof BrokenSeal && sealed) {
        sealed = false;
        chat.append({ type: 'unsealed' });
        refused.size = Infinity;
        continue;
      }
      if (!(error instanceof Overflow)) throw error;
      refused = { ...refused, why: error.words };
      room = Math.min(room, sizeOf(request)) * COMPACT_AT;
      if (room < MIN_FOLD_TOKENS) throw tooLarge(model, request, refused.why);
    }
  }
}

/** Most providers give the same finish reason for a full window as for a cap on the reply's length. */
function fillsWindow(
  { finish, atWindowEnd, usage, blocks }: Reply,
  request: Request,
  model: Model,
): boolean {
  if (finish !== 'length') return false;
  const used = usage ? usage.input + usage.output : sizeOf(request) + sizeOfParts(blocks);
  return atWindowEnd === true || used >= model.window * FULL_AT;
}

/** Compaction cannot shrink the instructions, the tools or the user's last message. */
function canFreeRoom(chat: Chat, request: Request, { blocks, usage }: Reply): boolean {
  const task = chat.events.findLast((event) => event.type === 'user');
  const freeable =
    sizeOfMessages(request.messages) - sizeOfMessages(task ? [messageFrom(task)] : []);
  const filled = sizeOf(request) + (usage?.output ?? sizeOfParts(blocks));
  return freeable >= filled * MIN_FREEABLE_SHARE;
}

/** Returns the ratio of the model's token count to our estimate, as of its last reply. */
export function calibration(events: readonly ChatEvent[], model: string): number {
  let [current, ratio] = ['', 1];
  for (const event of events) {
    if (event.type === 'setup') current = event.model;
    if (event.type === 'reply' && current === model && event.usage && event.estimate)
      ratio = event.usage.input / event.estimate;
  }
  return Math.min(Math.max(ratio, 0.7), 4);
}

/**
 * Shrinks the request in three stages: it folds old results, summarises the earlier conversation,
 * and shortens the latest results.
 */
async function makeRoom(
  chat: Chat,
  model: Model,
  setup: Setup,
  room: number,
  signal: AbortSignal,
): Promise<Request> {
  const excess = (share: number): number => sizeOf(prepareRequest(chat, setup)) - room * share;
  const exchanges = (): Exchange[] => [...viewOf(chat.events, setup.window).exchanges];

  let wanted = excess(TARGET_AFTER_FOLDING);
  const old = resultsIn(exchanges().slice(0, -1)).filter(({ call, parts }) => {
    const size = sizeOfParts(parts);
    if (wanted <= 0 || chat.resultOf(call)?.skill || size <= MIN_FOLD_TOKENS) return false;
    wanted -= size;
    return true;
  });
  if (old.length > 0) chat.append({ type: 'fold', calls: old.map(({ call }) => call), keep: 0 });

  const earlier = exchanges();
  const latest = earlier.pop();
  const messages = earlier.flatMap(({ messages }) => messages);
  // In the middle of a turn, the user's message is repeated in full after the summary, so its size
  // does not count as saved.
  const task = chat.events.findLast((event) => event.type === 'user');
  const kept =
    latest && task && chat.events[latest.at] !== task ? sizeOfMessages([messageFrom(task)]) : 0;
  const skills = sizeOfMessages(keptSkills(chat.events, latest?.at ?? 0, setup.window).messages);
  if (
    latest &&
    excess(TARGET_AFTER_SHORTENING) > 0 &&
    sizeOfMessages(messages) - kept - skills > room * MIN_SUMMARY_SHARE
  ) {
    const text = await summarise(chat, model, messages, room, signal);
    chat.append({ type: 'summary', text, through: latest.at });
    await setup.addInstructions?.();
  }

  const fresh = resultsIn(exchanges().slice(-1)).filter(
    ({ parts }) => sizeOfParts(parts) > MIN_FOLD_TOKENS,
  );
  if (fresh.length > 0 && excess(COMPACT_AT) > 0) {
    const left = sizeOfParts(fresh.flatMap(({ parts }) => parts)) - excess(TARGET_AFTER_SHORTENING);
    const keep = Math.max(0, Math.floor((left / fresh.length) * BYTES_PER_TOKEN));
    chat.append({ type: 'fold', calls: fresh.map(({ call }) => call), keep });
  }
  return prepareRequest(chat, setup);
}

function resultsIn(exchanges: Exchange[]): ToolResult[] {
  return exchanges.flatMap(({ results = [] }) => results);
}

function tooLarge(model: Model, request: Request, why: Words): Failure {
  const setupDominates = sizeOf({ ...request, messages: [] }) > sizeOfMessages(request.messages);
  const larger = phrase('choose a model with a larger window');
  if (setupDominates) {
    return new Failure(
      phrase(
        'The instructions and the {count} tools are too large for {name}: {why}. Use fewer servers, or {advice}.',
        { count: request.tools.length, name: model.name, why, advice: larger },
      ),
      'model',
    );
  }
  return new MessageTooLarge(
    phrase(
      'Your message is too large for {name}: {why}. Send a shorter one in its place, or {advice}.',
      { name: model.name, why, advice: larger },
    ),
    'model',
  );
}
