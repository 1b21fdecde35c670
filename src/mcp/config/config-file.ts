import { createScanner, getNodeValue, parseTree, printParseErrorCode } from 'jsonc-parser';
import type { Node, ParseError } from 'jsonc-parser';
import { sandboxShape } from '../../sandbox/access.ts';
import { readEntry, type Configuration } from './server-config.ts';
import { WordedError, causeIn } from '../../base/errors/errors.ts';
import type { Variables } from './variables.ts';
import { phrase, type Words } from '../../base/l10n/phrase.ts';

export const WRAPPERS = ['servers', 'mcpServers'];
export const NOT_SERVERS = ['inputs', 'sandbox', '$schema'];

const MAX_CHARACTERS = 1_000_000;
const MAX_DEPTH = 100;

/** Reads an `mcp.json`. A mistake invalidates only the entry that it is in. */
export function readConfigFile(
  file: string,
  text: string,
  variables: Variables,
  isVouched?: boolean,
): Configuration {
  const excess = excessOf(text);
  if (excess)
    return {
      servers: [],
      problems: [{ file, message: phrase('not read, being {why}', { why: excess }) }],
    };

  const { servers, problems }: Configuration = { servers: [], problems: [] };
  const lines = new Map<string, number>();
  const lineAt = lineFinder(text);
  const report = (offset: number, message: Words): void =>
    void problems.push({ file, line: lineAt(offset), message });

  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  // Only the first syntax error is reported, since later ones mostly follow from it.
  if (errors[0]) report(errors[0].offset, describeSyntaxError(errors[0], text));

  const members = membersOf(root);
  const shared = (key: string): unknown => {
    const node = members.find(([name]) => name === key)?.[1];
    return node && getNodeValue(node);
  };
  const sandbox = sandboxShape.safeParse(shared('sandbox') ?? {}).data;
  const context = { file, sandbox, inputs: shared('inputs'), isVouched };
  const wrapped = members.filter(([key]) => WRAPPERS.includes(key)).map(([, node]) => node);

  for (const table of wrapped.length > 0 || !root ? wrapped : [root]) {
    if (table.type !== 'object')
      report(table.offset, phrase('expected an object of servers by name'));
    for (const [name, node] of membersOf(table)) {
      if (table === root && NOT_SERVERS.includes(name)) continue;
      try {
        // The parser recovers from a syntax error by guessing, and a guessed entry must not be run.
        const damaged = ({ offset }: ParseError): boolean =>
          offset >= node.offset && offset < node.offset + node.length;
        if (errors.some(damaged)) throw new WordedError(phrase('its entry has a syntax error'));
        if (!sandbox)
          throw new WordedError(phrase('the file\'s "sandbox" is not in VS Code\'s shape'));
        if (lines.has(name))
          throw new WordedError(
            phrase('line {line} has that name too', { line: lines.get(name) ?? 0 }),
          );
        servers.push(readEntry(name, getNodeValue(node), variables, context));
        lines.set(name, lineAt(node.offset));
      } catch (error) {
        report(
          node.offset,
          phrase('cannot use "{name}": {cause}', { name, cause: causeIn(error) }),
        );
      }
    }
  }
  return { servers, problems, lines };
}

/**
 * Returns a function that gives the line of an offset. It continues from the previous offset, so
 * that a file with many entries is scanned only once.
 */
export function lineFinder(text: string): (offset: number) => number {
  let [counted, line] = [0, 1];
  return (offset) => {
    if (offset < counted) [counted, line] = [0, 1];
    line += text.slice(counted, offset).match(/\r\n?|\n/g)?.length ?? 0;
    counted = offset;
    return line;
  };
}

export function excessOf(text: string): Words | undefined {
  if (text.length > MAX_CHARACTERS) return phrase('larger than 1 MB');
  const scanner = createScanner(text, true);
  for (let depth = 0; scanner.getPosition() < text.length;) {
    scanner.scan();
    const token = text.charAt(scanner.getTokenOffset());
    if (/[\]}]/.test(token)) depth = Math.max(0, depth - 1);
    if (/[[{]/.test(token) && ++depth > MAX_DEPTH)
      return phrase('nested more than {limit} deep', { limit: MAX_DEPTH });
  }
  return undefined;
}

function membersOf(node: Node | undefined): [string, Node][] {
  if (node?.type !== 'object') return [];
  return (node.children ?? []).flatMap(({ children: [key, value] = [] }) =>
    key && value ? [[String(key.value).trim(), value] satisfies [string, Node]] : [],
  );
}

export function describeSyntaxError({ error, offset }: ParseError, text: string): Words {
  const fault = printParseErrorCode(error)
    .replace(/\B[A-Z]/g, ' $&')
    .toLowerCase();
  if (text.startsWith('```', offset)) return phrase('a Markdown code fence, which is not JSON');
  const code = text.charCodeAt(offset);
  // The message gives the code point, because curly quotes and an input method's full-width spaces
  // and commas look like valid JSON.
  const lookalike = `U+${code.toString(16).toUpperCase().padStart(4, '0')}`;
  return code > 0x7f
    ? phrase('{fault} "{character}" ({point}), which is not JSON', {
        fault,
        character: text.charAt(offset),
        point: lookalike,
      })
    : fault;
}
