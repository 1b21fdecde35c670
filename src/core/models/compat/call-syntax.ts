// Finds tool calls in text, in the forms that the families of open models were trained to write.
import { isJsonObject, parseJson } from '../../../base/json.ts';
import type { Call } from '../../chat/events.ts';
import { callOf, jsonOf } from '../model.ts';

export interface WrittenCall {
  call: Call;
  start: number;
  end: number;
}

/** The tags, fences and list punctuation around calls. A stop token often swallows a closing one. */
export const WRAPPING =
  /<\/?(?:minimax:|｜DSML｜)?(?:tool|function)_calls?>|<\/function>|<｜tool▁calls?▁(?:begin|end)｜>|\[\/?(?:END_)?TOOL_(?:CALLS|REQUEST)\]|<\|(?:python_(?:tag|start|end)|tool_call_(?:start|end)|call|end)\|>|```(?:json|tool_call|tool_code)?|[\s,;[\]]/g;

const NAME = String.raw`([\w.-]{1,100})`;

/** In these forms, the tool's name is followed by its arguments as a JSON object. */
const JSON_HEADS = [
  // Harmony, which gpt-oss writes, with and without its special tokens.
  String.raw`(?:<\|start\|>)?(?:assistant ?)?(?:<\|channel\|>)?(?:commentary |analysis )?to=(?:functions\.)?${NAME}(?:<\|\w+\|>|\s|commentary|json|code){0,8}`,
  // Llama.
  String.raw`<function=${NAME}>\s*`,
  // Mistral.
  String.raw`\[TOOL_CALLS\]\s*${NAME}(?:\[CALL_ID\]\w+)?(?:\[ARGS\])?\s*`,
  // DeepSeek.
  String.raw`<｜tool▁call▁begin｜>(?:function<｜tool▁sep｜>)?${NAME}(?:<｜tool▁sep｜>|\s*\x60{3}json)\s*`,
].map((head) => new RegExp(`${head}(?=\\{)`, 'y'));

/** In these forms each argument is an element. Its value is text, which the gate converts. */
const ELEMENT_FORMS = [
  // Qwen.
  [
    String.raw`<function=${NAME}>`,
    String.raw`<parameter=([^>\n]+)>\n?(.*?)\n?</parameter>`,
    '</function>',
  ],
  // GLM.
  [
    String.raw`<tool_call>${NAME}`,
    String.raw`<arg_key>([^<]+)</arg_key>\s*<arg_value>(.*?)</arg_value>`,
    '</tool_call>',
  ],
  // MiniMax and DeepSeek.
  [
    String.raw`<(?:｜DSML｜)?invoke name="${NAME}">`,
    String.raw`<(?:｜DSML｜)?parameter name="([^"]+)"[^>]*>(.*?)</(?:｜DSML｜)?parameter>`,
    '</(?:｜DSML｜)?invoke>',
  ],
].map(
  (form) => form.map((source) => new RegExp(`\\s*${source}`, 'ys')) as [RegExp, RegExp, RegExp],
);

/** Where a call can begin. */
const OPENING =
  /<function=|<tool_call>(?=\w)|<(?:｜DSML｜)?invoke |<｜tool▁call▁begin｜>|\[TOOL_CALLS\]|(?:<\|start\|>)?(?:assistant ?)?(?:<\|channel\|>)?(?:commentary |analysis )?to=|\{\s*"(?:name|tool|type|function|id|arguments|parameters|args)"/g;

/** A failed attempt may read to the end of the text, so only so many are made. */
export const MAX_MISSES = 100;

export function callsWrittenIn(text: string): WrittenCall[] {
  const found: WrittenCall[] = [];
  OPENING.lastIndex = 0;
  for (let misses = 0, match; misses < MAX_MISSES && (match = OPENING.exec(text));) {
    const start = match.index;
    const written =
      objectCallAt(text, start) ?? headedCallAt(text, start) ?? elementCallAt(text, start);
    if (!written) misses++;
    else OPENING.lastIndex = (found[found.length] = { ...written, start }).end;
  }
  return found;
}

/** Whether a text may be the beginning of a call. */
export function opensWithCall(text: string): boolean {
  return text.replace(/^(\s|,|<tool_call>(?!\w))+/, '').search(OPENING) === 0;
}

type Found = Omit<WrittenCall, 'start'> | undefined;

function objectCallAt(text: string, start: number): Found {
  if (text[start] !== '{') return undefined;
  const end = endOfValue(text, start);
  const call = callIn(parseJson(text.slice(start, end)));
  return call && { call, end };
}

function headedCallAt(text: string, start: number): Found {
  for (const head of JSON_HEADS) {
    const [whole, name = ''] = matchAt(head, text, start) ?? [];
    if (!whole) continue;
    const end = endOfValue(text, start + whole.length);
    // Harmony without its special tokens runs the content type into the name.
    const bare = whole.endsWith(name) ? name.replace(/json$/, '') : name;
    return { call: callOf('', bare, text.slice(start + whole.length, end)), end };
  }
  return undefined;
}

function elementCallAt(text: string, start: number): Found {
  for (const [head, argument, tail] of ELEMENT_FORMS) {
    const [opening, name = ''] = matchAt(head, text, start) ?? [];
    if (!opening) continue;
    const entries: [string, string][] = [];
    let at = start + opening.length;
    for (let match; (match = matchAt(argument, text, at)); at += match[0].length)
      entries.push([(match[1] ?? '').trim(), match[2] ?? '']);
    const closing = matchAt(tail, text, at)?.[0];
    // Without its closing tag, a call may be missing arguments.
    if (closing)
      return { call: callOf('', name, Object.fromEntries(entries)), end: at + closing.length };
  }
  return undefined;
}

export function matchAt(pattern: RegExp, text: string, at: number): RegExpExecArray | null {
  pattern.lastIndex = at;
  return pattern.exec(text);
}

/** Returns where the JSON object or list that begins at `start` ends, or else the text's length. */
export function endOfValue(text: string, start: number): number {
  let depth = 0;
  let quoted = false;
  for (let at = start; at < text.length; at++) {
    const character = text.charAt(at);
    if (character === '\\') at++;
    else if (character === '"') quoted = !quoted;
    else if (!quoted && '{['.includes(character)) depth++;
    else if (!quoted && '}]'.includes(character) && --depth === 0) return at + 1;
  }
  return text.length;
}

function callIn(value: unknown): Call | undefined {
  if (!isJsonObject(value)) return undefined;
  if (isJsonObject(value.function)) return callIn(value.function);
  const { tool, function: named = tool, name = named, id, type, ...unnamed } = value;
  const { parameters, args = parameters, arguments: given = args, ...rest } = unnamed;
  // An object with any other key is data or a tool's definition, and not a call.
  if (typeof name !== 'string' || given === undefined || Object.keys(rest).length > 0)
    return undefined;
  return callOf('', name, jsonOf(given));
}
