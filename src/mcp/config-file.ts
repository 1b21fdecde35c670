import { createScanner, getNodeValue, parseTree, printParseErrorCode } from 'jsonc-parser';
import type { Node, ParseError } from 'jsonc-parser';
import { sandboxShape } from './access.ts';
import { readEntry, type Configuration } from './config.ts';
import type { Variables } from './variables.ts';

const MAX_CHARACTERS = 1_000_000;
const MAX_DEPTH = 100;
const WRAPPERS = ['servers', 'mcpServers'];

/** Reads an `mcp.json`. A mistake costs only the entry that it is in. */
export function readConfigFile(file: string, text: string, variables: Variables): Configuration {
  const excess = excessOf(text);
  if (excess) return { servers: [], problems: [`${file} is not read, because it is ${excess}.`] };

  const { servers, problems }: Configuration = { servers: [], problems: [] };
  const at = (offset: number): string =>
    `${file}, line ${text.slice(0, offset).split(/\r\n?|\n/).length}`;

  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  // Later errors are mostly echoes of the first.
  if (errors[0]) problems.push(`${at(errors[0].offset)}: ${describe(errors[0], text)}.`);

  const wrappers = membersOf(root).filter(([key]) => WRAPPERS.includes(key));
  const tables = wrappers.length > 0 ? wrappers.map(([, node]) => node) : root ? [root] : [];
  const sandbox = membersOf(root).find(([key]) => key === 'sandbox')?.[1];
  const shared = sandboxShape.safeParse(sandbox ? getNodeValue(sandbox) : {});
  for (const table of tables) {
    if (table.type !== 'object') {
      problems.push(`${at(table.offset)}: expected an object of servers by name.`);
    }
    for (const [name, node] of membersOf(table)) {
      if (table === root && ['inputs', 'sandbox', '$schema'].includes(name)) continue;
      try {
        // The parser guesses its way past a mistake, and a guess must not be run.
        const damaged = ({ offset }: ParseError): boolean =>
          offset >= node.offset && offset < node.offset + node.length;
        if (errors.some(damaged)) throw new Error('its entry has a syntax error');
        if (!shared.success) throw new Error('the file\'s "sandbox" is not in VS Code\'s shape');
        servers.push(readEntry(name, getNodeValue(node), variables, file, shared.data));
      } catch (error) {
        problems.push(`${at(node.offset)}: cannot use "${name}": ${(error as Error).message}.`);
      }
    }
  }
  return { servers, problems };
}

function excessOf(text: string): string | undefined {
  if (text.length > MAX_CHARACTERS) return 'larger than 1 MB';
  const scanner = createScanner(text, true);
  for (let depth = 0; scanner.getPosition() < text.length;) {
    scanner.scan();
    const token = text.charAt(scanner.getTokenOffset());
    if (/[\]}]/.test(token)) depth = Math.max(0, depth - 1);
    if (/[[{]/.test(token) && ++depth > MAX_DEPTH) return `nested more than ${MAX_DEPTH} deep`;
  }
  return undefined;
}

function membersOf(node: Node | undefined): [string, Node][] {
  if (node?.type !== 'object') return [];
  return (node.children ?? []).flatMap(({ children: [key, value] = [] }) =>
    key && value ? [[String(key.value), value] satisfies [string, Node]] : [],
  );
}

function describe({ error, offset }: ParseError, text: string): string {
  const fault = printParseErrorCode(error)
    .replace(/\B[A-Z]/g, ' $&')
    .toLowerCase();
  if (text.startsWith('```', offset)) return 'a Markdown code fence, which is not JSON';
  const code = text.charCodeAt(offset);
  // Curly quotes, and the full-width spaces and commas of an input method, look right.
  const lookalike = `U+${code.toString(16).toUpperCase().padStart(4, '0')}`;
  return code > 0x7f
    ? `${fault} "${text.charAt(offset)}" (${lookalike}), which is not JSON`
    : fault;
}
