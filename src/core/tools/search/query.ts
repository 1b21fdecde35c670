// A query is matched by JavaScript, whose regular expressions `search_files` promises. ripgrep only
// narrows down the files, by the literal text that every match has to contain.
import { RegExpParser, visitRegExpAST, type AST } from '@eslint-community/regexpp';
import { spellingsOf } from './fold.ts';

/** Two kanji make a word, and a shorter English one is seldom the subject. */
const MIN_KEYWORD_BYTES = 5;

export interface Query {
  /** A pattern in Unicode mode that every matching line contains. It is empty if there is none. */
  required: string;
  /** The regular expression, where the query is one. */
  expression?: string;
}

export function queryOf(text: string, regex: boolean): Query {
  if (!regex) return { required: spellingsOf(text) };
  // A line matches `.*a` if it matches `a`, and trying the former at every position takes long.
  const source = new RegExp(text).source.replace(/^(\.\*\??)+(?![*+?{])/, '');
  const pattern = new RegExpParser().parsePattern(source);
  const literals = literalsOf(pattern.alternatives);
  return {
    required: literals.includes('') ? '' : literals.map(spellingsOf).join('|'),
    expression: withSpellings(pattern),
  };
}

/**
 * Returns the longest word of a query that is a phrase in plain words, perhaps in quotes or wildcards. Japanese has no
 * spaces, but its particles and endings are in hiragana.
 */
export function keywordOf(query: string): string | undefined {
  if (!/^[\p{L}\p{M}\p{N}\s、。？*"「」]+$/u.test(query)) return undefined;
  const words = query.trim().split(/[\s、。？*"「」\p{Script=Hiragana}]+/u);
  // A date or an amount is written in too many ways to be found.
  const [longest = ''] = words
    .filter((word) => !/^\p{N}/u.test(word))
    .sort((a, b) => b.length - a.length);
  return words.length > 1 && Buffer.byteLength(longest) >= MIN_KEYWORD_BYTES ? longest : undefined;
}

/** Returns a literal for each alternative. It is empty for one that requires none. */
function literalsOf(alternatives: AST.Alternative[]): string[] {
  const shortest = (literals: string[]): number =>
    Math.min(...literals.map(({ length }) => length));
  return alternatives.flatMap(({ elements }) => {
    const groups = elements.flatMap((element) => {
      const inner = element.type === 'Quantifier' && element.min > 0 ? element.element : element;
      if (inner.type === 'Character') return [[textOf([inner])]];
      return inner.type === 'Group' || inner.type === 'CapturingGroup'
        ? [literalsOf(inner.alternatives)]
        : [];
    });
    const choices = [...runsIn(elements).map((run) => [textOf(run)]), ...groups];
    return choices.reduce((best, next) => (shortest(next) > shortest(best) ? next : best), ['']);
  });
}

function runsIn(elements: AST.Element[]): AST.Character[][] {
  const runs: AST.Character[][] = [[]];
  for (const element of elements)
    if (element.type === 'Character') runs.at(-1)?.push(element);
    else runs.push([]);
  return runs.filter((run) => run.length > 0);
}

/** Returns nothing for text that no line can hold, and for half of a surrogate pair. */
function textOf(run: AST.Character[]): string {
  const text = String.fromCharCode(...run.map(({ value }) => value));
  return text.isWellFormed() && !/[\r\n]/.test(text) ? text : '';
}

/** Lets each literal match however it was typed. A class such as `[ぁ-ん]` keeps its meaning. */
function withSpellings(pattern: AST.Pattern): string {
  const runs: AST.Character[][] = [];
  visitRegExpAST(pattern, {
    onAlternativeEnter: ({ elements }) => void runs.push(...runsIn(elements)),
  });
  let source = pattern.raw;
  for (const run of runs.sort(([a], [b]) => (b?.start ?? 0) - (a?.start ?? 0))) {
    const [start, end] = [run[0]?.start, run.at(-1)?.end];
    const spellings = withoutUnicodeMode(spellingsOf(textOf(run)));
    if (spellings) source = `${source.slice(0, start)}${spellings}${source.slice(end)}`;
  }
  return source;
}

/** Unicode mode would refuse expressions that have always worked, such as `a\-b`. */
function withoutUnicodeMode(pattern: string): string {
  const narrow = pattern.replaceAll(String.raw`\u{e0100}-\u{e01ef}`, '');
  return /\\u\{\w{5}/.test(narrow)
    ? ''
    : narrow.replace(/\\u\{(\w+)\}/g, (_, code: string) => `\\u${code.padStart(4, '0')}`);
}
