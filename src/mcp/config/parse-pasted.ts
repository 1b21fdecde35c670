// What "Add Server" takes: a command line, an address, or JSON from a server's README.
import { parse, stripComments, type ParseError } from 'jsonc-parser';
import * as z from 'zod';
import { describeSyntaxError, excessOf, NOT_SERVERS, WRAPPERS } from './config-file.ts';
import { parseEntry } from './entry.ts';
import { launchOf } from './launch.ts';
import { readAddCommand } from './adding/add-command.ts';
import { ADDRESS, inUsualSpelling } from './adding/foreign-entry.ts';
import { withCommentsEnded } from './adding/line-comments.ts';
import { wordsOf } from './adding/shell-words.ts';
import { withTimeoutInSeconds } from './adding/foreign-timeout.ts';
import { guessName } from './guess-name.ts';
import { phrase } from '../../base/l10n/phrase.ts';
import { WordedError } from '../../base/errors/errors.ts';

export interface Pasted {
  /** The entries, by server name. */
  entries: Record<string, unknown>;
  /** True when the text gave no name, so that the name of its only entry is a guess. */
  guessed: boolean;
  inputs: { id: string }[];
}

const table = z.record(z.string(), z.unknown());
export const inputList = z.array(z.looseObject({ id: z.string() })).catch([]);

const FENCE =
  /^\s*```(jsonc?|json5|(ba|z)?sh|shell|console|powershell|pwsh|cmd|bat|text)?(?=\s|\{)|^\s*```|```\s*$/g;

/** Throws if the text is invalid, with a message that is worded as the end of a sentence. */
export function readPasted(input: string, platform = process.platform): Pasted {
  const text = input.replace(FENCE, '').trim();
  const pasted = /^(\{|"[^"]*"\s*:|\/\/|\/\*)/.test(text)
    ? fromJson(text)
    : ADDRESS.test(text)
      ? fromAddress(text)
      : fromCommandLine(wordsOf(text, platform));
  if (Object.keys(pasted.entries).length === 0) throw new WordedError(phrase('it has no server'));
  for (const entry of Object.values(pasted.entries)) launchOf(parseEntry(entry));
  return pasted;
}

/** Returns the ids of the inputs that a configuration's text uses or declares. */
export function inputIdsIn(text: string): string[] {
  return [...new Set(text.match(/(?<=\$\{input:)[^{}"]+(?=\})|(?<="id"\s*:\s*")[^"]+/g))];
}

/** Returns those of a file's declared inputs that an entry uses. */
export function inputsUsedBy(entry: object, declared: unknown): Pasted['inputs'] {
  const written = JSON.stringify(entry);
  return inputList.parse(declared).filter(({ id }) => written.includes(`\${input:${id}}`));
}

function fromAddress(url: string): Pasted {
  if (/\s/.test(url.replace(/<[^<>]*>/g, '')))
    throw new WordedError(phrase('its address has a space in it'));
  return single({ type: 'http', url });
}

function fromCommandLine(words: string[]): Pasted {
  const adding = readAddCommand(words);
  if (!adding) return single(entryToRun(words[0] === 'export' ? words.slice(1) : words));
  return 'json' in adding ? fromJson(adding.json, adding.name) : single(adding.entry, adding.name);
}

function fromJson(text: string, name?: string): Pasted {
  const json = pastedObject(text);
  // VS Code's settings once held all this under "mcp".
  const root = table.safeParse(json.mcp).data?.servers ? table.parse(json.mcp) : json;
  const { name: ownName, ...entry } = converted(root);
  if (typeof (entry.command ?? entry.url) === 'string')
    return single(entry, name ?? z.string().safeParse(ownName).data);
  const wrapper = WRAPPERS.find((key) => key in root);
  const entries = Object.entries(wrapper ? table.catch({}).parse(root[wrapper]) : root).filter(
    ([name]) => wrapper ?? !NOT_SERVERS.includes(name),
  );
  return {
    entries: Object.fromEntries(entries.map(([key, written]) => [key.trim(), converted(written)])),
    guessed: false,
    inputs: inputList.parse(root.inputs),
  };
}

function converted<Entry>(written: Entry): Entry {
  return withTimeoutInSeconds(inUsualSpelling(written));
}

function pastedObject(text: string): Record<string, unknown> {
  // A web page indents with no-break spaces.
  const spaced = text.replace(
    /("(?:[^"\\\n]|\\.)*")|\u00a0/g,
    (_, quoted?: string) => quoted ?? ' ',
  );
  const lines = withCommentsEnded(spaced);
  // A README often shows only the members of an object.
  const isWhole = stripComments(lines).trimStart().startsWith('{');
  try {
    return objectIn(isWhole ? lines : `{${lines}\n}`);
  } catch (error) {
    if (lines === spaced) throw error;
    throw new WordedError(
      phrase('it is not a valid JSON object, or the end of a // comment is unclear on one line'),
      { cause: error },
    );
  }
}

function entryToRun(words: string[]): object {
  const at = words.findIndex((word) => !/^\w+=/.test(word));
  if (at < 0) throw new WordedError(phrase('it has no command'));
  const env = words.slice(0, at).map((pair) => pair.split(/=(.*)/s, 2));
  // A variable that the line itself sets is the server's own, and not the editor's.
  const [command, ...args] = words
    .slice(at)
    .map((word) =>
      word.replace(/\$\{env:(\w+)\}/g, (whole, name: string) =>
        env.some(([key]) => key === name) ? `\${${name}}` : whole,
      ),
    );
  return { command, args, ...(at > 0 && { env: Object.fromEntries(env) as object }) };
}

function single(entry: object, given?: string): Pasted {
  const name = given ?? guessName(launchOf(parseEntry(entry)));
  return { entries: { [name]: entry }, guessed: given === undefined, inputs: [] };
}

export function objectIn(text: string): Record<string, unknown> {
  const excess = excessOf(text);
  if (excess) throw new WordedError(phrase('it is {clause}', { clause: excess }));
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const object = table.safeParse(value ?? {}).data;
  if (errors[0])
    throw new WordedError(
      phrase('it is not a valid JSON object: {cause}', {
        cause: describeSyntaxError(errors[0], text),
      }),
    );
  if (!object) throw new WordedError(phrase('it is not a valid JSON object'));
  return object;
}
