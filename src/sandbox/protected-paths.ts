// The places inside a root that a server must not read, or must not write.
import path from 'node:path';
import { statOf } from '../base/real-paths.ts';
import { isSecretFile, isSecretFolder } from '../base/secret-files.ts';
import { isInside } from '../base/folders.ts';

/** Files and folders whose contents git or an editor would run on the user's behalf. */
export const RUNNABLE_NAMES = ['.git', '.vscode', '.cursor', '.husky', '.mcp.json'];

export function isRunnableName(name: string): boolean {
  return RUNNABLE_NAMES.includes(name) || name.endsWith('.code-workspace');
}

/**
 * Folders that are not searched for secrets: git's own files, and third-party code, whose test keys
 * and certificates are not the user's secrets.
 */
export const UNSEARCHED = ['.git', 'node_modules', 'site-packages', '__pycache__'];

/**
 * Whether a search of these folders reaches a file. Only the path below each folder counts, so a
 * folder that is itself inside node_modules is still searched.
 */
export function isSearchedFor(folders: readonly string[], file: string): boolean {
  return folders.some((folder) => {
    const between = path.relative(folder, path.dirname(file)).split(path.sep);
    return isInside(folder, file) && !between.some((name) => UNSEARCHED.includes(name));
  });
}

export function isSecretEntry(
  folder: string,
  entry: { name: string; isDirectory(): boolean },
): boolean {
  if (entry.isDirectory()) return isSecretFolder(entry.name);
  return isSecretFile(`${path.basename(folder)}/${entry.name}`);
}

/** Sockets are left out, because they come and go with the process that listens on them. */
export function inodesOf(files: readonly string[]): number[] {
  return files.map(statOf).flatMap((stats) => (stats && !stats.isSocket() ? [stats.ino] : []));
}
