// Gives a path the bytes and the mode of a stored version.
import fs, { type Stats } from 'node:fs';
import { temporaryOf } from '../../../base/replace-file.ts';
import { retryWhileHeld } from '../../../base/windows/held-files.ts';
import { MAX_PACKED_BYTES } from '../../../sandbox/journal/copies.ts';
import { encodePath } from '../../../sandbox/journal/file-names.ts';
import type { FileVersion, Version } from '../../../sandbox/journal/version.ts';
import type { VersionStore } from '../version-store.ts';

const { COPYFILE_EXCL, COPYFILE_FICLONE, O_NOFOLLOW, O_NONBLOCK, O_WRONLY } = fs.constants;

/** `stats` is of what the path holds now. */
export async function writeVersion(
  file: string,
  stats: Stats | undefined,
  version: Extract<Version, { type: 'file' | 'link' }>,
  store: VersionStore,
): Promise<void> {
  if (version.type === 'file' && (await writeInPlace(file, stats, version, store))) return;
  const temporary = encodePath(temporaryOf(file));
  fs.rmSync(temporary, { force: true });
  try {
    if (version.type === 'link') fs.symlinkSync(encodePath(version.target), temporary);
    else {
      if (version.pack) fs.writeFileSync(temporary, await store.read(version), { flag: 'wx' });
      else
        await fs.promises.copyFile(
          store.pathOf(version.hash),
          temporary,
          COPYFILE_EXCL | COPYFILE_FICLONE,
        );
      // Windows changes a file's times only through a handle that can write.
      const access = process.platform === 'win32' ? O_WRONLY : 0;
      const handle = await fs.promises.open(temporary, O_NOFOLLOW | O_NONBLOCK | access);
      if (stats) await handle.chown(stats.uid, stats.gid).catch(() => undefined);
      else if (version.mtimeMs) await handle.utimes(new Date(), version.mtimeMs / 1000);
      await handle.chmod(version.mode).finally(() => handle.close());
    }
    // Windows does not replace a read-only file, as each of git's objects is.
    if (process.platform === 'win32' && stats?.isFile() && !(stats.mode & 0o200))
      await retryWhileHeld(() => fs.unlinkSync(encodePath(file)));
    await retryWhileHeld(() => fs.renameSync(temporary, encodePath(file)));
  } finally {
    fs.rmSync(temporary, { force: true });
  }
}

/**
 * A write in place keeps the file's owner, attributes and other names, and is far quicker than a
 * new file. A large file is replaced instead, so that it is never seen half written.
 */
async function writeInPlace(
  file: string,
  stats: Stats | undefined,
  version: FileVersion,
  store: VersionStore,
): Promise<boolean> {
  const isLinked = stats !== undefined && stats.nlink > 1;
  const isLarge = !version.pack && (version.size ?? Infinity) > MAX_PACKED_BYTES;
  if (isLinked ? stats.ino !== version.inode : isLarge || stats?.isFile() === false) return false;
  const bytes = isLarge ? undefined : await store.read(version);
  let fd;
  try {
    fd = fs.openSync(encodePath(file), stats ? O_WRONLY | O_NOFOLLOW | O_NONBLOCK : 'wx', 0o600);
  } catch {
    // A file that is read-only, or is running, can still be replaced.
    return false;
  }
  try {
    let size = 0;
    const pieces = bytes ? [bytes] : fs.createReadStream(store.pathOf(version.hash));
    for await (const piece of pieces as AsyncIterable<Buffer>) {
      fs.writeFileSync(fd, piece);
      size += piece.length;
    }
    if (stats && stats.size > size) fs.ftruncateSync(fd, size);
    if (!stats || (stats.mode & 0o7777) !== version.mode) fs.fchmodSync(fd, version.mode);
    if (!stats && version.mtimeMs) fs.futimesSync(fd, new Date(), version.mtimeMs / 1000);
    return true;
  } finally {
    fs.closeSync(fd);
  }
}
