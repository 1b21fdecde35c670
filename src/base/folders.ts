import { realpathSync, statSync } from 'node:fs';
import path, { type PlatformPath } from 'node:path';

export interface Folder {
  /** Unique within the workspace. */
  name: string;
  path: string;
}

/** Replaces a leading `~`, as a shell does. */
export function expandHome(written: string, home: string): string {
  return written.replace(/^~(?=$|[\\/])/, () => home);
}

/** Whether `target` is `folder` or lies below it. Both must be absolute, with links resolved. */
export function isInside(folder: string, target: string, rules: PlatformPath = path): boolean {
  const relative = rules.relative(folder, target);
  return relative.split(rules.sep)[0] !== '..' && !rules.isAbsolute(relative);
}

/** On Windows, merely looking for a file on a network share contacts its host and signs in there. */
export function isOnOtherShare(file: string, known: readonly string[]): boolean {
  return file.startsWith('\\') && !known.some((each) => isInside(path.parse(each).root, file));
}

export function isInsideAny(folders: readonly string[], target: string): boolean {
  return folders.some((folder) => isInside(folder, target));
}

/**
 * Returns a server's roots: the open folders, or the `chosen` paths within them. A path is left out
 * if it no longer exists, or if a symlink leads it out of its folder.
 */
export function rootsAmong(
  folders: readonly Folder[],
  chosen: readonly string[] | undefined,
): Folder[] {
  return (chosen ?? folders.map(({ path }) => path)).flatMap((target) => {
    const folder =
      folders.find(({ path }) => path === target) ??
      folders.find(({ path }) => isInside(path, target));
    if (!folder || !isDirectoryIn(folder.path, target)) return [];
    const below = path.relative(folder.path, target).split(path.sep).filter(Boolean);
    return [{ name: [folder.name, ...below].join('/'), path: path.resolve(target) }];
  });
}

function isDirectoryIn(folder: string, target: string): boolean {
  try {
    return isInside(realpathSync(folder), realpathSync(target)) && statSync(target).isDirectory();
  } catch {
    return false;
  }
}
