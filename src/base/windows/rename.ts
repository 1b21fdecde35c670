import fs from 'node:fs';

/** The pauses block the process, so they add up to little more than a second. */
const LAST_PAUSE_MS = 640;

/** Whether a file call may have failed only because another program has the file open. */
export function isHeldElsewhere(error: unknown): boolean {
  return process.platform === 'win32' && /^\w+: E(PERM|ACCES|BUSY)/.test(String(error));
}

/** Renames a file, and waits for a scanner that holds it. Code that can wait uses `retryWhileHeld`. */
export function renameSync(from: string, to: string): void {
  retrySync(() => fs.renameSync(from, to));
}

/** Removes a file if it exists, and waits in the same way. */
export function removeSync(file: string): void {
  retrySync(() => fs.rmSync(file, { force: true }));
}

function retrySync(action: () => void): void {
  for (let pause = 10; ; pause *= 2) {
    try {
      return action();
    } catch (error) {
      if (pause > LAST_PAUSE_MS || !isHeldElsewhere(error)) throw error;
    }
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pause);
  }
}
