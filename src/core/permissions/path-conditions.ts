// Matches a rule's pattern against the file that a path refers to, however the path is spelt.
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { expandHome, isInside, type Folder } from '../../base/folders.ts';
import {
  followLinks,
  MAX_PATH_LENGTH,
  realPath,
  realPathInAnyForm,
  statOf,
} from '../../base/real-paths.ts';
import { memoize } from '../../base/memoize.ts';
import { patternForWindows, withoutAliases } from '../../base/windows/names.ts';
import { isPathName } from './paths.ts';

export interface PathBases {
  /**
   * The folders against which a relative path can be resolved. With several folders, a path may
   * also begin with a folder's name.
   */
  folders: readonly Folder[];
  home: string;
}

/** No path has this character, so a pattern that matches it must be a negation ("anything but"). */
const NO_PATH = '\0';

export function looksLikePath(name: string, text: string): boolean {
  // Text with a `..` segment always counts as a path, because `..` cancels whatever comes before
  // it, even if that does not look like a folder.
  const climbs = /(^|[\\/])\.\.[\\/]/.test(text);
  const isAddress = /^(?!file:)[a-z][\w+.-]+:\/\//i.test(text);
  if (!text || (isAddress && !climbs) || path.normalize(text).length > MAX_PATH_LENGTH)
    return false;
  return isPathName(name) || climbs || /^\S*[\\/].*$/.test(text);
}

const forWindows = memoize(patternForWindows);
const inAnyCase = memoize(({ source }: RegExp) => new RegExp(source, 'i'));

/** A rule that `grants` has to match every file that the path could mean, and another rule any. */
export function matchesPath(
  pattern: RegExp,
  written: string,
  bases: PathBases,
  grants: boolean,
): boolean {
  const isWindows = process.platform === 'win32';
  const wanted = isWindows ? forWindows(pattern) : pattern;
  const expanded = isWindows ? expandPath(written, bases) : '';
  const opened = withoutAliases(expanded);
  const readings = opened === expanded ? [written] : [written, opened];
  if (grants)
    return readings.every((text) => wanted.test(text) && staysWithin(wanted, text, bases));
  // Most disks on macOS ignore case, but some do not, so a restriction holds in both senses.
  const patterns = process.platform === 'darwin' ? [wanted, inAnyCase(wanted)] : [wanted];
  return patterns.some((each) =>
    readings.some((text) => each.test(text) || restrictsPath(each, text, bases)),
  );
}

/** Whether the pattern of a rule that denies or asks matches any spelling of the file's path. */
function restrictsPath(pattern: RegExp, written: string, bases: PathBases): boolean {
  const matches = (text: string): boolean => pattern.test(text);
  // Rewriting a path as relative or absolute can cause two false matches, which are excluded here.
  // The pattern could match the workspace folder's own name, or it could be a negation that was
  // written for the other form.
  const matchesAs = (prefix: string, probe: string, names: string[]): boolean =>
    !matches(probe + NO_PATH) &&
    (pattern.source.startsWith('^') || !matches(prefix)) &&
    names.some((name) => matches(prefix + name));

  if (spellingsInSameForm(written, bases).flat().some(matches)) return true;
  return targetsOf(written, bases).some(({ target }) =>
    bases.folders.some((folder) => {
      const names = isInside(folder.path, target)
        ? spellingsOf(path.relative(folder.path, target), target)
        : [];
      const top = withForwardSlashes(path.join(folder.path, path.sep));
      return (
        matchesAs('', '', names) ||
        matchesAs(`${folder.name}/`, '', bases.folders.length > 1 ? names : []) ||
        matchesAs(top, withForwardSlashes(path.parse(folder.path).root), names)
      );
    }),
  );
}

/** Whether the pattern of a rule that allows still matches after `..` and links are resolved. */
function staysWithin(pattern: RegExp, written: string, bases: PathBases): boolean {
  const plain = withForwardSlashes(path.normalize(expandPath(written, bases))).replace(
    /(?<=.)\/$/,
    '',
  );
  const climbs = written.split(/[\\/]/).includes('..');
  return spellingsInSameForm(written, bases).every(
    (names) => (!climbs && names.includes(plain)) || names.some((name) => pattern.test(name)),
  );
}

/**
 * Returns the spellings of each location that the path can lead to. They are relative if the path
 * was written as relative, and otherwise absolute.
 */
function spellingsInSameForm(written: string, bases: PathBases): string[][] {
  const text = expandPath(written, bases);
  const lexical = spellingsOf(path.posix.normalize(text.replaceAll('\\', '/')), '');
  const resolved = targetsOf(written, bases).map(({ base, prefix, target }) =>
    spellingsOf(
      path.isAbsolute(text) ? target : path.join(prefix, path.relative(base, target)),
      target,
    ),
  );
  return [lexical, ...resolved];
}

interface Target {
  base: string;
  /** The folder's name, when the path began with it. */
  prefix: string;
  target: string;
}

/** Returns where the path leads from each folder, both as written and with its links followed. */
function targetsOf(written: string, bases: PathBases): Target[] {
  const text = path.normalize(expandPath(written, bases));
  const [first = '', ...rest] = text.split(path.sep);
  const named = bases.folders.length > 1 && bases.folders.find(({ name }) => name === first);
  return (named ? [named] : bases.folders).flatMap(({ path: base }) => {
    const target = named ? path.join(base, ...rest) : path.resolve(base, text);
    // Links are followed only on the folder's own volume, because on Windows merely resolving
    // `\\host\share` would contact that host.
    const isLocal = isInside(path.parse(base).root, target);
    const realBase = realPath(base) ?? base;
    // A server opens a name as it is written, and the built-in tools also try its other Unicode form.
    const seen = (isLocal ? [realPath, realPathInAnyForm] : [])
      .map((lookUp) => followLinks(target, lookUp))
      .map((real) =>
        isInside(realBase, real) ? path.join(base, path.relative(realBase, real)) : real,
      );
    return [target, ...seen].map((place) => ({ base, prefix: named ? first : '', target: place }));
  });
}

function expandPath(written: string, { home }: PathBases): string {
  if (/^file:\/\/\/(?!.*%2f)/i.test(written)) return fileURLToPath(written);
  return expandHome(written, home);
}

/**
 * Returns the spellings of a path: a folder with and without a final slash, and each name in both
 * Unicode forms (NFC and NFD), which differ for Japanese names.
 */
function spellingsOf(name: string, target: string): string[] {
  const plain = withForwardSlashes(name).replace(/(?<=.)\/$/, '') || '.';
  const names = [
    plain,
    ...(name.endsWith('/') || statOf(target)?.isDirectory() ? [`${plain}/`] : []),
  ];
  return [
    ...new Set(names.flatMap((each) => [each, each.normalize('NFC'), each.normalize('NFD')])),
  ];
}

function withForwardSlashes(file: string): string {
  return file.split(path.sep).join('/');
}
