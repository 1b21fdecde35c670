// Splits a skill or an instruction file into its YAML front matter and its text.
import { parseDocument } from 'yaml';
import { WordedError } from '../../base/errors/errors.ts';
import { isJsonObject, type JsonObject } from '../../base/json.ts';
import { phrase } from '../../base/l10n/phrase.ts';

const MAX_CHARACTERS = 20_000;
const FENCE = /^---\s*$/;
/** Text between two horizontal rules is no front matter, which begins with a field or is JSON. */
const FIRST_LINE = /^\s*(\{|["']?[\w-]+["']?\s*[:：])/;
/** A top-level key with the rest of its line, and the lines that continue it. */
const FIELD = /^([\w-]+)[ \t]*[:：](.*(?:\n(?:[- \t#\]].*)?$)*)/gm;
/** YAML takes a bare glob that begins with one of these characters for an alias, a map or a tag. */
const BARE_GLOB = /^(field: +| *- +)([*{!].*?)(?: #.*)?$/gm;

export interface FrontMatter {
  fields: JsonObject;
  body: string;
}

/** Returns undefined for a text that has none. */
export function parseFrontMatter(text: string): FrontMatter | undefined {
  const [first = '', ...lines] = text.trimStart().split(/\r\n?|\n/);
  const end = FENCE.test(first) ? lines.findIndex((line) => FENCE.test(line)) : -1;
  if (end < 0) return undefined;
  const header = lines.slice(0, end);
  if (!FIRST_LINE.test(header.find((line) => !/^\s*(#|$)/.test(line)) ?? '')) return undefined;
  const source = header.join('\n');
  if (source.length > MAX_CHARACTERS)
    throw new WordedError(
      phrase('Its front matter is longer than {limit} characters.', { limit: MAX_CHARACTERS }),
    );
  const body = lines.slice(end + 1).join('\n');
  return { fields: parseYaml(source) ?? fieldsOneByOne(source), body: body.trim() };
}

/**
 * Other hosts accept `description: Use when: testing` and `applyTo: *.ts`, which are not YAML. A
 * field that does not parse by itself either is plain text.
 */
function fieldsOneByOne(source: string): JsonObject {
  const fields = [...source.matchAll(FIELD)].map(([, key = '', written = '']) => {
    const alone = `field: ${written}`;
    const quoted = alone.replace(
      BARE_GLOB,
      (_, start: string, glob: string) => start + JSON.stringify(glob.trim()),
    );
    const parsed = parseYaml(alone) ?? parseYaml(quoted);
    return [key, parsed ? parsed.field : written.trim()] as const;
  });
  return Object.fromEntries(fields);
}

function parseYaml(source: string): JsonObject | undefined {
  try {
    const document = parseDocument(source, { logLevel: 'error', prettyErrors: false });
    // An unknown tag is only a warning, but its text would be lost.
    if (document.errors.length + document.warnings.length > 0) return undefined;
    const value: unknown = document.toJS();
    return isJsonObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
