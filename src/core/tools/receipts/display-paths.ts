import path from 'node:path';
import { isInside } from '../../../base/folders.ts';
import { realPath } from '../../../base/real-paths.ts';
import type { Workspace } from '../files/workspace.ts';

/**
 * Returns a function that names a real path as the built-in tools would. A path outside the
 * workspace stays absolute.
 */
export function displayPaths(workspace: Workspace): (file: string) => string {
  const folders = workspace
    .folders()
    .map(({ name, path: opened }) => ({ name, root: realPath(opened) ?? opened }));
  return (file) => {
    const folder = folders.find(({ root }) => isInside(root, file));
    if (!folder) return withBytesShown(file);
    const segments = path.relative(folder.root, file).split(path.sep);
    return withBytesShown(
      [folders.length > 1 ? folder.name : '', ...segments].filter(Boolean).join('/') || '.',
    );
  };
}

/** A byte of a name that is not UTF-8 shows as in `\x83`. */
function withBytesShown(name: string): string {
  return name.replace(
    /[\udc80-\udcff]/gu,
    (byte) => `\\x${(byte.charCodeAt(0) & 0xff).toString(16)}`,
  );
}
