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

/** A reply's text, taken apart at the calls that are written in it. */
interface Reading {
  text: string;
  written: WrittenCall[];
  calls: Call[];
  /** Those of the calls whose tools the model was offered. */
  offered: Call[];
  before: string;
  /** The text after each call. */
  gaps: string[];
  /** What the model says before its first call, if that is set off as a real call is. */
  prose: string | undefined;
  /** Whether the model has just been asked if it meant a call. */
  wasAsked: boolean;
  isPrompted: boolean;
}

export type Conversation = Pick<Request, 'tools' | 'messages'>;

/**
 * Turns the calls in a reply's text into blocks. A model that `isPrompted` has no other way to call,
 * so it needs no tags, and a tool that was not offered counts too, for the gate to tell it its mistake.
 */
export function recoverCalls(blocks: Block[], request: Conversation, isPrompted: boolean): Block[] {
  if (callsOf(blocks).length > 0) return blocks;
  const reading = read(textOf(blocks).trim(), request, isPrompted);
  const { written, gaps } = reading;
  const endsWithCalls = written.length > 0 && gaps.every(isWrapping);
  const meant = endsWithCalls ? meantCalls(reading, request) : malformedCall(reading);
  if (meant) return [...blocks.filter(({ type }) => type !== 'text'), ...meant];
  const doubtful = callInProse(reading, request);
  return doubtful ? [...blocks, doubtful] : blocks;
}

function read(text: string, { tools, messages }: Conversation, isPrompted: boolean): Reading {
  const marked = callsWrittenIn(text);
  const written = marked.length > 0 ? marked : keywordCallsIn(text, tools);
  const calls = written.map(({ call }) => call);
  const [before = '', ...gaps] = gapsAround(written, text);
  const offered = calls.filter(({ name }) => tools.some((tool) => tool.name === name));
  const wasAsked = lastCallsIn(messages).some(isDoubtful);
  const prose =
    proseBeforeToken(text, before.length) ??
    (isPrompted && offered.length > 0 ? proseBeforeLine(before) : undefined);
  return { text, written, calls, offered, before, gaps, prose, wasAsked, isPrompted };
}

/** Returns the blocks of a reply that ends with its calls, unless it only shows, proposes or quotes them. */
function meantCalls(reading: Reading, { messages }: Conversation): Block[] | undefined {
  const { text, written, calls, offered, before, prose, wasAsked, isPrompted } = reading;
  const isBare = isWrapping(before) && (isPrompted || offered.length === calls.length);
  const isMeant = isBare || (prose !== undefined && !isShown(prose) && !PROPOSING.test(prose));
  if (!isMeant || (!wasAsked && isQuoted(written, text, messages))) return undefined;
  return prose && !isBare ? [{ type: 'text', text: prose }, ...calls] : calls;
}

/** Text that opens as a call is meant as one, so the model is told what is wrong with it. */
function malformedCall({ text, written, gaps, isPrompted }: Reading): Block[] | undefined {
  const isUnclosed = OPENS_AS_CALL.test(text) && !CLOSES_CALL.test(gaps.at(-1) ?? '');
  const isBare = isPrompted && written.length === 0 && OPENS_AS_BARE_CALL.test(text);
  return isUnclosed || isBare ? [brokenCall(text)] : undefined;
}

/** Returns the call to ask the model about, or the one that it has confirmed since it was asked. */
function callInProse(reading: Reading, { messages }: Conversation): Call | undefined {
  const { calls, offered, before, gaps, prose, wasAsked, isPrompted } = reading;
  const after = gaps.join(' ');
  const isSuggested = prose === undefined && SUGGESTING.test(`${before} ${after}`);
  if (isShown(before) || SHOWING.test(after) || isSuggested) return undefined;
  if (wasAsked) {
    // A model that opens its reply with the same call in tags has said yes.
    const opening = prose === '' && !SUGGESTING.test(after) ? calls[0] : undefined;
    return opening && isRepeatIn(messages, opening) ? opening : undefined;
  }
  // A model that goes over what it has done repeats its last call, and does not make it again.
  const candidates = isPrompted && isWrapping(before) ? calls : offered;
  const first = candidates.find((call) => !isRepeatIn(messages, call));
  return first && { ...first, fault: DOUBT };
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
