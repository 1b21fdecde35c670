import fs from 'node:fs/promises';
import path from 'node:path';
import { digestOf } from './digest.ts';
import { retryWhileHeld } from './windows/held-files.ts';

/**
 * Has `create` make a temporary file, and renames that over `file`. A crash or a full disk then
 * leaves either the old file or the new one, and never half of one.
 */
export async function replaceFile(
  file: string,
  create: (temporary: string) => Promise<unknown>,
): Promise<void> {
  const temporary = temporaryOf(file);
  await fs.rm(temporary, { force: true });
  try {
    await create(temporary);
    await retryWhileHeld(() => fs.rename(temporary, file));
  } catch (error) {
    await retryWhileHeld(() => fs.rm(temporary, { force: true }));
    throw error;
  }
}

/** The name depends only on the file, so that the next attempt clears what a crash left behind. */
export function temporaryOf(file: string): string {
  return path.join(path.dirname(file), `.rootbound-${digestOf(path.basename(file)).slice(0, 12)}`);
}
