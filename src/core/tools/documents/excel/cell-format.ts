// Shows a number as Excel does, by its cell's format.
import { format, isDateFormat } from 'numfmt';

/** These are the ways to write a negative number. A minus in an exponent is none of them. */
const NEGATIVE = /(?<!\de)[-−－]|[▲△]|[(（].*\d.*[)）]/i;
const DAY_MS = 86_400_000;
/** The serial number of 1970-01-01, and the days between Excel's two systems of dates. */
const UNIX_EPOCH = 25_569;
export const DAYS_FROM_1900_TO_1904 = 1462;

/**
 * The formats that a file names only by number (ECMA-376, part 1, 18.8.30). Those from 27 on are the
 * Japanese ones. Excel shows 14 and 22 in the reader's own locale, for which ISO dates stand here.
 */
export const BUILT_IN_FORMATS = new Map<number, string>(
  (
    [
      [[1], '0'],
      [[2], '0.00'],
      [[3], '#,##0'],
      [[4], '#,##0.00'],
      [[5, 6], '#,##0'],
      [[7, 8], '#,##0.00'],
      [[9], '0%'],
      [[10], '0.00%'],
      [[11], '0.00E+00'],
      [[12], '# ?/?'],
      [[13], '# ??/??'],
      [[14], 'yyyy-mm-dd'],
      [[15], 'd-mmm-yy'],
      [[16], 'd-mmm'],
      [[17], 'mmm-yy'],
      [[18], 'h:mm AM/PM'],
      [[19], 'h:mm:ss AM/PM'],
      [[20], 'h:mm'],
      [[21], 'h:mm:ss'],
      [[22], 'yyyy-mm-dd h:mm'],
      [[27, 36, 50, 57], '[$-411]ge.m.d'],
      [[28, 29, 51, 54, 58], '[$-411]ggge"年"m"月"d"日"'],
      [[30], 'm/d/yy'],
      [[31], 'yyyy"年"m"月"d"日"'],
      [[32], 'h"時"mm"分"'],
      [[33], 'h"時"mm"分"ss"秒"'],
      [[34, 52, 55], 'yyyy"年"m"月"'],
      [[35, 53, 56], 'm"月"d"日"'],
      [[37, 38], '#,##0;-#,##0'],
      [[39, 40], '#,##0.00;-#,##0.00'],
      [[41, 42], '#,##0'],
      [[43, 44], '#,##0.00'],
      [[45], 'mm:ss'],
      [[46], '[h]:mm:ss'],
      [[47], 'mm:ss.0'],
      [[48], '##0.0E+0'],
    ] as const
  ).flatMap(([ids, pattern]) => ids.map((id) => [id, pattern] as const)),
);

const eras = (era: 'long' | 'narrow'): Intl.DateTimeFormat =>
  new Intl.DateTimeFormat('ja-JP-u-ca-japanese', { era, year: 'numeric', timeZone: 'UTC' });
const ERAS = { long: eras('long'), narrow: eras('narrow') };

/** `offset` is added to a date, for a workbook that counts from 1904. */
export function formatCell(value: number, pattern: string | undefined, offset: number): string {
  // Excel keeps 15 digits. In a narrow column it shows fewer, which would cut an id.
  const plain = String(Number(value.toPrecision(15)));
  if (!pattern || /^(general|g\/標準|@)$/i.test(pattern)) return plain;
  try {
    const readable = pattern
      .replace(/\[DBNum\d\]/gi, '')
      .replace(/G\/標準/gi, 'General')
      .replace(/\[\$-(ja-JP|x-sys)[^\]]*\]/gi, '[$-411]');
    const isDate =
      isDateFormat(withJapaneseDates(readable, 1)) || withJapaneseDates(readable, 1) !== readable;
    const serial = isDate && !/\[[hms]+\]/i.test(readable) ? value + offset : value;
    const shown = format(withJapaneseDates(readable, serial), serial).trim();
    if (!shown) return value === 0 ? '' : `[Hidden: ${plain}]`;
    if (/^#+$/.test(shown)) return plain;
    // Many formats show a loss only by its colour.
    return value < 0 && !isDate && /[1-9]/.test(shown) && !NEGATIVE.test(shown)
      ? `-${shown}`
      : shown;
  } catch {
    return plain;
  }
}

/** The library knows neither the eras of Japan nor its `aaa` for a weekday, so they become text. */
function withJapaneseDates(pattern: string, serial: number): string {
  const date = new Date((Math.floor(serial) - UNIX_EPOCH) * DAY_MS);
  const part = (style: keyof typeof ERAS, type: string): string =>
    ERAS[style].formatToParts(date).find((each) => each.type === type)?.value ?? '';
  const hasEra = /\[\$-\w*411\]|g+e/i.test(pattern.replace(/general/gi, ''));
  return pattern.replace(
    /"[^"]*"|\[[^\]]*\]|[\\_*].|general|e[+-]|am\/pm|(g+|e+|a{3,4})/gi,
    (whole, token = '') => {
      const { length } = whole;
      if (/^a/i.test(token as string))
        return `"${'日月火水木金土'.charAt(date.getUTCDay())}${length > 3 ? '曜日' : ''}"`;
      if (!token || !hasEra) return whole;
      if (/^e/i.test(whole))
        return `"${part('narrow', 'year').replace('元', '1').padStart(length, '0')}"`;
      return `"${length === 1 ? part('narrow', 'era') : part('long', 'era').slice(0, length === 2 ? 1 : undefined)}"`;
    },
  );
}
