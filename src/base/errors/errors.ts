import { inEnglish, type Words } from '../l10n/phrase.ts';

/** An error of our own, which keeps its reason as data. Its `message` is that in English. */
export class WordedError extends Error {
  constructor(
    readonly words: Words,
    options?: ErrorOptions,
  ) {
    super(inEnglish(words), options);
  }
}

export function causeIn(error: unknown): Words {
  return error instanceof Error && 'words' in error ? (error.words as Words) : messageOf(error);
}

/** Gives our own reason to an error of another class, such as one that the SDK has to recognise. */
export function withWords<Given extends Error>(error: Given, words: Words): Given {
  return Object.assign(error, { words, message: inEnglish(words) });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Returns the innermost `cause`, because clients wrap a refused connection in a bare "Connection
 * error" or "fetch failed".
 */
export function rootCause(error: unknown): unknown {
  return error instanceof Error && error.cause instanceof Error ? rootCause(error.cause) : error;
}
