// The opened folders, and those above them in their repositories, where instructions and skills are kept.
import path from 'node:path';
import { isInside, isInsideAny, type Folder } from '../../base/folders.ts';
import { ancestorsOf, followLinks } from '../../base/real-paths.ts';
import { findRepository } from '../../sandbox/git/repository.ts';
import type { Workspace } from './files/workspace.ts';

/** All of its paths are real paths. */
export class Project {
  readonly home: string;
  readonly opened: string[];
  /** The folders from each repository's root down to the opened one. Empty without trust. */
  readonly projectFolders: string[];
  private readonly folders: Folder[];

  constructor(workspace: Workspace, home: string) {
    this.home = followLinks(home);
    this.folders = workspace.folders().map((each) => ({ ...each, path: followLinks(each.path) }));
    this.opened = this.folders.map((folder) => folder.path);
    const chains = workspace.trusted() ? this.opened.map((each) => this.downTo(each)) : [];
    this.projectFolders = [...new Set(chains.flat())];
  }

  /** Returns a file's name for the model and the panel. */
  nameOf(file: string): string {
    const folder =
      this.folders.find((each) => isInside(each.path, file)) ??
      (isInsideAny(this.projectFolders, file) &&
        this.folders.find((each) => isInsideAny(this.downTo(each.path), file)));
    if (!folder && !isInside(this.home, file)) return file;
    const [prefix, base] = folder
      ? [this.folders.length > 1 ? folder.name : '', folder.path]
      : ['~', this.home];
    return [prefix, ...path.relative(base, file).split(path.sep)].filter(Boolean).join('/');
  }

  private downTo(folder: string): string[] {
    const top = findRepository(folder)?.top;
    // A home that is kept in git does not make all of its contents one project.
    if (top === undefined || isInside(top, this.home)) return [folder];
    return [folder, ...ancestorsOf(folder).filter((each) => isInside(top, each))].reverse();
  }
}
