// Says which files git or the editor would run by themselves, and which contents of them run nothing.
import path from 'node:path';
import picomatch from 'picomatch';
import { isInside, isInsideAny } from '../../base/folders.ts';
import { ancestorsOf, followLinks, statOf } from '../../base/real-paths.ts';
import { withoutAliases } from '../../base/windows/names.ts';
import { withSeparator } from '../journal/file-names.ts';
import { isRunnableName, RUNNABLE_NAMES, UNSEARCHED } from '../protected-paths.ts';
import { addsNothingToRun, parseGitConfig } from './git-config.ts';
import { referencesOf, type Reference } from './referenced.ts';

/** `watched` files belong to a server that the editor starts by itself, outside any sandbox. */
export type RunnableKind = 'settings' | 'program' | 'watched' | JudgedKind;

/** Git writes these in its ordinary work, so their contents decide. */
const JUDGED = ['git-config', 'git-pointer', 'git-todo', 'git-strategy'] as const;
type JudgedKind = (typeof JUDGED)[number];

/** A folder that has both of these is a git directory. One that `commondir` names needs no `HEAD`. */
export const GIT_DIRECTORY_MARKS = ['objects', 'refs'];

/** These names are ordinary, except in a git directory. */
export const RUN_BY_GIT = ['config', 'hooks'];

/** These names are only ever git's, so they count wherever they are. */
const GIT_FILES: [RegExp, RunnableKind][] = [
  [/([\\/]\.git|(?<![\\/]node_modules)[\\/]commondir)$/, 'git-pointer'],
  // Rollup uses a package called commondir. That name means nothing to git in a folder with no HEAD.
  [/[\\/]node_modules[\\/]head$/, 'program'],
  [/[\\/]config\.worktree$/, 'git-config'],
  [/[\\/](rebase-merge[\\/]strategy|sequencer[\\/]opts)$/, 'git-strategy'],
  [/[\\/]rebase-merge[\\/]git-rebase-todo$/, 'git-todo'],
];

/** A link in place of one of these folders would lead git to files that no rule knows by name. */
const STATE_FOLDERS = /[\\/](rebase-merge|sequencer)$/;

/** Git takes any other strategy for the name of a program. */
const BUILT_IN_STRATEGY = /^(ort|recursive|resolve|octopus|ours|subtree)\n?$/;

