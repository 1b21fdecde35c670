// Helps a model that has mistyped a path, or has only guessed one.
import fs from 'node:fs/promises';
import path from 'node:path';
import { isSecretFile } from '../../../base/secret-files.ts';
import { fold, withoutInvisibleDifferences } from '../search/fold.ts';
import { likenessTo } from '../search/likeness.ts';
import type { RunContext } from '../tool.ts';
import { walk } from './walk.ts';
import { locate, PathNotFoundError, type WorkspacePath, type Workspace } from './workspace.ts';
import { phrase, type Words } from '../../../base/l10n/phrase.ts';

const MAX_COMPARED = 20_000;
const MAX_NAMED = 5;
const MAX_TOP = 20;
const MIN_LIKENESS = 0.5;

/** Like `locate`, but takes a path that only looks the same, and otherwise names the near misses. */
export async function locateOrSuggest(
  workspace: Workspace,
  input: string,
  context: Pick<RunContext, 'signal' | 'pathFilter'>,
): Promise<WorkspacePath[]> {
  try {
    return await locate(workspace, input);
  } catch (error) {
    if (!(error instanceof PathNotFoundError)) throw error;
  }
  // The rules have judged the path as it was written, and have to judge any other anew.
  const allows = context.pathFilter('read_file', 'list_files') ?? (() => true);
  const [twin, ...others] = await lookAlikes(workspace, input);
  if (twin && others.length === 0 && allows(twin.displayPath)) return [twin];
  throw new PathNotFoundError(
    phrase('"{input}" does not exist. {advice}', {
      input,
      advice: await adviceOn(workspace, input, allows, context.signal),
    }),
  );
}

/** A model that searches for a file's name, and finds no match, concludes that the file is missing. */
export async function noteOnFileName(
  workspace: Workspace,
  query: string,
  context: Pick<RunContext, 'pathFilter'>,
): Promise<string[]> {
  const [place] = await locate(workspace, query).catch(() => []);
  if (!place || isSecretFile(place.displayPath)) return [];
  if (context.pathFilter('read_file', 'list_files')?.(place.displayPath) === false) return [];
  if (!(await fs.stat(place.real)).isFile()) return [];
  return [`[That is the name of a file. To see what is in "${place.displayPath}", use read_file.]`];
}

async function lookAlikes(workspace: Workspace, input: string): Promise<WorkspacePath[]> {
  const look = (name: string): string =>
    withoutInvisibleDifferences(name).replace(/\s+/g, ' ').trim();
  const [missing] = await locate(workspace, input, { mayBeNew: true }).catch(() => []);
  if (!missing) return [];
  let places = await locate(workspace, missing.root);
  for (const segment of path.relative(missing.root, missing.real).split(path.sep)) {
    const next = places.map(async ({ real }) => {
      const names = await fs.readdir(real).catch(() => []);
      const alike = names.filter((name) => look(name) === look(segment));
      // Each is located, since it could be a link that leads out of the workspace.
      return Promise.all(
        alike.map((name) => locate(workspace, path.join(real, name)).catch(() => [])),
      );
    });
    places = (await Promise.all(next)).flat(2);
  }
  return places;
}

async function adviceOn(
  workspace: Workspace,
  input: string,
  allows: (path: string) => boolean,
  signal: AbortSignal,
): Promise<Words> {
  const wanted = fold(input).replaceAll('\\', '/');
  const [likePath, likeName] = [likenessTo(wanted), likenessTo(path.posix.parse(wanted).name)];
  const near: { name: string; likeness: number }[] = [];
  const top: string[] = [];
  for (const folder of await locate(workspace, '.')) {
    let count = 0;
    for await (const { root, real, displayPath, kind } of walk(folder, true, { signal })) {
      if (++count > MAX_COMPARED) break;
      const name = kind === 'directory' ? `${displayPath}/` : displayPath;
      if (path.dirname(real) === root) top.push(name);
      const folded = fold(displayPath);
      const byName = likeName(path.posix.parse(folded).name);
      if (byName >= MIN_LIKENESS) near.push({ name, likeness: byName + likePath(folded) });
    }
  }
  const listed = (names: string[], most: number): string =>
    names
      .slice(0, 10 * most)
      .filter((name) => !isSecretFile(name) && allows(name))
      .slice(0, most)
      .map((name) => JSON.stringify(name))
      .join(', ');
  const best = listed(
    near.sort((a, b) => b.likeness - a.likeness).map(({ name }) => name),
    MAX_NAMED,
  );
  if (best) return phrase('Did you mean {best}?', { best });
  const shown = listed(top, MAX_TOP);
  const names = top.length > MAX_TOP ? phrase('{shown} and more', { shown }) : shown;
  return phrase('The path "." is the whole workspace, and it has {names}.', {
    names: shown ? names : phrase('no files'),
  });
}
