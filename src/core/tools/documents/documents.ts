// Reads documents as text. Each format's code is loaded when the first such file is read.
import fs, { type Stats } from 'node:fs';
import path from 'node:path';
import { causeIn } from '../../../base/errors/errors.ts';
import { DocumentError } from './document-error.ts';
import { phrase, asClause, mapStrings } from '../../../base/l10n/phrase.ts';

export const MAX_DOCUMENT_MEGABYTES = 100;
const MAX_DOCUMENT_CHARACTERS = 20_000_000;
const MAX_CACHED_CHARACTERS = 50_000_000;

type Read = (bytes: Uint8Array) => string | Promise<string>;

const FORMATS: [extension: RegExp, load: () => Promise<Read>][] = [
  [/^\.do[ct][xm]$/, async () => (await import('./word/text.ts')).wordText],
  [/^\.xl[st][xm]$/, async () => (await import('./excel/text.ts')).excelText],
  [/^\.p(pt|ps|ot)[xm]$/, async () => (await import('./powerpoint.ts')).powerPointText],
  [/^\.pdf$/, async () => (await import('./pdf/text.ts')).pdfText],
];

const cache = new Map<string, { stamp: string; text: string | DocumentError }>();
let cachedCharacters = 0;

function loaderOf(file: string): (() => Promise<Read>) | undefined {
  const extension = path.extname(file).toLowerCase();
  return FORMATS.find(([pattern]) => pattern.test(extension))?.[1];
}

export function isDocument(file: string): boolean {
  return loaderOf(file) !== undefined;
}

export async function documentText(file: string, { ino, size, ctimeMs }: Stats): Promise<string> {
  const stamp = [ino, size, ctimeMs].join();
  let entry = cache.get(file);
  if (entry?.stamp !== stamp) {
    entry = { stamp, text: await parse(file) };
    const length = typeof entry.text === 'string' ? entry.text.length : 0;
    if ((cachedCharacters += length) > MAX_CACHED_CHARACTERS) {
      cache.clear();
      cachedCharacters = length;
    }
    cache.set(file, entry);
  }
  if (typeof entry.text === 'string') return entry.text;
  throw entry.text;
}

async function parse(file: string): Promise<string | DocumentError> {
  const bytes = fs.readFileSync(file);
  try {
    if (path.basename(file).startsWith('~$'))
      throw new DocumentError(
        phrase('it is the lock file that Office keeps beside an open document'),
      );
    if (bytes.length === 0) throw new DocumentError(phrase('it is empty'));
    const text = (await (await loaderOf(file)?.())?.(bytes)) ?? '';
    if (text.length <= MAX_DOCUMENT_CHARACTERS) return text;
    throw new DocumentError(
      phrase('it has more than {limit} characters', {
        limit: MAX_DOCUMENT_CHARACTERS.toLocaleString('en'),
      }),
    );
  } catch (error) {
    if (error instanceof DocumentError) return error;
    const cause = mapStrings(causeIn(error), (text) => text.replace(/\n.*/s, ''));
    return new DocumentError(
      phrase('it is damaged, or not what its name says ({cause})', {
        cause: asClause(cause, 100),
      }),
    );
  }
}
