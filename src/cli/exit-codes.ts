import type { Ending } from '../core/chat/events.ts';

/** Those above 128 are what a shell reports for a program that the signal has ended. */
export const EXIT = {
  answered: 0,
  failed: 1,
  usage: 2,
  denied: 3,
  limit: 4,
  SIGHUP: 129,
  SIGINT: 130,
  SIGPIPE: 141,
  SIGTERM: 143,
};

/** A mistake in the arguments, on stdin or in a file that configures the run. Nothing has run. */
export class UsageError extends Error {}

/** A denial outranks a limit, because a model that is denied often tries again until it reaches one. */
export function exitCodeOf({ reason }: Ending, hasDenied: boolean): number {
  switch (reason) {
    case 'answered':
      return hasDenied ? EXIT.denied : EXIT.answered;
    case 'cap':
    case 'tokens':
    case 'cost':
    case 'repeat':
    case 'length':
      return hasDenied ? EXIT.denied : EXIT.limit;
    case 'failed':
    case 'refusal':
    case 'steered':
    case 'stopped':
    case 'interrupted':
      return EXIT.failed;
  }
}
