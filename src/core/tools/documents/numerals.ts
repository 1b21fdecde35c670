// Writes a list's number in its format, so that "clause (c)" finds the item that the page calls so.

const KANA = {
  aiueo:
    'アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワヲン',
  iroha:
    'イロハニホヘトチリヌルヲワカヨタレソツネナラムウヰノオクヤマケフコエテアサキユメミシヱヒモセスン',
};
const KANJI = '〇一二三四五六七八九';
const ROMAN = Object.entries({
  M: 1000,
  CM: 900,
  D: 500,
  CD: 400,
  C: 100,
  XC: 90,
  L: 50,
  XL: 40,
  X: 10,
  IX: 9,
  V: 5,
  IV: 4,
  I: 1,
});
/** Past this, a number in letters or Roman numerals would be thousands of characters long. */
const MAX_SPELLED = 4000;

/** `format` is a name of Word's `ST_NumberFormat`. One that is not known gives digits. */
export function numeral(number: number, format = 'decimal'): string {
  if (format === 'none') return '';
  if (format === 'decimalZero') return String(number).padStart(2, '0');
  if (format.startsWith('decimalFullWidth')) return inDigits(number, '０１２３４５６７８９');
  return (number >= 1 && number < MAX_SPELLED && spelled(number, format)) || String(number);
}

function spelled(number: number, format: string): string | undefined {
  switch (format.replace('FullWidth', '')) {
    case 'upperLetter':
      return String.fromCharCode(65 + ((number - 1) % 26)).repeat(Math.ceil(number / 26));
    case 'upperRoman':
      return roman(number);
    case 'lowerLetter':
    case 'lowerRoman':
      return spelled(number, format.replace('lower', 'upper'))?.toLowerCase();
    case 'decimalEnclosedCircle':
    case 'decimalEnclosedCircleChinese':
      return number <= 20 ? String.fromCharCode(0x245f + number) : undefined;
    case 'aiueo':
      return KANA.aiueo[(number - 1) % KANA.aiueo.length];
    case 'iroha':
      return KANA.iroha[(number - 1) % KANA.iroha.length];
    case 'ideographTraditional':
      return '甲乙丙丁戊己庚辛壬癸'[number - 1];
    case 'ideographZodiac':
      return '子丑寅卯辰巳午未申酉戌亥'[number - 1];
    case 'ideographDigital':
      return inDigits(number, KANJI);
    case 'japaneseCounting':
    case 'chineseCounting':
    case 'chineseCountingThousand':
      return counted(number);
    default:
      return undefined;
  }
}

function inDigits(number: number, digits: string): string {
  return String(number).replace(/\d/g, (digit) => digits.charAt(Number(digit)));
}

function roman(number: number): string {
  const [letters, value] = ROMAN.find(([, each]) => each <= number) ?? [];
  return letters && value ? letters + roman(number - value) : '';
}

function counted(number: number): string {
  return Array.from(String(number).padStart(4, '0'), (digit, at) => {
    const unit = '千百十'.charAt(at);
    return digit === '0' ? '' : (digit === '1' && unit ? '' : KANJI.charAt(Number(digit))) + unit;
  }).join('');
}
