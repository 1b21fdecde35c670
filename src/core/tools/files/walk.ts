import type { Dirent } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import { isIgnored, scopesInside, scopesOf, type IgnoreScope } from '../../../base/ignore-files.ts';
import { statOf } from '../../../base/real-paths.ts';
import type { WorkspacePath } from './workspace.ts';

export interface Entry extends WorkspacePath {
  kind: 'file' | 'directory' | 'symlink';
}

export function below({ root, real, displayPath }: WorkspacePath, relative: string): WorkspacePath {
  return {
    root,
    real: path.join(real, relative),
    displayPath: path.posix.join(displayPath, relative.replaceAll(path.sep, '/')),
  };
}

/**
 * Yields the entries below a directory that are not ignored. The walk is breadth first, so that a
 * listing that is cut short still shows the top of the tree. Links are reported and never followed.
 */
export async function* walk(
  start: WorkspacePath,
  recursive: boolean,
  { signal }: { signal: AbortSignal },
): AsyncGenerator<Entry> {
  const queue = [{ place: start, inherited: await scopesAbove(start) }];
  for (const { place, inherited } of queue) {
    signal.throwIfAborted();
    const scopes = await scopesForChildren(inherited, place.real);
    const children = await fs
      .readdir(place.real, { withFileTypes: true })
      .catch((error: unknown) => {
        if (place === start) throw error;
        return [];
      });
    for (const child of children.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const kind = kindOf(child);
      if (!kind || child.name === '.git') continue;
      const entry = { ...below(place, child.name), kind };
      if (isIgnored(scopes, entry.real, kind === 'directory')) continue;
      yield entry;
      if (recursive && kind === 'directory') queue.push({ place: entry, inherited: scopes });
    }
  }
}

async function scopesForChildren(inherited: IgnoreScope[], folder: string): Promise<IgnoreScope[]> {
  return [...scopesInside(inherited, folder), ...(await scopesOf(folder))];
}

function kindOf(child: Dirent): Entry['kind'] | undefined {
  if (child.isFile()) return 'file';
  if (child.isDirectory()) return 'directory';
  return child.isSymbolicLink() ? 'symlink' : undefined;
}

/**
 * Returns the ignore rules that a directory inherits. It returns none if the directory is itself
 * ignored, so that asking for it by name shows its contents.
 */
export async function scopesAbove({ root, real }: WorkspacePath): Promise<IgnoreScope[]> {
  let scopes: IgnoreScope[] = [];
  let directory = root;
  for (const segment of path.relative(root, real).split(path.sep).filter(Boolean)) {
    scopes = await scopesForChildren(scopes, directory);
    directory = path.join(directory, segment);
  }
  return isIgnored(scopes, real, true) ? [] : scopes;
}

/** Whether a walk from `start` would leave this file or folder out. */
export async function isIgnoredBelow(start: WorkspacePath, file: WorkspacePath): Promise<boolean> {
  let scopes = await scopesAbove(start);
  let place = start.real;
  for (const segment of path.relative(start.real, file.real).split(path.sep).filter(Boolean)) {
    scopes = await scopesForChildren(scopes, place);
    place = path.join(place, segment);
    if (isIgnored(scopes, place, statOf(place)?.isDirectory() ?? false)) return true;
  }
  return false;
}