const SAFE_TODO_LINE =
  /^\s*($|#|(p|pick|r|reword|e|edit|s|squash|f|fixup|d|drop|b|break|l|label|t|reset|m|merge|u|update-ref|noop)(\s|$))/;

/** Glob patterns, relative to `folder`. One that begins with `!` excludes files. */
export interface Watch {
  folder: string;
  patterns: string[];
}

export interface RunnableScope {
  /** The user's folders, in which the editor's settings count. Git's files count everywhere. */
  folders: string[];
  /** The paths below the tops of those folders that have a runnable name. */
  entries: string[];
  /** What the servers that the editor starts by itself watch, and their programs. */
  watches: Watch[];
  watchedPrograms: string[];
  /** The places in the folders where a program would take the place of the system's git. */
  programsOnPath: string[];
  home: string;
  /** The configuration files that git reads for every repository. */
  gitConfigs: string[];
}

export interface Entry {
  isLink?: boolean;
  /** This stands in for the disk, to ask about a change before it is made. */
  exists?: (file: string) => boolean;
}

export function isJudged(kind: RunnableKind): boolean {
  return JUDGED.some((judged) => judged === kind);
}

export class RunnableFiles {
  private readonly referenced = new Map<string, RunnableKind>();
  private readonly aboveReferenced = new Set<string>();
  private readonly hasProgramsPerWorktree: boolean;
  private readonly watches: ((file: string) => boolean)[];

  constructor(private readonly scope: RunnableScope) {
    const { watches, watchedPrograms } = scope;
    const references = referencesIn(scope);
    for (const { target } of references) this.referenced.set(fold(target), 'program');
    for (const program of scope.programsOnPath) this.referenced.set(fold(program), 'program');
    for (const program of watchedPrograms) this.referenced.set(fold(program), 'watched');
    for (const file of [...this.referenced.keys(), ...references.map(({ source }) => fold(source))])
      for (const above of ancestorsOf(file)) this.aboveReferenced.add(above);
    this.hasProgramsPerWorktree = references.some(
      ({ target, perWorktree }) => perWorktree && !this.isEditorSetting(target),
    );
    this.watches = watches.map(matcherOf);
  }

  /** `file` is a real path, and need not exist. */
  kindOf(
    file: string,
    { isLink = false, exists = existsOnDisk }: Entry = {},
  ): RunnableKind | undefined {
    if (this.watches.some((matches) => matches(file))) return 'watched';
    const kind = kindInGit(file, exists) ?? this.referencedKindOf(file);
    if (kind) return isLink && kind !== 'watched' ? 'program' : kind;
    if (this.isEditorSetting(file)) return 'settings';
    return isLink && (this.holdsReference(file) || STATE_FOLDERS.test(fold(file)))
      ? 'program'
      : undefined;
  }

  /** Whether moving this folder, or putting a link in its place, would change what a reference means. */
  holdsReference(folder: string): boolean {
    return this.aboveReferenced.has(fold(folder));
  }

  /** `places` are the folders in which every git directory is checked, so git may be pointed there. */
  isHarmless(
    file: string,
    kind: RunnableKind,
    { before, after }: { before: string; after: string },
    places: readonly string[],
  ): boolean {
    const staysInside = (written: string): boolean =>
      isInsideAny(places, followLinks(path.resolve(path.dirname(file), written)));
    switch (kind) {
      case 'git-config':
        return addsNothingToRun(before, after, (written) => {
          // A checkout writes to the working tree, so only a submodule may have one, in an ordinary folder.
          const tree = followLinks(path.resolve(path.dirname(file), written));
          const isOrdinary =
            !this.kindOf(path.join(tree, 'a')) && !/\/\.git(\/|$)/.test(fold(tree));
          const isSubmodule = file.includes('/.git/modules/');
          return isSubmodule && isOrdinary && !this.hasProgramsPerWorktree && staysInside(written);
        });
      case 'git-strategy': {
        if (fold(path.basename(file)) === 'strategy')
          return after === '' || BUILT_IN_STRATEGY.test(after);
        const { settings, isPlain } = parseGitConfig(after);
        const named = settings.filter(({ key }) => key === 'options.strategy');
        return isPlain && named.every(({ value }) => BUILT_IN_STRATEGY.test(value));
      }
      case 'git-todo':
        return after.split('\n').every((line) => SAFE_TODO_LINE.test(line));
      case 'git-pointer': {
        // uv keeps git out of its cache with an empty `.git` file.
        if (after === '') return true;
        const [, target] = /^(?:gitdir: )?([^\n\r\0]+)\n?$/.exec(after) ?? [];
        return target !== undefined && !this.hasProgramsPerWorktree && staysInside(target);
      }
      default:
        return false;
    }
  }

  private referencedKindOf(file: string): RunnableKind | undefined {
    if (this.referenced.size === 0) return undefined;
    const folded = fold(file);
    for (const place of [folded, ...ancestorsOf(folded)])
      if (this.referenced.has(place)) return this.referenced.get(place);
    return undefined;
  }

  /** Many packages come with a `.vscode` of their own, which the editor never reads there. */
  private isEditorSetting(file: string): boolean {
    return this.scope.folders.some((folder) => {
      if (file !== folder && !file.startsWith(withSeparator(folder))) return false;
      const names = fold(file.slice(path.dirname(folder).length))
        .split(path.sep)
        .filter(Boolean);
      const at = names.findIndex((name) => name !== '.git' && isRunnableName(name));
      return at >= 0 && !names.slice(1, at).some((name) => UNSEARCHED.includes(name));
    });
  }
}

/** A reference to a whole open folder is left out, or nothing in it could be written. */
export function referencesIn({ folders, entries, home, gitConfigs }: RunnableScope): Reference[] {
  const atTheTop = folders.flatMap((folder) => [
    ...RUNNABLE_NAMES.map((name) => path.join(folder, name)),
    ...ancestorsOf(folder).map((above) => path.join(above, '.git')),
  ]);
  return referencesOf([...new Set([...atTheTop, ...entries])], home, gitConfigs).filter(
    ({ target }) => !folders.some((folder) => isInside(target, folder)),
  );
}

export function isGitDirectory(folder: string, exists: (file: string) => boolean): boolean {
  return (
    fold(path.basename(folder)) === '.git' ||
    GIT_DIRECTORY_MARKS.every((name) => exists(path.join(folder, name)))
  );
}

function kindInGit(file: string, exists: (file: string) => boolean): RunnableKind | undefined {
  const folded = fold(file);
  const names = folded.split(path.sep);
  const isInGitDirectory = (at: number): boolean =>
    isGitDirectory(file.split(path.sep).slice(0, at).join(path.sep), exists);
  const last = names.length - 1;
  // A hook's name has no dot. Other files count only where the folder's name shows that it is git's,
  // as a hook may use them, since a project's source can have `objects`, `refs` and `hooks` too.
  const isHook = (at: number): boolean =>
    names.slice(0, at).some((name) => name.endsWith('.git'))
      ? at !== last - 1 || !folded.endsWith('.sample')
      : at >= last - 1 && !names[last]?.includes('.');
  if (names.some((name, at) => name === 'hooks' && isHook(at) && isInGitDirectory(at)))
    return 'program';
  if (names[last] === 'config' && isInGitDirectory(last)) return 'git-config';
  return GIT_FILES.find(([pattern]) => pattern.test(folded))?.[1];
}

/**
 * Gives one spelling to the names that some disks take for the same. macOS and Windows ignore case,
 * and Windows also ignores trailing dots and spaces and a stream's name, and has short names.
 */
export function fold(file: string): string {
  return withoutAliases(file.toUpperCase().toLowerCase()).replace(
    /(?<=^|[\\/])(git|vscode|cursor|husky)~\d(?=[\\/]|$)/g,
    '.$1',
  );
}

function matcherOf({ folder, patterns }: Watch): (file: string) => boolean {
  const globs = (negated: boolean): string[] =>
    patterns
      .filter((pattern) => pattern.startsWith('!') === negated)
      .map((pattern) => pattern.replace(/^!?(\.\/)?/, ''))
      .filter(Boolean);
  const matches = picomatch(globs(false), { dot: true, nocase: true, ignore: globs(true) });
  const prefix = withSeparator(folder);
  return (file) =>
    file.startsWith(prefix) && matches(file.slice(prefix.length).replaceAll(path.sep, '/'));
}

export function existsOnDisk(file: string): boolean {
  return statOf(file) !== undefined;
}
