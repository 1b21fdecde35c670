// Finds a repository's folders from its files alone, because running git would act on its configuration.
import path from 'node:path';
import { isOnOtherShare } from '../../base/folders.ts';
import { ancestorsOf, followLinks, settingsText, statOf } from '../../base/real-paths.ts';

export interface Repository {
  /** The top of the working tree. */
  top: string;
  /** The git directory of that tree. Only a linked worktree's differs from the common one. */
  own: string;
  common: string;
}

/** Returns the repository that a folder is in. */
export function findRepository(folder: string): Repository | undefined {
  const top = [folder, ...ancestorsOf(folder)].find((each) => statOf(path.join(each, '.git')));
  return top === undefined ? undefined : repositoryAt(top);
}

export function repositoryAt(top: string): Repository {
  const entry = path.join(top, '.git');
  const own = pointedTo(entry, /^gitdir: (.*)/) ?? entry;
  return { top, own, common: pointedTo(path.join(own, 'commondir'), /(.+)/) ?? own };
}

export function isSha256({ common }: Repository): boolean {
  return /^\s*objectformat\s*=\s*sha256/im.test(settingsText(path.join(common, 'config')));
}

/** Returns the path that a file such as `.git`, `commondir` or `gitdir` names. */
export function pointedTo(file: string, pattern: RegExp): string | undefined {
  const written = pattern.exec(settingsText(file))?.[1];
  const target = written && path.resolve(path.dirname(file), written.trim());
  return target && !isOnOtherShare(target, [file]) ? followLinks(target) : undefined;
}

/** Returns the branch that a folder has checked out. A name that could pass for a sentence is left out. */
export function branchOf(folder: string): string | undefined {
  const own = findRepository(folder)?.own;
  const head = own === undefined ? '' : settingsText(path.join(own, 'HEAD'));
  // A repository that keeps its references in a reftable has `.invalid` here.
  return /^ref: refs\/heads\/([^\s.]\S{0,99})\s*$/.exec(head)?.[1];
}
