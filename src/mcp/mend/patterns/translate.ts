// Translates a regular expression from the syntax of Python, Rust, Go, Java or PCRE into one that
// JavaScript compiles in Unicode mode, without flags, as the validator does.
import {
  anyOf,
  escapeCodePoint,
  isRegExp,
  posixSet,
  propertySet,
  shorthandSet,
} from './character-sets.ts';
import type { CharacterSet, Reading } from './character-sets.ts';

/** Python's `$`, like that of Java and PCRE, also matches before a final line break. */
const END_OR_LAST_BREAK = '(?=\\n?$)';
const CONTROLS: Record<string, number | undefined> = {
  a: 7,
  t: 9,
  n: 10,
  v: 11,
  f: 12,
  r: 13,
  e: 27,
};

/**
 * Returns undefined for a pattern that JavaScript cannot express, such as a possessive `a++`. With no
 * `reading`, a pattern that is valid in JavaScript stays as it is.
 */
export function translatePattern(pattern: string, reading?: Reading): string | undefined {
  const asWritten = isRegExp(pattern) ? pattern : undefined;
  if (!reading && asWritten !== undefined) return asWritten;
  try {
    const translated = new Translator(pattern, reading ?? 'ascii').translate();
    return isRegExp(translated) ? translated : asWritten;
  } catch (error) {
    if (error instanceof SyntaxError) return asWritten;
    throw error;
  }
}

/** Throws a `SyntaxError` at anything that it does not know, or that engines read differently. */
class Translator {
  private at = 0;
  /** The inline flags in force, and those of each enclosing group. */
  private flags = '';
  private readonly outerFlags: string[] = [];

  constructor(
    private readonly pattern: string,
    private readonly defaultReading: Reading,
  ) {}

  translate(): string {
    let translated = '';
    while (this.at < this.pattern.length)
      translated += this.group() ?? this.anchor() ?? this.operator() ?? this.atom();
    return translated;
  }

  private get reading(): Reading {
    return this.flags.includes('a') ? 'ascii' : this.defaultReading;
  }

  /** Consumes and returns the match of a sticky expression, if it is next. */
  private take(next: RegExp): RegExpExecArray | null {
    next.lastIndex = this.at;
    const match = next.exec(this.pattern);
    if (match) this.at = next.lastIndex;
    return match;
  }

  private group(): string | undefined {
    if (this.take(/\(\?#[^)]*\)/y) || (this.flags.includes('x') && this.take(/\s+|#.*/y)))
      return '';
    const [, on, off = '', end] = this.take(/\(\?([aimsuxU]*)(?:-([imsuxU]+))?([:)])/y) ?? [];
    if (on !== undefined) {
      if (end === ':') this.outerFlags.push(this.flags);
      this.flags = (this.flags + on).replace(/./g, (flag) => (off.includes(flag) ? '' : flag));
      return end === ':' ? '(?:' : '';
    }
    const [, name, number] = this.take(/(?:\(\?P=|\\k<)(\w+)[)>]|\\([1-9]\d*)/y) ?? [];
    if ((name ?? number) && this.flags.includes('i')) throw new SyntaxError();
    if (name ?? number) return name ? `\\k<${name}>` : `(?:\\${number})`;

    const [opening] = this.take(/\((\?(P?<\w+>|<?[=!])|(?!\?))/y) ?? [];
    if (opening) this.outerFlags.push(this.flags);
    if (opening) return opening.replace('(?P<', '(?<');
    if (!this.take(/\)/y)) return undefined;
    this.flags = this.outerFlags.pop() ?? '';
    return ')';
  }

  private anchor(): string | undefined {
    const [anchor] = this.take(/[$^]|\\[AZzbB]/y) ?? [];
    if (!anchor) return undefined;
    if (anchor === '^' && this.flags.includes('m')) return '(?<![^\\n])';
    if (anchor === '$' && this.flags.includes('m')) return '(?![^\\n])';
    if (anchor === '^' || anchor === '\\A') return '^';
    if (anchor === '\\z') return '$';
    if (anchor === '$' || anchor === '\\Z')
      return this.defaultReading === 'unicode' ? END_OR_LAST_BREAK : '$';
    const word = anyOf([shorthandSet('w', this.reading) ?? unreadable()], false, false);
    const boundary = `(?<=${word})(?!${word})|(?<!${word})(?=${word})`;
    return anchor === '\\b' ? `(?=${boundary})` : `(?!${boundary})`;
  }

  private operator(): string | undefined {
    // Python reads `{,3}` as a count, and most other engines as plain text.
    const [, most] = (this.defaultReading === 'unicode' && this.take(/\{,(\d+)\}/y)) || [];
    return most ? `{0,${most}}` : this.take(/[|*+?]|\{\d+(,\d*)?\}/y)?.[0];
  }

  private atom(): string {
    const ignoreCase = this.flags.includes('i');
    if (this.take(/\./y)) return this.flags.includes('s') ? '[^]' : '[^\\n]';
    const [, quoted] = this.take(/\\Q(.*?)(?:\\E|$)/suy) ?? [];
    if (quoted !== undefined)
      return quoted.replace(/./gsu, (character) =>
        anyOf([{ members: escapeCodePoint(character.codePointAt(0)) }], false, ignoreCase),
      );
    const [opening] = this.take(/\[\^?/y) ?? [];
    const sets = opening ? this.classMembers() : [this.namedSet() ?? { members: this.character() }];
    return anyOf(sets, opening === '[^', ignoreCase);
  }

  private classMembers(): CharacterSet[] {
    const sets: CharacterSet[] = [];
    // A `]` that comes first is a member.
    do {
      const [, posix] = this.take(/\[:(\w+):\]/y) ?? [];
      // Java and Rust nest and intersect classes with these, which are plain members in Python.
      if (!posix && this.take(/&&|\[(?=[^\]]*\][^[]*\])/y)) throw new SyntaxError();
      const named = posix ? (posixSet(posix, this.reading) ?? unreadable()) : this.namedSet();
      sets.push(named ?? { members: this.range() });
    } while (!this.take(/\]/y));
    return sets;
  }

  private range(): string {
    const first = this.character();
    return this.take(/-(?!\]|\\[wdspWDSP])/y) ? `${first}-${this.character()}` : first;
  }

  private namedSet(): CharacterSet | undefined {
    const [, letter] = this.take(/\\([wds])/iy) ?? [];
    if (letter) return shorthandSet(letter, this.reading);
    const [, p, long, short] = this.take(/\\([pP])(?:\{([\w=]+)\}|([A-Z]))/y) ?? [];
    return p ? (propertySet(long ?? short ?? '', p === 'P') ?? unreadable()) : undefined;
  }

  private character(): string {
    const [, ...forms] =
      this.take(/\\(?:[xu]\{(\p{AHex}+)\}|x(\p{AHex}{2})|u(\p{AHex}{4})|U(\p{AHex}{8}))/uy) ?? [];
    const hex = forms.join('');
    if (hex) return escapeCodePoint(parseInt(hex, 16));
    const [, letter] = this.take(/\\([a-z\d])/iy) ?? [];
    if (letter) return escapeCodePoint(CONTROLS[letter] ?? unreadable());
    const [, plain = unreadable()] = this.take(/\\?(.)/suy) ?? [];
    return escapeCodePoint(plain.codePointAt(0));
  }
}

function unreadable(): never {
  throw new SyntaxError();
}
