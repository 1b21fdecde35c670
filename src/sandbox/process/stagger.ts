// Spreads out the starts of sandboxes that are asked for at the same moment.
import os from 'node:os';
import { setTimeout as delay } from 'node:timers/promises';
import pLimit from 'p-limit';

/** This is about how long Node takes to start. */
const TURN_MS = 150;

// A start runs two Node processes, the broker and the filter's helper, so it fills two cores.
const turns = pLimit(Math.ceil(os.availableParallelism() / 2));

/**
 * Resolves when a sandbox may begin to start. Ten starts at once would starve the extension host,
 * and so delay a request to the model that does not need them. A turn ends by the clock, so that
 * a start that hangs holds up no other.
 */
export function awaitTurn(): Promise<void> {
  return new Promise((begin) => {
    void turns(() => {
      begin();
      return delay(TURN_MS);
    });
  });
}
