// Japanese can be typed in many ways that read the same: in full or half width, in hiragana or
// katakana, with a voicing mark as a character of its own, and with several dashes and tildes.

const INVISIBLE = /\p{Default_Ignorable_Code_Point}/gu;
/** These are the blocks of letters, symbols and kana, and those of their compatibility forms. */
const BLOCKS = [
  [0x20, 0x24f],
  [0x2000, 0x2fdf],
  [0x3000, 0x33ff],
  [0xf900, 0xfb06],
  [0xff00, 0xffef],
] as const;
/** These are the joiners and variation selectors, which can stand after any character. */
const HIDDEN = String.raw`[\u{200b}-\u{200d}\u{fe00}-\u{fe0f}\u{e0100}-\u{e01ef}]?`;
const MAX_FORM_LENGTH = 6;

/** Removes the differences that a reader cannot see in a file's name. */
export function withoutInvisibleDifferences(text: string): string {
  return text
    .replace(/゛/g, '\u3099')
    .replace(/゜/g, '\u309a')
    .normalize('NFKC')
    .replace(INVISIBLE, '')
    .replace(/[‐-―−]/g, '-')
    .replace(/〜/g, '~');
}

/** Returns the same text for every way of typing it. */
export function fold(text: string): string {
  return withoutInvisibleDifferences(text)
    .toLowerCase()
    .replace(/[ァ-ヶ]/g, (kana) => String.fromCharCode(kana.charCodeAt(0) - 0x60));
}

let forms: Map<string, string[]> | undefined;

/** Returns the characters that fold to a text, such as ㈱ for (株). */
function formsOf(folded: string): string[] {
  if (!forms) {
    forms = new Map();
    for (const [first, last] of BLOCKS)
      for (let code = first; code <= last; code++) {
        const character = String.fromCharCode(code);
        const key = fold(character);
        if (key !== character) forms.set(key, [...(forms.get(key) ?? []), character]);
      }
  }
  return forms.get(folded) ?? [];
}

function escaped(character: string): string {
  return /^[a-z\d]$/i.test(character)
    ? character
    : `\\u{${character.codePointAt(0)?.toString(16) ?? ''}}`;
}

function anyForm(character: string): string {
  return `[${[character, ...formsOf(character)].map(escaped).join('')}]`;
}

function spellingsOfCharacter(character: string): string {
  const [base = '', mark] = character.normalize('NFD');
  const spacing = mark === '\u3099' ? '゛' : mark === '\u309a' ? '゜' : '';
  const parts = Array.from(character.normalize('NFD').slice(base.length), anyForm).join('');
  const composed = mark
    ? `(?:${anyForm(character)}|${anyForm(base)}(?:${parts}${spacing && `|${spacing}`}))`
    : anyForm(character);
  return character < '\x80' ? composed : composed + HIDDEN;
}

/**
 * Returns a pattern that matches every way of typing a text, when case is ignored. JavaScript, in
 * Unicode mode, and ripgrep both read it.
 */
export function spellingsOf(text: string): string {
  const characters = Array.from(fold(text) || text);
  let pattern = '';
  for (let at = 0; at < characters.length;) {
    let length = Math.min(MAX_FORM_LENGTH, characters.length - at);
    const whole = (): string[] => formsOf(characters.slice(at, at + length).join(''));
    while (length > 1 && whole().length === 0) length--;
    const spelt = characters
      .slice(at, at + length)
      .map(spellingsOfCharacter)
      .join('');
    pattern += length > 1 ? `(?:${spelt}|[${whole().map(escaped).join('')}])` : spelt;
    at += length;
  }
  return pattern;
}
