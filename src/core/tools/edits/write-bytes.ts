// Puts an edit's bytes on the disk. A file is written in place, as the editor saves it, because a
// new file would lose its owner, its access lists, its extended attributes and its other names.
import type { Stats } from 'node:fs';
import fs, { type FileHandle } from 'node:fs/promises';
import path from 'node:path';
import { realPath, statOf } from '../../../base/real-paths.ts';
import { replaceFile } from '../../../base/replace-file.ts';
import { stampOf } from '../../../sandbox/journal/version.ts';
import { FileError, type WorkspacePath } from '../files/workspace.ts';
import { phrase } from '../../../base/l10n/phrase.ts';
import { retryWhileHeld } from '../../../base/windows/held-files.ts';

const { O_NOFOLLOW, O_NONBLOCK, O_WRONLY } = fs.constants;

/** `stats` is of the file as it was read. Rejects if the file has changed since. */
export async function writeInPlace(
  target: WorkspacePath,
  stats: Stats,
  bytes: Uint8Array,
): Promise<void> {
  const handle = await retryWhileHeld(() =>
    fs.open(target.real, O_WRONLY | O_NOFOLLOW | O_NONBLOCK),
  );
  try {
    // A running server could have put a link in place of a folder on the way to the file.
    const isSame = stampOf(await handle.stat()) === stampOf(stats);
    if (!isSame || realPath(target.real) !== target.real) throw changedJustNow(target);
    // The file grows first, so that a full disk stops the write before any old byte is lost.
    await writeAt(handle, bytes.subarray(stats.size), stats.size).catch(async (error: unknown) => {
      await handle.truncate(stats.size);
      throw error;
    });
    await writeAt(handle, bytes.subarray(0, stats.size), 0);
    await handle.truncate(bytes.length);
  } finally {
    await handle.close();
  }
}

/** Makes a new file at the path. One that was there keeps its old text under any other name. */
export async function writeAnew(
  target: WorkspacePath,
  stats: Stats | undefined,
  bytes: Uint8Array,
): Promise<void> {
  await fs.mkdir(path.dirname(target.real), { recursive: true });
  await replaceFile(target.real, async (temporary) => {
    await fs.writeFile(temporary, bytes, { flag: 'wx' });
    if (stats) await fs.chown(temporary, stats.uid, stats.gid).catch(() => undefined);
    if (stats) await fs.chmod(temporary, stats.mode);
    const now = statOf(target.real);
    const isSame = (now && stampOf(now)) === (stats && stampOf(stats));
    if (!isSame || realPath(temporary) !== temporary) throw changedJustNow(target);
  });
}

export function changedJustNow({ displayPath }: WorkspacePath): Error {
  return new FileError(displayPath, phrase('changed just now. Read it again'));
}

async function writeAt(handle: FileHandle, bytes: Uint8Array, position: number): Promise<void> {
  for (let done = 0; done < bytes.length;)
    done += (await handle.write(bytes, done, bytes.length - done, position + done)).bytesWritten;
}
