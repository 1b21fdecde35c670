// Lists what a search covers, so that it can account for whatever ripgrep leaves out. ripgrep is not
// allowed to follow links itself, because it would then leave the workspace.
import fs from 'node:fs/promises';
import path from 'node:path';
import { isIgnored, scopesOf, type IgnoreScope } from '../../../base/ignore-files.ts';
import { scopesAbove, type WalkOptions } from '../files/walk.ts';
import type { WorkspacePath } from '../files/workspace.ts';

const HOLDS_RULES = ['.git', '.gitignore', '.ignore'];

/** Each path is relative to where the listing began. */
export interface Tree {
  /** `files` includes the ignored ones. */
  folders: { folder: string; scopes: IgnoreScope[]; files: string[] }[];
  links: string[];
  ignored: string[];
  unreadable: string[];
}

/** Unlike `walk`, this applies no ignore rule to a plain file, and so ends before ripgrep does. */
export async function treeOf(
  start: WorkspacePath,
  { signal, withIgnored }: WalkOptions,
): Promise<Tree> {
  const tree: Tree = { folders: [], links: [], ignored: [], unreadable: [] };
  const queue: [string, IgnoreScope[]][] = [['.', withIgnored ? [] : await scopesAbove(start)]];
  for (const [folder, inherited] of queue) {
    if (signal.aborted) break;
    const real = path.join(start.real, folder);
    const children = await fs.readdir(real, { withFileTypes: true }).catch(() => {
      tree.unreadable.push(folder);
      return [];
    });
    const hasRules = !withIgnored && children.some(({ name }) => HOLDS_RULES.includes(name));
    const scopes = hasRules ? [...inherited, ...(await scopesOf(real))] : inherited;
    const files: string[] = [];
    tree.folders.push({ folder, scopes, files });
    for (const child of children.filter(({ name }) => name !== '.git')) {
      // This is how ripgrep writes the path, with `./` at its start.
      const relative = folder + path.sep + child.name;
      if (child.isFile()) files.push(child.name);
      else if (isIgnored(scopes, path.join(real, child.name), child.isDirectory()))
        tree.ignored.push(relative);
      else if (child.isDirectory()) queue.push([relative, scopes]);
      else if (child.isSymbolicLink()) tree.links.push(relative);
    }
  }
  return tree;
}
