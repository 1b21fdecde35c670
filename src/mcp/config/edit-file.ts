// Adds servers to a configuration file and removes them, and keeps its comments and its layout.
import {
  createScanner,
  findNodeAtLocation,
  modify,
  parseTree,
  type Edit,
  type ModificationOptions,
  type Node,
} from 'jsonc-parser';
import { NOT_SERVERS, WRAPPERS } from './config-file.ts';
import { inputIdsIn, inputList, objectIn, type Pasted } from './parse-pasted.ts';

/**
 * Yields the edits that add servers to a file and keep the rest of it. Apply each set of edits
 * before taking the next.
 */
export function* additions(
  current: () => string,
  { entries, inputs }: Pasted,
  usualWrapper: string,
): Generator<Edit[]> {
  const root = objectIn(current());
  const bare = Object.keys(root).some((key) => !NOT_SERVERS.includes(key));
  const wrapper = WRAPPERS.find((key) => key in root) ?? (bare ? undefined : usualWrapper);
  const options = optionsFor(current());

  for (const [name, entry] of Object.entries(entries).reverse())
    yield modify(current(), wrapper ? [wrapper, name] : [name], entry, options);
  const declared = inputList.parse(root.inputs).map(({ id }) => id);
  for (const input of inputs.filter(({ id }) => !declared.includes(id)))
    yield modify(current(), ['inputs', -1], input, options);
}

/** As `additions`, for the servers in a settings file. */
export function* settingAdditions(
  current: () => string,
  { entries }: Pasted,
  setting: string,
): Generator<Edit[]> {
  objectIn(current());
  for (const [name, entry] of Object.entries(entries).reverse())
    yield modify(current(), [setting, name], entry, optionsFor(current()));
}

function optionsFor(text: string): ModificationOptions {
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const formattingOptions = { insertSpaces: !indent.includes('\t'), tabSize: indent.length };
  // New entries go at the top, where they cannot separate an entry from its trailing comment.
  return { formattingOptions, getInsertionIndex: () => 0 };
}

/**
 * Yields the edits that remove a server from a file, with the inputs that only it used. It yields
 * nothing if the file lacks the server.
 */
export function* serverRemoval(current: () => string, name: string): Generator<Edit[]> {
  const before = current();
  const edits = removal(before, name);
  if (!edits[0]) return;
  yield edits;

  const inputs = (): Node | undefined => {
    const root = parseTree(current(), [], { allowTrailingComma: true });
    return root && findNodeAtLocation(root, ['inputs']);
  };
  const { offset, length } = edits[0];
  for (const id of inputIdsIn(before.slice(offset, offset + length))) {
    const unused = inputs()?.children?.find(
      (node) => findNodeAtLocation(node, ['id'])?.value === id,
    );
    if (!unused || current().includes(`\${input:${id}}`)) continue;
    yield nodeRemoval(current(), unused);
    const list = inputs();
    if (list?.parent && /^\[\s*\]/.test(current().slice(list.offset)))
      yield nodeRemoval(current(), list.parent);
  }
}

/** Returns the edits that remove a server's entry, or none if the file lacks it. */
export function removal(text: string, name: string, wrappers = WRAPPERS): Edit[] {
  objectIn(text);
  const root = parseTree(text, [], { allowTrailingComma: true });
  const tables = root ? wrappers.flatMap((key) => findNodeAtLocation(root, [key]) ?? []) : [];
  const property = (tables.length > 0 || wrappers !== WRAPPERS ? tables : [root])
    .flatMap((table) => table?.children ?? [])
    .find(({ children }) => String(children?.[0]?.value).trim() === name);
  return property ? nodeRemoval(text, property) : [];
}

/** The parser's own removal would also take the comments around a property or an item. */
function nodeRemoval(text: string, member: Node): Edit[] {
  const siblings = member.parent?.children ?? [];
  const [comma] = [member, siblings[siblings.indexOf(member) - 1]].flatMap((node) =>
    node ? commaAt(text, node.offset + node.length) : [],
  );
  let [start, end] = [member.offset, member.offset + member.length];
  if (comma === end) end++;
  const lineStart = text.lastIndexOf('\n', start) + 1;
  const restOfLine = /^[ \t]*\r?\n/.exec(text.slice(end))?.[0];
  if (restOfLine && !text.slice(lineStart, start).trim())
    [start, end] = [lineStart, end + restOfLine.length];
  const isApart = comma !== undefined && (comma < start || comma >= end);
  return [
    { offset: start, length: end - start, content: '' },
    ...(isApart ? [{ offset: comma, length: 1, content: '' }] : []),
  ];
}

/** Returns the offset of the next token, if that is a comma. */
function commaAt(text: string, offset: number): number[] {
  const scanner = createScanner(text, true);
  scanner.setPosition(offset);
  scanner.scan();
  return text[scanner.getTokenOffset()] === ',' ? [scanner.getTokenOffset()] : [];
}
