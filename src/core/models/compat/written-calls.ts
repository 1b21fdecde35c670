// Small models, and runtimes with no tool-call parser for a model, give tool calls as text. This
// decides whether such text is meant as a call, is only shown, or leaves a doubt.
import { isDeepStrictEqual } from 'node:util';
import { callsOf, textOf, type Block, type Call } from '../../chat/events.ts';
import { brokenCall, partsIn, type Request } from '../model.ts';
import { callsWrittenIn, WRAPPING, type WrittenCall } from './call-syntax.ts';
import { keywordCallsIn } from './keyword-calls.ts';
import { phrase } from '../../../base/l10n/phrase.ts';

const DOUBT = phrase(
  'You wrote this call as text. To make it, send it again as a tool call, with no other text. If it was only an example, finish your answer without it.',
);

/** Words with which a model shows a call instead of making it. */
const SHOWING =
  /\b(examples?|e\.g|for instance|such as|like (this|so)|looks? like|syntax|format|contains?|says)\b|例|たとえば|のよう[にな]|形式|書式/i;
/** Words with which a model suggests a call. */
const SUGGESTING = /\b(would|could|you (can|may|might))\b/i;
/** Of those words, only these leave a doubt before a call's token. */
const PROPOSING = /\b((I|we|you|this|it) (would|could)|you (can|may|might))\b/i;
/** The tokens that models write only to make a call. */
const CALL_TOKEN =
  /<(minimax:|｜DSML｜)?(tool_call|function[=_])|<｜tool|\[TOOL_|<\|\w+\|>|(assistant ?)?(commentary )?to=functions/;
const OPENS_AS_CALL = /^<tool_call>\s*[[{<]|^<function=/;
const OPENS_AS_BARE_CALL = /^\{\s*"name":\s*"[\w.-]+",\s*"arguments":/;
const CLOSES_CALL = /^[\s\]]*<\/tool_call>/;

/**
 * Turns the calls in a reply's text into blocks. A model that `isPrompted` has no other way to call,
 * so it needs no tags, and a tool that was not offered counts too, for the gate to tell it its mistake.
 */
export function recoverCalls(
  blocks: Block[],
  { tools, messages }: Pick<Request, 'tools' | 'messages'>,
  isPrompted: boolean,
): Block[] {
  if (callsOf(blocks).length > 0) return blocks;
  const text = textOf(blocks).trim();
  const thinking = blocks.filter(({ type }) => type !== 'text');
  const marked = callsWrittenIn(text);
  const written = marked.length > 0 ? marked : keywordCallsIn(text, tools);
  const calls = written.map(({ call }) => call);
  const [before = '', ...gaps] = gapsAround(written, text);
  const offered = calls.filter(({ name }) => tools.some((tool) => tool.name === name));
  const wasAsked = lastCallsIn(messages).some(isDoubtful);
  const prose =
    proseBeforeToken(text, before.length) ??
    (isPrompted && offered.length > 0 ? proseBeforeLine(before) : undefined);

  const endsWithCalls = written.length > 0 && gaps.every(isWrapping);
  if (endsWithCalls) {
    const isBare = isWrapping(before) && (isPrompted || offered.length === calls.length);
    const isMeant = isBare || (prose !== undefined && !isShown(prose) && !PROPOSING.test(prose));
    const said: Block[] = prose && !isBare ? [{ type: 'text', text: prose }] : [];
    if (isMeant && (wasAsked || !isQuoted(written, text, messages)))
      return [...thinking, ...said, ...calls];
  } else if (
    (OPENS_AS_CALL.test(text) && !CLOSES_CALL.test(gaps.at(-1) ?? '')) ||
    (isPrompted && written.length === 0 && OPENS_AS_BARE_CALL.test(text))
  ) {
    // The text is meant as a call, so the model is told what is wrong with it.
    return [...thinking, brokenCall(text)];
  }

  const after = gaps.join(' ');
  const isSuggested = prose === undefined && SUGGESTING.test(`${before} ${after}`);
  if (isShown(before) || SHOWING.test(after) || isSuggested) return blocks;
  const isRepeat = (call: Call): boolean => isRepeatIn(messages, call);
  // A model that was asked, and opens its reply with the same call in tags, has said yes.
  const opening = prose === '' && !SUGGESTING.test(after) ? calls[0] : undefined;
  if (wasAsked) return opening && isRepeat(opening) ? [...blocks, opening] : blocks;
  // A model that goes over what it has done repeats its last call, and does not make it again.
  const first = (isPrompted && isWrapping(before) ? calls : offered).find(
    (call) => !isRepeat(call),
  );
  return first ? [...blocks, { ...first, fault: DOUBT }] : blocks;
}

/** Whether a call only stands for the question whether the model meant to make it. */
export function isDoubtful({ fault }: Call): boolean {
  return isDeepStrictEqual(fault, DOUBT);
}

/** Whether the model's last reply had this same call. */
export function isRepeatIn(messages: Request['messages'], { name, args }: Call): boolean {
  return lastCallsIn(messages).some(
    (call) => call.name === name && isDeepStrictEqual(call.args, args),
  );
}

function lastCallsIn(messages: Request['messages']): Call[] {
  return callsOf(messages.findLast((message) => message.role === 'assistant')?.blocks ?? []);
}

/** Returns the text before the first call, and then the text after each. */
function gapsAround(written: WrittenCall[], text: string): string[] {
  const ends = [0, ...written.map(({ end }) => end)];
  return ends.map((from, at) => text.slice(from, written[at]?.start));
}

export function isWrapping(text: string): boolean {
  return text.replace(WRAPPING, '') === '';
}

/**
 * Returns what the model says before the token that opens its first call. Returns undefined if the
 * call has no such token, or stands in a code block.
 */
function proseBeforeToken(text: string, callStart: number): string | undefined {
  const token = text.search(CALL_TOKEN);
  if (token < 0 || token > callStart || !isWrapping(text.slice(token, callStart))) return undefined;
  const prose = text.slice(0, token);
  return prose.split('```').length % 2 === 0 ? undefined : prose.trimEnd();
}

/** Returns what the model says before a call that begins a line, unless that is in a code block. */
function proseBeforeLine(before: string): string | undefined {
  return before.endsWith('\n') && !before.includes('```') ? before.trimEnd() : undefined;
}

function isShown(before: string): boolean {
  const line = before.slice(before.lastIndexOf('\n') + 1);
  return SHOWING.test(before) || /^\s*>|(?<!`)`(?!`)[^`]*$/.test(line.replace(/`[^`]+`/g, ''));
}

/** Whether the model has copied its call from a message or a file, as it does when it quotes one. */
function isQuoted(written: WrittenCall[], text: string, messages: Request['messages']): boolean {
  const squeeze = (text: string): string => text.replace(/\s+/g, '');
  const copies = written.map(({ start, end }) => squeeze(text.slice(start, end)));
  return messages.some((message) => {
    const isOwn =
      message.role === 'assistant' ||
      (message.role === 'results' && message.results.every(({ isError }) => isError));
    const source = isOwn ? '' : squeeze(textOf(partsIn(message)));
    return copies.some((copy) => source.includes(copy));
  });
}
