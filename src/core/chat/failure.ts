import { messageOf } from '../../base/errors/errors.ts';
import { phrase } from '../../base/l10n/translate.ts';
import type { Remedy } from './events.ts';

/** An error worded for the user: what failed, why, and what to do. */
export class Failure extends Error {
  constructor(
    message: string,
    readonly remedy?: Remedy,
  ) {
    super(message);
  }
}

export function cannotSave(error: unknown): Failure {
  return new Failure(phrase('Cannot save the chat: {cause}', { cause: messageOf(error) }));
}

export function remedyOf(error: unknown): Remedy | undefined {
  return error instanceof Failure ? error.remedy : undefined;
}
