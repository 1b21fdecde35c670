// On Windows a file cannot be replaced or removed while another program has it open. Virus scanners
// and the search indexer open each new file for a moment.
import { setTimeout as sleep } from 'node:timers/promises';
import { phrase } from '../l10n/phrase.ts';
import { isHeldElsewhere } from './rename.ts';

/** The pauses double from 10 ms up to this, and so add up to about five seconds. */
const LAST_PAUSE_MS = 2560;

/** This is the end of a sentence that begins with the file's name. */
export const HELD_ELSEWHERE = phrase('is open in another program, or protected');

export async function retryWhileHeld<T>(action: () => T | Promise<T>): Promise<T> {
  for (let pause = 10; ; pause *= 2) {
    try {
      return await action();
    } catch (error) {
      if (pause > LAST_PAUSE_MS || !isHeldElsewhere(error)) throw error;
    }
    await sleep(pause);
  }
}
