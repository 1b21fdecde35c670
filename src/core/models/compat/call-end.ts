// A model whose tools are only described in its prompt does not know to stop after a call, and goes
// on to invent the result. A stop sequence would also cut off a second call, or a file's text that
// holds the tag, and on Ollama it replaces the model's own sequences. So the reply is ended here.
import { untilAborted } from '../../../base/abort.ts';
import { callsOf, textOf, type Block } from '../../chat/events.ts';
import type { Fragment } from '../../chat/live.ts';
import type { Reply } from '../model.ts';
import { ReplyBuffer } from '../reply-buffer.ts';
import { callsWrittenIn, opensWithCall, WRAPPING } from './call-syntax.ts';
import { isRepeatIn, isWrapping, recoverCalls, type Conversation } from './written-calls.ts';

/** This many characters are enough to tell the beginning of a further call from other text. */
const LOOKAHEAD = 24;
/** A growing reply is read again only once it is this much longer, so that the time stays linear. */
const GROWTH = 1.05;

/** What ends the line of a call. A small model often closes one brace too many. */
const CLOSING = /^\}*(\s*<\/tool_call>)?[^\S\n]*(\n|$)/;

type Stream = (onFragment: (fragment: Fragment) => void, signal: AbortSignal) => Promise<Reply>;

/** Ends the request as soon as the model writes on after its calls. The reply then has no usage. */
export async function stopAfterCalls(
  stream: Stream,
  request: Conversation,
  onFragment: (fragment: Fragment) => void,
  signal: AbortSignal,
): Promise<Reply> {
  const stop = new AbortController();
  const buffer = new ReplyBuffer(onFragment);
  let [length, lengthRead] = [0, 0];
  const watch = ({ type, text }: Fragment): void => {
    if (stop.signal.aborted) return;
    buffer.append(type, text);
    if (type !== 'text' || (length += text.length) < lengthRead * GROWTH) return;
    lengthRead = length;
    const { rest = '' } = splitAfterCalls(textOf(buffer.blocks()), request) ?? {};
    if (rest.replace(WRAPPING, '').length >= LOOKAHEAD && !opensWithCall(rest)) stop.abort();
  };
  try {
    return await untilAborted(stream(watch, AbortSignal.any([signal, stop.signal])), stop.signal);
  } catch (error) {
    if (!stop.signal.aborted || signal.aborted) throw error;
    return { blocks: buffer.blocks(), finish: 'complete', endedEarly: true };
  }
}

/** Leaves out what a model has written after the calls that it meant to make. */
export function upToCalls(blocks: Block[], request: Conversation): Block[] {
  const split = splitAfterCalls(textOf(blocks), request);
  if (!split) return blocks;
  return [...blocks.filter(({ type }) => type !== 'text'), { type: 'text', text: split.head }];
}

/**
 * Splits a text after its first run of calls, if those would run by themselves and end their line.
 * A call in a code block is more often shown than made, and a repeated one is only recounted.
 */
function splitAfterCalls(
  text: string,
  request: Conversation,
): { head: string; rest: string } | undefined {
  const written = callsWrittenIn(text);
  const last = written.find(({ end }, at) => {
    const next = written[at + 1];
    return !next || !isWrapping(text.slice(end, next.start));
  });
  const closing = last && CLOSING.exec(text.slice(last.end));
  if (!closing) return undefined;
  const head = text.slice(0, last.end);
  const calls = callsOf(recoverCalls([{ type: 'text', text: head }], request, true));
  const isMeant =
    !head.trimStart().startsWith('```') &&
    calls.every(({ fault }) => !fault) &&
    calls.some((call) => !isRepeatIn(request.messages, call));
  return isMeant ? { head, rest: text.slice(last.end + closing[0].length) } : undefined;
}
