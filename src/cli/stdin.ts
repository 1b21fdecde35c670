import fs from 'node:fs';
import tty from 'node:tty';
import { decodeText, MAX_BYTES, tooLarge } from './platform/text-files.ts';

/**
 * A shell's pipe may have a slow program at its other end. A socket is what a parent process leaves
 * open by default, mostly with nothing to send.
 */
const FIRST_BYTE_MS = { pipe: 3000, other: 200 };

/** Resolves to undefined if stdin stays open and silent, unless `isAwaited`. */
export async function readStdin(
  isAwaited: boolean,
  encoding?: string,
): Promise<string | undefined> {
  const stats = statsOfStdin();
  if (!stats || (tty.isatty(0) && !isAwaited)) return '';
  if (stats.isFile() && stats.size > MAX_BYTES) throw tooLarge('stdin');
  const waitMs = stats.isFIFO() ? FIRST_BYTE_MS.pipe : FIRST_BYTE_MS.other;
  const bytes = stats.isFile()
    ? fs.readFileSync(0)
    : await readStream(isAwaited ? undefined : waitMs);
  return bytes && decodeText(bytes, 'stdin', encoding);
}

/** On Windows a closed stdin has no stats. */
function statsOfStdin(): fs.Stats | undefined {
  try {
    return fs.fstatSync(0);
  } catch {
    return undefined;
  }
}

function readStream(waitMs: number | undefined): Promise<Buffer | undefined> {
  const { stdin } = process;
  const chunks: Buffer[] = [];
  let size = 0;
  return new Promise((resolve, reject) => {
    // On a busy machine the timer can fire before input that is waiting, so that gets its turn first.
    const giveUp = (): unknown => setImmediate(() => size === 0 && resolve(void stdin.pause()));
    if (waitMs) setTimeout(giveUp, waitMs);
    stdin.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      size += chunk.length;
      if (size <= MAX_BYTES) return;
      stdin.destroy();
      reject(tooLarge('stdin'));
    });
    stdin.on('end', () => resolve(Buffer.concat(chunks))).on('error', reject);
  });
}
