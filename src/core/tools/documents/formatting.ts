// The formatting that changes what a text says: 10⁶ is not 106, and a struck-out 100 is no price.
import { inSymbolFont } from './symbol-fonts.ts';

export interface Formatting {
  font?: string;
  position?: string;
  struck?: boolean;
  hidden?: boolean;
}

/**
 * Each kind has a pair of Unicode's noncharacters, which no document holds. They stand around a run
 * until its paragraph is complete, so that neighbouring runs of one kind can be joined.
 */
const KINDS = [
  { open: '\ufdd0', close: '\ufdd1', show: superscript },
  { open: '\ufdd2', close: '\ufdd3', show: subscript },
  { open: '\ufdd4', close: '\ufdd5', show: (text: string) => `~~${text}~~` },
  { open: '\ufdd6', close: '\ufdd7', show: (text: string) => `[Hidden: ${text}]` },
].map((kind) => ({ ...kind, pattern: new RegExp(`${kind.open}([^]*?)${kind.close}`, 'g') }));
const ANY_MARK = /[\ufdd0-\ufdd7]/;

const PLAIN = '0123456789+-−=()';
const [RAISED, LOWERED] = ['⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾', '₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎'];

/** Pass the result to `showFormatting`, together with the runs beside it. */
export function markFormatting(
  text: string,
  { font, position, struck, hidden }: Formatting,
): string {
  const applies = [position === 'superscript', position === 'subscript', struck, hidden];
  return KINDS.reduce(
    (inner, { open, close }, at) => (inner && applies[at] ? open + inner + close : inner),
    inSymbolFont(text, font),
  );
}

export function showFormatting(marked: string): string {
  if (!ANY_MARK.test(marked)) return marked;
  const joined = KINDS.reduceRight(
    (text, { open, close }) => text.replaceAll(close + open, ''),
    marked,
  );
  return KINDS.reduce(
    (text, { pattern, show }) =>
      text.replace(pattern, (_, inner: string) =>
        inner.trim() ? inner.replace(/\S([^]*\S)?/, show) : inner,
      ),
    joined,
  );
}

export function superscript(text: string): string {
  return /^[®™©*†‡]+$/.test(text) ? text : (shifted(text, RAISED) ?? `^(${text})`);
}

export function subscript(text: string): string {
  return shifted(text, LOWERED) ?? `_(${text})`;
}

function shifted(text: string, forms: string): string | undefined {
  const each = Array.from(text, (character) => forms[PLAIN.indexOf(character.normalize('NFKC'))]);
  return each.includes(undefined) ? undefined : each.join('');
}
