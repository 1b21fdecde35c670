// Finds calls with keyword arguments. Llama 3.2 and LFM are trained to write `[name(key="value")]`,
// and other small models slip into `[name key=value]` or `[name {"key": "value"}]`.
import { callOf, type ToolDefinition } from '../model.ts';
import { endOfValue, matchAt, MAX_MISSES, type WrittenCall } from './call-syntax.ts';

const OPENING = /(?<![\w.-])([\w-]{1,64})\(|(?<=\[)([\w-]{1,64})(?=[ ,])/g;
const KEY = /[\s,]*([\w-]+) ?= ?/y;
const QUOTED = /"[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'/y;
const WORD = /[^\s,()[\]"']+/y;
const JSON_WORD = /^(-?(0|[1-9]\d*)(\.\d+)?|true|false|null)$/;
const PYTHON_WORDS = new Map([
  ['True', 'true'],
  ['False', 'false'],
  ['None', 'null'],
]);

/** Ordinary code has this form too, so only the name of an offered tool opens a call. */
export function keywordCallsIn(text: string, tools: readonly ToolDefinition[]): WrittenCall[] {
  const found: WrittenCall[] = [];
  OPENING.lastIndex = 0;
  for (let misses = 0, match; misses < MAX_MISSES && (match = OPENING.exec(text));) {
    const [opening, python, name = python ?? ''] = match;
    if (!tools.some((tool) => tool.name === name)) continue;
    const args = argumentsAt(text, match.index + opening.length, python !== undefined);
    if (!args) misses++;
    else {
      found.push({ call: callOf('', name, args.json), start: match.index, end: args.end });
      OPENING.lastIndex = args.end;
    }
  }
  return found;
}

type Parsed = { json: string; end: number } | undefined;

function argumentsAt(text: string, start: number, isPython: boolean): Parsed {
  const separator = matchAt(/[\s,]*(?=\{)/y, text, start)?.[0];
  const args =
    separator === undefined
      ? keywordsAt(text, start, isPython)
      : valueAt(text, start + separator.length, isPython);
  const closing = args && matchAt(isPython ? /[\s,]*\)/y : /\s*\]/y, text, args.end);
  return closing ? { json: args.json, end: args.end + closing[0].length } : undefined;
}

function keywordsAt(text: string, start: number, isPython: boolean): Parsed {
  const members: string[] = [];
  let at = start;
  for (let key; (key = matchAt(KEY, text, at));) {
    const value = valueAt(text, at + key[0].length, isPython);
    if (!value) return undefined;
    members.push(`"${key[1] ?? ''}":${value.json}`);
    at = value.end;
  }
  return { json: `{${members.join()}}`, end: at };
}

function valueAt(text: string, at: number, isPython: boolean): Parsed {
  if (text[at] === '[' || text[at] === '{') {
    const end = endOfValue(text, at);
    return { json: text.slice(at, end), end };
  }
  const [quoted] = matchAt(QUOTED, text, at) ?? [];
  if (quoted) {
    const requote = (escape: string): string =>
      escape === '"' ? '\\"' : escape === "\\'" ? "'" : escape;
    return { json: `"${quoted.slice(1, -1).replace(/\\.|"/g, requote)}"`, end: at + quoted.length };
  }
  const [word] = matchAt(WORD, text, at) ?? [];
  if (!word) return undefined;
  const literal = JSON_WORD.test(word) ? word : PYTHON_WORDS.get(word);
  // In Python, any other word is a variable, so the text is a program and not a call.
  if (isPython && !literal) return undefined;
  return { json: literal ?? JSON.stringify(word), end: at + word.length };
}
