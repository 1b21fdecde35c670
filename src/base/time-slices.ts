import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 8;

/** All loops share this, or one that follows another with no pause would lengthen its slice. */
let endsAt: number | undefined;

/**
 * Lets long synchronous work share the thread. Synchronous file calls are several times faster than
 * asynchronous ones, so a loop makes them directly and awaits `pause` whenever a slice is `over`.
 */
export class TimeSlices {
  constructor() {
    beginSlice();
  }

  get over(): boolean {
    return performance.now() > beginSlice();
  }

  async pause(): Promise<void> {
    await setImmediate();
    beginSlice();
  }
}

/** Returns the end of the current slice, which lasts until the event loop has had a turn. */
function beginSlice(): number {
  if (endsAt === undefined) void setImmediate().then(() => (endsAt = undefined));
  return (endsAt ??= performance.now() + SLICE_MS);
}
