// Finds the symbolic links in a folder, which ripgrep neither follows nor names. It is not allowed
// to follow them itself, because it would then leave the workspace.
import fs from 'node:fs/promises';
import path from 'node:path';
import { isIgnored, scopesOf, type IgnoreScope } from '../../../base/ignore-files.ts';
import { below, scopesAbove, type WalkOptions } from '../files/walk.ts';
import type { WorkspacePath } from '../files/workspace.ts';

const HOLDS_RULES = ['.git', '.gitignore', '.ignore'];

/** Unlike `walk`, this does nothing for a plain file, and so ends before ripgrep does. */
export async function linksIn(
  start: WorkspacePath,
  { signal, withIgnored }: WalkOptions,
): Promise<WorkspacePath[]> {
  const links: WorkspacePath[] = [];
  const queue: [string, IgnoreScope[]][] = [[start.real, await scopesAbove(start)]];
  for (const [folder, inherited] of queue) {
    if (signal.aborted) break;
    const children = await fs.readdir(folder, { withFileTypes: true }).catch(() => []);
    const hasRules = !withIgnored && children.some(({ name }) => HOLDS_RULES.includes(name));
    const scopes = hasRules ? [...inherited, ...(await scopesOf(folder))] : inherited;
    for (const child of children) {
      if (child.isFile() || child.name === '.git') continue;
      const real = path.join(folder, child.name);
      if (!withIgnored && isIgnored(scopes, real, child.isDirectory())) continue;
      if (child.isDirectory()) queue.push([real, scopes]);
      else if (child.isSymbolicLink()) links.push(below(start, path.relative(start.real, real)));
    }
  }
  return links;
}
