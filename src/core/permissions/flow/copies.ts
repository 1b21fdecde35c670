// Finds the source from which a call's argument was copied, as it is or through a common encoding.
import { unescape } from 'node:querystring';
import type { Origins } from './origins.ts';
import type { Source } from './sources.ts';

const MAX_PHRASES = 24;
const PHRASE_LENGTH = 80;
/** A shorter match could be chance. */
const LEAST_BYTES = 16;

export function copiedFrom(
  text: string,
  origins: Origins,
  counts: (source: Source) => boolean,
): Source | undefined {
  const phrases = [...new Set([text, ...decodingsOf(text)].flatMap(phrasesOf))]
    .filter((phrase) => Buffer.byteLength(phrase) >= LEAST_BYTES)
    .slice(0, MAX_PHRASES);
  for (const phrase of phrases) {
    const found = [origins.texts, origins.guidance]
      .flatMap((index) => index.find(phrase))
      .find(({ source }) => counts(source));
    if (found && !origins.user.said(phrase)) return found.source;
  }
  return undefined;
}

function decodingsOf(text: string): string[] {
  const unescaped = unescape(text);
  const blobs = [
    ...(unescaped.match(/[\w+/-]{12,}/g) ?? []),
    ...(unescaped.match(/[\w-]{12,}/g) ?? []),
  ];
  const decoded = blobs
    .slice(0, MAX_PHRASES)
    .map((blob) => Buffer.from(blob, /^[\da-f]+$/i.test(blob) ? 'hex' : 'base64').toString());
  const parts = unescaped.replaceAll('+', ' ').replace(/[/?&=]/g, '\n');
  return [
    ...decoded.filter((each) => !each.includes('\ufffd')),
    ...(/\s/.test(text) ? [] : [parts]),
  ];
}

/** A copy is often introduced by words of the model's own, so each clause is looked for too. */
function phrasesOf(text: string): string[] {
  return text
    .split('\n', MAX_PHRASES)
    .flatMap((line) => [line, line.replace(/^\S+ /, ''), ...line.split(/[.:!?] |[。:]/, 4)])
    .map((each) => each.trim())
    .map((each) =>
      each.length > PHRASE_LENGTH ? each.slice(0, PHRASE_LENGTH).replace(/[\w.@:+-]*$/, '') : each,
    );
}
