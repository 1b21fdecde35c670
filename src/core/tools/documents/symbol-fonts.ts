// In a symbol font, the letter m is drawn as μ. Office stores the letter, or its code plus 0xF000.

/** Adobe's Symbol encoding, from 0x20 and from 0xA0. The pieces of large brackets are left out. */
const SYMBOL = {
  low: ' !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼',
  high: '€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑',
};
const codesFrom = (first: number, characters: string): [number, string][] =>
  Array.from(characters, (character, at) => [first + at, character]);

/** Of the pictures, these are the ones that forms and lists use. */
const FONTS = new Map<string, Map<number, string>>([
  [
    'symbol',
    new Map([
      ...codesFrom(0x20, SYMBOL.low),
      ...codesFrom(0xa0, SYMBOL.high),
      ...codesFrom(0xf1, '〉∫'),
    ]),
  ],
  [
    'wingdings',
    new Map([
      ...[
        codesFrom(0x20, ' '),
        codesFrom(0x4a, '☺'),
        codesFrom(0x4c, '☹'),
        codesFrom(0x6c, '●❍■☐☐☐☐'),
      ].flat(),
      ...[
        codesFrom(0x78, '☒'),
        codesFrom(0x9f, '•'),
        codesFrom(0xa1, '○'),
        codesFrom(0xa7, '▪☐'),
      ].flat(),
      ...[
        codesFrom(0xd8, '➢'),
        codesFrom(0xdf, '←→↑↓'),
        codesFrom(0xe7, '←→↑↓'),
        codesFrom(0xfb, '✗✓☒☑'),
      ].flat(),
    ]),
  ],
  [
    'wingdings 2',
    new Map([...codesFrom(0x20, ' '), ...codesFrom(0x4f, '✗✓☒☑☒☒'), ...codesFrom(0xa3, '☐')]),
  ],
  ['wingdings 3', new Map(codesFrom(0x20, ' '))],
  ['webdings', new Map(codesFrom(0x20, ' '))],
]);

export function inSymbolFont(text: string, font: string | undefined): string {
  const known = FONTS.get(font?.toLowerCase() ?? '');
  if (!known) return text;
  return text.replace(/[ -\xff\uf020-\uf0ff]/g, (character) => {
    const code = character.charCodeAt(0) & 0xff;
    return known.get(code) ?? `[Symbol ${code} of ${font ?? ''}]`;
  });
}

/** A symbol that was inserted by its code is named if its font is not known. */
export function symbolOf(code: number, font: string | undefined): string {
  const character = inSymbolFont(String.fromCharCode(code), font);
  return /\p{Co}/u.test(character)
    ? `[Symbol ${code & 0xff} of ${font ?? 'an unknown font'}]`
    : character;
}
