// Reads .gitignore and its like, one directory at a time.
import fs from 'node:fs/promises';
import path from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { escapeRegExp } from './escape-regexp.ts';

export interface IgnoreScope {
  directory: string;
  rules: Ignore;
  /** Matches at least the files that the rules ignore, in a fraction of their time. */
  suspects: RegExp;
}

/** The files that hold ignore patterns, from the lowest precedence to the highest. */
const IGNORE_FILES = ['.git/info/exclude', '.gitignore', '.ignore'];

/** This matches the `core.ignoreCase` that git sets on each platform's usual file system. */
const IGNORES_CASE = process.platform !== 'linux';
const OPTIONS = { ignorecase: IGNORES_CASE, allowRelativePaths: true };

export async function scopesOf(directory: string): Promise<IgnoreScope[]> {
  const texts = await Promise.all(
    IGNORE_FILES.map((name) => readRules(path.join(directory, name))),
  );
  const patterns = texts.filter(Boolean).join('\n').normalize();
  if (!patterns) return [];
  return [{ directory, rules: ignore(OPTIONS).add(patterns), suspects: suspectsOf(patterns) }];
}

/** Turns the end of each pattern that can ignore a file into a looser one, and joins them. */
function suspectsOf(patterns: string): RegExp {
  const lines = patterns
    .split(/\r?\n/)
    .filter((line) => /^[^#!]/.test(line) && !line.endsWith('/'));
  const endings = lines.map((line) =>
    line
      .trim()
      // A set of letters is one character. Any other set, or an escape, counts as a star.
      .replace(/^.*(\\.?|\[(?![\w-]+\]))(.*\])?/s, '*')
      .replace(/\[[\w-]+\]/g, '?')
      .split(/\/?\*+\/?/)
      // With one star at most, the expression cannot backtrack for long.
      .slice(-2)
      .map((text) => text.split(/[/?]/).map(escapeRegExp).join('.'))
      .join('.*')
      .replace(/^(\.\*?)+/, ''),
  );
  return endings.length > 0 ? new RegExp(`(?:${endings.join('|')})\\s*$`, 'is') : /(?!)/;
}

/**
 * Returns the scopes that hold in a folder. Where `!lib/` has overruled an outer `lib/`, the outer
 * rules would otherwise still ignore each file for its folder's sake.
 */
export function scopesInside(scopes: readonly IgnoreScope[], folder: string): IgnoreScope[] {
  return scopes.map((scope) => {
    if (scopes.length === 1 || !isIgnored([scope], folder, true)) return scope;
    const depth = path.relative(scope.directory, folder).split(path.sep).length;
    return {
      ...scope,
      rules: ignore(OPTIONS)
        .add(scope.rules)
        .add(`!/${'*/'.repeat(depth)}`),
    };
  });
}

/** As in git, an ignore file that is a symbolic link is not read. */
async function readRules(file: string): Promise<string> {
  const stats = await fs.lstat(file).catch(() => undefined);
  return stats?.isFile() ? new TextDecoder().decode(await fs.readFile(file)) : '';
}

/** The nearest directory with a pattern that matches the path decides. A file's folder must not be ignored. */
export function isIgnored(
  scopes: readonly IgnoreScope[],
  real: string,
  isDirectory: boolean,
): boolean {
  const isSuspect = ({ directory, suspects }: IgnoreScope): boolean =>
    suspects.test(real.slice(directory.length).normalize());
  if (!isDirectory && !scopes.some(isSuspect)) return false;
  for (const { directory, rules } of scopes.toReversed()) {
    const relative = path.relative(directory, real).split(path.sep).join('/').normalize();
    const { ignored, unignored } = rules.test(isDirectory ? `${relative}/` : relative);
    if (ignored || unignored) return ignored;
  }
  return false;
}
