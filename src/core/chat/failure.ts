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

export function remedyOf(error: unknown): Remedy | undefined {
  return error instanceof Failure ? error.remedy : undefined;
}
