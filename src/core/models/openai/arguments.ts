import { isDeepStrictEqual } from 'node:util';
import { parseJson } from '../../../base/json.ts';
import { endOfValue } from '../compat/call-syntax.ts';

/**
 * Joins the streamed pieces of a call's arguments. Some endpoints send the whole again at the end,
 * begin with an empty object, or repeat everything so far in each piece. Two objects that differ
 * are left joined, so that the call does not run.
 */
export function joinArguments(pieces: readonly string[]): string {
  const joined = pieces.join('');
  if (parseJson(joined) !== undefined) return joined;
  const last = pieces.at(-1) ?? '';
  if (pieces.every((piece) => last.startsWith(piece)) && parseJson(last)) return last;

  const objects: string[] = [];
  for (let at = 0; at < joined.length;)
    objects.push(joined.slice(at, (at = endOfValue(joined, at))));
  const [first = '{}', ...others] = objects.filter((json) => !/^\s*(\{\s*\})?\s*$/.test(json));
  const value = parseJson(first);
  return value && others.every((json) => isDeepStrictEqual(parseJson(json), value))
    ? first
    : joined;
}
