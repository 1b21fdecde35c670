import { isInside, isInsideAny } from '../base/folders.ts';
import { linksTo, realPath } from '../base/real-paths.ts';
import type { HostPaths } from './programs/program-paths.ts';
import { phrase, type Words } from '../base/l10n/phrase.ts';

/** Decides which of the paths that a server asks for it gets, and resolves them to real paths. */
export class PathAdmission {
  /** A sentence for each path that was refused, with the reason. */
  readonly notes: Words[] = [];
  /** The target of each symlink that leads to an admitted path, by the link's location. */
  readonly links = new Map<string, string>();

  constructor(private readonly bounds: Pick<HostPaths, 'home' | 'folders'>) {}

  admit(files: readonly string[]): string[] {
    return files.flatMap((file) => {
      const real = realPath(file);
      if (!real) return this.refuse(file, phrase('which does not exist'));
      if (isInside(real, this.bounds.home))
        return this.refuse(
          file,
          phrase('because that holds your home folder. Give it a subfolder'),
        );
      for (const [link, target] of linksTo(file)) this.links.set(link, target);
      return [real];
    });
  }

  /**
   * Like `admit`, but also refuses a path that goes through a symlink in the workspace, since a
   * server could have put that link there.
   */
  admitUnlessLinked(files: readonly string[]): string[] {
    const inWorkspace = ([link]: [string, string]): boolean =>
      isInsideAny(this.bounds.folders, link);
    return files.flatMap((file) =>
      linksTo(file).some(inWorkspace)
        ? this.refuse(file, phrase('which is a link in the workspace'))
        : this.admit([file]),
    );
  }

  private refuse(file: string, why: Words): [] {
    this.notes.push(phrase('It does not get {file}, {why}.', { file, why }));
    return [];
  }
}
