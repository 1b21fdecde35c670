import { phrase } from '../../../base/l10n/phrase.ts';
import { WordedError } from '../../../base/errors/errors.ts';

/** The editor's names, and Windows', for the encodings that the Encoding Standard calls otherwise. */
const ALIASES: Record<string, string | undefined> = {
  shiftjis: 'shift_jis',
  cp932: 'shift_jis',
  eucjp: 'euc-jp',
  jis: 'iso-2022-jp',
  iso2022jp: 'iso-2022-jp',
  euckr: 'euc-kr',
  cp949: 'euc-kr',
  cp950: 'big5',
  utf8bom: 'utf-8',
  utf16: 'utf-16le',
  utf16le: 'utf-16le',
  utf16be: 'utf-16be',
};

const EDITOR_NAMES: Record<string, string | undefined> = {
  big5: 'cp950',
  ibm866: 'cp866',
  macintosh: 'macroman',
};

/** As in the editor and in git, a null byte near the start makes a file binary. */
export const SNIFFED_BYTES = 8000;

export function standardEncoding(name: string): string | undefined {
  const label =
    ALIASES[name.toLowerCase().replace(/[-_ ]/g, '')] ?? name.replace(/^windows(?=\d)/, 'windows-');
  try {
    return new TextDecoder(label).encoding;
  } catch {
    return undefined;
  }
}

/** Returns the editor's name for an encoding that `standardEncoding` has named. */
export function editorEncoding(encoding: string): string {
  return EDITOR_NAMES[encoding] ?? encoding.replace(/[-_]/g, '');
}

/** Checks a tool's argument. */
export function encodingNamed(name: string | undefined): string | undefined {
  const encoding = name ? standardEncoding(name) : undefined;
  if (encoding || !name) return encoding;
  throw new WordedError(
    phrase(
      'There is no encoding "{name}". Some are shift_jis, euc-jp, iso-2022-jp, utf-16le and windows-1252.',
      { name },
    ),
  );
}

export function markedEncoding([first, second, third]: Uint8Array): string | undefined {
  if (first === 0xef && second === 0xbb && third === 0xbf) return 'utf-8';
  if (first === 0xff && second === 0xfe) return 'utf-16le';
  return first === 0xfe && second === 0xff ? 'utf-16be' : undefined;
}

/** Returns undefined unless every byte is valid in the encoding. */
export function decodeStrictly(bytes: Uint8Array, encoding: string): string | undefined {
  try {
    const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
    // ISO-2022-JP is all ASCII, and so is valid in other encodings without being readable.
    return text.includes('\x1b$B') ? undefined : text;
  } catch {
    return undefined;
  }
}
