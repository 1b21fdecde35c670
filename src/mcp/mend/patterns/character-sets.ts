// Sets of characters as other engines name them, written for JavaScript's Unicode mode.

/**
 * What `\w`, `\d`, `\s` and `\b` cover. They are ASCII in Go, Java and PCRE, and all of
 * Unicode in Python, Rust and .NET.
 */
export type Reading = 'ascii' | 'unicode';

/** `members` is what would stand between the brackets of a class. */
export interface CharacterSet {
  members: string;
  negated?: boolean;
}

/** Each Unicode set is the widest that any of those engines has. */
const SHORTHANDS: Record<Reading, Record<string, string | undefined>> = {
  ascii: { w: '\\w', d: '\\d', s: '\\t-\\r ' },
  unicode: {
    w: '\\p{Alphabetic}\\p{M}\\p{N}\\p{Pc}\\p{Join_Control}',
    d: '\\p{Nd}',
    s: '\\s\\x1c-\\x1f\\x85',
  },
};

/** Ruby reads these classes as Unicode, and the other engines as ASCII. */
const POSIX_CLASSES = new Map<string, Record<Reading, string>>(
  Object.entries({
    alpha: { ascii: 'A-Za-z', unicode: '\\p{Alphabetic}' },
    alnum: { ascii: 'A-Za-z0-9', unicode: '\\p{Alphabetic}\\p{Nd}' },
    digit: { ascii: '0-9', unicode: '\\p{Nd}' },
    xdigit: { ascii: '0-9A-Fa-f', unicode: '0-9A-Fa-f' },
    upper: { ascii: 'A-Z', unicode: '\\p{Uppercase}' },
    lower: { ascii: 'a-z', unicode: '\\p{Lowercase}' },
    space: { ascii: '\\t-\\r ', unicode: '\\p{White_Space}' },
    blank: { ascii: '\\t ', unicode: '\\t\\p{Zs}' },
    punct: { ascii: '!-/:-@\\[-`{-~', unicode: '\\p{P}' },
  }),
);

/** No character after Adlam's letters has a case. */
const LAST_CASED = 0x1e943;
let casedCharacters: string[] | undefined;

export function isRegExp(source: string): boolean {
  try {
    new RegExp(source, 'u');
    return true;
  } catch {
    return false;
  }
}

export function escapeCodePoint(code: number | undefined = 0): string {
  return `\\u{${code.toString(16)}}`;
}

/** Reads the letter of `\w` or `\D`, for example. */
export function shorthandSet(letter: string, reading: Reading): CharacterSet | undefined {
  const members = SHORTHANDS[reading][letter.toLowerCase()];
  return members ? { members, negated: letter !== letter.toLowerCase() } : undefined;
}

export function posixSet(name: string, reading: Reading): CharacterSet | undefined {
  const members = POSIX_CLASSES.get(name)?.[reading];
  return members ? { members } : undefined;
}

/** Other engines name a script by itself, as in `\p{Han}`, or with Java's prefix, as in `\p{IsHan}`. */
export function propertySet(name: string, negated: boolean): CharacterSet | undefined {
  const bare = name.replace(/^Is/, '');
  const members = [`\\p{${bare}}`, `\\p{Script_Extensions=${bare}}`].find(isRegExp);
  return members ? { members, negated } : undefined;
}

/** Returns an expression for one character that is in any of the sets or, if `negated`, in none. */
export function anyOf(sets: CharacterSet[], negated: boolean, ignoreCase: boolean): string {
  let members = sets.flatMap((set) => (set.negated ? [] : set.members)).join('');
  if (ignoreCase) members += otherCasesOf(members);
  const complements = sets.flatMap((set) => (set.negated ? `[^${set.members}]` : []));
  if (complements.length === 0) return `[${negated ? '^' : ''}${members}]`;
  // Classes cannot be nested. Unlike a plain choice, a lookahead is not tried again on backtracking.
  return `(?:(?${negated ? '!' : '='}[${members}]|${complements.join('|')})[^])`;
}

/** The validator compiles a pattern without flags, so the other cases have to be spelt out. */
function otherCasesOf(members: string): string {
  casedCharacters ??= Array.from({ length: LAST_CASED + 1 }, (_, code) =>
    String.fromCodePoint(code),
  ).filter((character) => /\p{Changes_When_Casemapped}/u.test(character));
  const [exact, folded] = [new RegExp(`[${members}]`, 'u'), new RegExp(`[${members}]`, 'iu')];
  return casedCharacters.filter((letter) => folded.test(letter) && !exact.test(letter)).join('');
}
