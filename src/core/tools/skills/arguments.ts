// Puts what the user typed after `/name` into a skill's placeholders, which are Claude Code's.
import type { JsonObject } from '../../../base/json.ts';

const MAX_NAMES = 20;
/** `$1.50`, `$500` and `$5k` are prices, so a position is one digit that ends its word. */
const PLACEHOLDER = /(\\?)\$(?:ARGUMENTS\[(\d+)\]|(\d)(?!\w|[.,]\d)|([A-Za-z_]\w*))/g;
const WORD = /"([^"]*)"(?!\S)|'([^']*)'(?!\S)|「([^」]*)」(?!\S)|\S+/g;
const TOO_LONG = "(see the user's message)";

/**
 * Returns the names of a skill's arguments, which may be none. Returns undefined if nothing says
 * that it takes arguments, since its `$1` is then a price or a part of a script.
 */
export function parametersOf(fields: JsonObject, body: string): string[] | undefined {
  const names = [fields.arguments]
    .flat()
    .flatMap((each) => (typeof each === 'string' && each.match(/[^\s,]+/g)) || []);
  const takesAny = names.length > 0 || 'argument-hint' in fields || body.includes('$ARGUMENTS');
  return takesAny ? names.slice(0, MAX_NAMES) : undefined;
}

/** `message` begins with `/name`. Arguments that would add more than `bytes` are only referred to. */
export function expandArguments(
  text: string,
  parameters: readonly string[],
  message: string,
  bytes: number,
): string {
  const typed = message.trim().replace(/^\S+\s*/, '');
  const words = [...typed.matchAll(WORD)].map(([word, a, b, c]) => a ?? b ?? c ?? word);
  let room = bytes;
  return text.replace(
    PLACEHOLDER,
    (whole, escape: string, index?: string, digit?: string, name?: string) => {
      const position = name ? parameters.indexOf(name) : Number(index ?? digit);
      if (name !== 'ARGUMENTS' && position < 0) return whole;
      if (escape) return whole.slice(1);
      const value = name === 'ARGUMENTS' ? typed : (words[position] ?? (digit ? whole : ''));
      const size = Buffer.byteLength(value);
      if (size > Math.max(room, TOO_LONG.length)) return TOO_LONG;
      room -= size;
      return value;
    },
  );
}
