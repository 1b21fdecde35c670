// Lists what a search covers. This is the only place where ignore rules and links are judged, because
// ripgrep would follow a link out of the workspace, and does not say which files it has ignored.
import type { Dirent } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import { isIgnored, scopesInside, scopesOf, type IgnoreScope } from '../../../base/ignore-files.ts';
import { TimeSlices } from '../../../base/time-slices.ts';
import { scopesAbove } from '../files/walk.ts';
import type { WorkspacePath } from '../files/workspace.ts';

const HOLDS_RULES = ['.git', '.gitignore', '.ignore'];
const FOLDERS_AT_ONCE = 32;

export interface Folder {
  path: string;
  /** The names of the regular files in it that are to be searched. */
  names: string[];
  /** Whether those are all of its regular files. */
  isWhole: boolean;
}

/** Each path is relative to `start`, and begins with `./` so that it cannot be taken for an option. */
export class Tree {
  /** These three fill up as `folders` is read. */
  readonly links: string[] = [];
  readonly ignored: string[] = [];
  readonly unreadable: string[] = [];
  private readonly queue: [folder: string, inherited: IgnoreScope[]][] = [];

  constructor(
    private readonly start: WorkspacePath,
    private readonly signal: AbortSignal,
    private readonly withIgnored = false,
  ) {}

  /** Yields the folders breadth first. */
  async *folders(): AsyncGenerator<Folder> {
    this.queue.push(['.', this.withIgnored ? [] : await scopesAbove(this.start)]);
    while (this.queue.length > 0) {
      this.signal.throwIfAborted();
      const next = this.queue.splice(0, FOLDERS_AT_ONCE);
      const listings = next.map(([folder]) =>
        fs.readdir(path.join(this.start.real, folder), { withFileTypes: true }).catch(() => {
          this.unreadable.push(folder);
          return [];
        }),
      );
      for (const [at, [folder, inherited]] of next.entries())
        yield await this.sortOut(folder, inherited, (await listings[at]) ?? []);
    }
  }

  private async sortOut(
    relative: string,
    inherited: IgnoreScope[],
    children: Dirent[],
  ): Promise<Folder> {
    const real = path.join(this.start.real, relative);
    const hasRules = !this.withIgnored && children.some(({ name }) => HOLDS_RULES.includes(name));
    const scopes = [...scopesInside(inherited, real), ...(hasRules ? await scopesOf(real) : [])];
    const folder: Folder = { path: relative, names: [], isWhole: true };
    const pathOf = ({ name }: Dirent): string => relative + path.sep + name;
    const slices = new TimeSlices();
    for (const child of children) {
      if (scopes.length > 0 && slices.over) await slices.pause();
      const isGit = child.name === '.git';
      if (
        isGit ||
        (scopes.length > 0 && isIgnored(scopes, real + path.sep + child.name, child.isDirectory()))
      ) {
        if (!isGit) this.ignored.push(pathOf(child));
        if (child.isFile()) folder.isWhole = false;
      } else if (child.isFile()) folder.names.push(child.name);
      else if (child.isDirectory()) this.queue.push([pathOf(child), scopes]);
      else if (child.isSymbolicLink()) this.links.push(pathOf(child));
    }
    return folder;
  }
}
