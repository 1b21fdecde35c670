import { WordedError, causeIn } from '../../base/errors/errors.ts';
import { phrase, type Words } from '../../base/l10n/phrase.ts';
import type { Remedy } from './events.ts';

/** An error worded for the user: what failed, why, and what to do. */
export class Failure extends WordedError {
  constructor(
    message: Words,
    readonly remedy?: Remedy,
  ) {
    super(message);
  }
}

export function cannotSave(error: unknown): Failure {
  return new Failure(phrase('Cannot save the chat: {cause}', { cause: causeIn(error) }));
}

export function remedyOf(error: unknown): Remedy | undefined {
  return error instanceof Failure ? error.remedy : undefined;
}
