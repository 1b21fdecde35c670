// Turns a file into text. This is synchronous where it can be, since it mostly runs on a thread.
import fs from 'node:fs';
import { causeIn } from '../../../base/errors/errors.ts';
import { documentText, isDocument, MAX_DOCUMENT_MEGABYTES } from '../documents/documents.ts';
import { decodeStrictly, markedEncoding, SNIFFED_BYTES } from './decode.ts';
import { joinWithOr, phrase, type Words } from '../../../base/l10n/phrase.ts';
import { isHeldElsewhere } from '../../../base/windows/rename.ts';
import { HELD_ELSEWHERE } from '../../../base/windows/held-files.ts';

export const MAX_TEXT_MEGABYTES = 20;

const OTHER_DOCUMENT = /\.(doc|xlsb?|ppt|od[tsp])$/i;

export type Unread = 'large' | 'binary' | 'undecodable' | 'unreadable';

export interface Source {
  real: string;
  /** The encodings to try, in order, for a file that has no byte order mark. */
  encodings: string[];
  /** The text as the editor has decoded it, where only the editor knows the encoding. */
  decoded?: string;
}

/** An undecodable file has text too, with a replacement character for each byte that is invalid. */
export interface Contents {
  text: string;
  unread?: Unread;
  /** The end of a sentence that begins with the file's name. */
  why?: Words;
}

export async function contentsOf({ real, encodings, decoded }: Source): Promise<Contents> {
  if (decoded !== undefined) return { text: decoded };
  const refuse = (unread: Unread, why: Words): Contents => ({ text: '', unread, why });
  try {
    const stats = fs.lstatSync(real);
    // Reading a pipe or a device might never end.
    if (!stats.isFile()) return refuse('unreadable', phrase('is not a regular file'));
    const limit = isDocument(real) ? MAX_DOCUMENT_MEGABYTES : MAX_TEXT_MEGABYTES;
    if (stats.size > limit * 2 ** 20)
      return refuse('large', phrase('is larger than {limit} MB', { limit }));
    if (isDocument(real)) return { text: await documentText(real, stats) };

    const head = headOf(real);
    const marked = markedEncoding(head);
    const possible = marked
      ? [marked]
      : encodings.filter((encoding) => encoding.startsWith('utf-16') || !head.includes(0));
    const [first] = possible;
    if (!first && OTHER_DOCUMENT.test(real))
      return refuse(
        'unreadable',
        phrase('is in a format that is not read. Save it as .docx, .xlsx, .pptx or PDF'),
      );
    if (!first)
      return refuse(
        'binary',
        phrase('is a binary file. If it is UTF-16, set encoding to "utf-16le"'),
      );
    const bytes = head.length < SNIFFED_BYTES ? head : fs.readFileSync(real);
    for (const encoding of possible) {
      const text = decodeStrictly(bytes, encoding);
      if (text !== undefined) return { text };
    }
    const why = phrase('is not valid {possible}', { possible: joinWithOr(possible) });
    return { text: new TextDecoder(first).decode(bytes), unread: 'undecodable', why };
  } catch (error) {
    if (isHeldElsewhere(error)) return refuse('unreadable', HELD_ELSEWHERE);
    const { code } = error as NodeJS.ErrnoException;
    return refuse('unreadable', phrase('cannot be read: {code}', { code: code ?? causeIn(error) }));
  }
}

function headOf(file: string): Buffer {
  const descriptor = fs.openSync(file, 'r');
  try {
    const head = Buffer.allocUnsafe(SNIFFED_BYTES);
    return head.subarray(0, fs.readSync(descriptor, head));
  } finally {
    fs.closeSync(descriptor);
  }
}

export function linesOf(text: string): string[] {
  const lines = text.split(/\r\n?|\n/);
  return lines.at(-1) === '' ? lines.slice(0, -1) : lines;
}
