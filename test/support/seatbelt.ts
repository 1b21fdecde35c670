// Reads a macOS profile as the sandbox runtime's source says that Seatbelt does. It is no substitute for a Mac.
import assert from 'node:assert/strict';
import { isInside } from '../../src/base/folders.ts';

type Form = string | Form[];

/** sandbox-exec rejects a profile that has a longer string. */
const MAX_STRING_BYTES = 1025;

function parse(profile: string): Form[][] {
  const stack: Form[][] = [[]];
  for (const [token] of profile.matchAll(/;.*|#"[^"]*"|"(?:[^"\\]|\\.)*"|[()]|[^\s()]+/g)) {
    if (token.startsWith(';')) continue;
    assert.ok(Buffer.byteLength(token) <= MAX_STRING_BYTES, `Too long: ${token.slice(0, 80)}`);
    const text = token.startsWith('"') ? (JSON.parse(token) as string) : token;
    if (token === '(') stack.push([]);
    else if (token === ')') stack.at(-2)!.push(stack.pop()!);
    else stack.at(-1)!.push(text);
  }
  assert.equal(stack.length, 1, 'The parentheses do not match.');
  return stack[0] as Form[][];
}

function holds([kind, ...rest]: Form[], file: string, type: string): boolean {
  const [value, inner] = [rest[0] as string, rest as Form[][]];
  if (kind === 'require-all') return inner.every((each) => holds(each, file, type));
  if (kind === 'require-not') return !holds(inner[0]!, file, type);
  if (kind === 'regex') return RegExp(value).test(file);
  if (kind === 'subpath') return isInside(value, file);
  if (kind === 'literal') return value === file;
  assert.equal(kind, 'vnode-type');
  return value === type;
}

/**
 * Returns a test of an operation on a file, whose path ends in a slash if it is a folder. The last rule
 * that matches decides, but one that names the operation beats one that has a wildcard.
 */
export function seatbeltOf(profile: string) {
  const rules = parse(profile);
  return (operation: string, given: string): boolean => {
    const [file, type] = given.endsWith('/') ? [given.slice(0, -1), 'DIRECTORY'] : [given, 'FILE'];
    const decidingFor = (name: string) =>
      rules.findLast((rule) => {
        const filters = rule.filter((each) => Array.isArray(each)).filter(([k]) => k !== 'with');
        return (
          rule.includes(name) &&
          (filters.length === 0 || filters.some((each) => holds(each, file, type)))
        );
      });
    const rule = decidingFor(operation) ?? decidingFor(operation.replace(/-\w+$/, '*'));
    return rule?.[0] === 'allow';
  };
}
