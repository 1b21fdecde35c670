// The MCP project's memory server keeps its facts beside its own code, so each new version starts
// with none. This gives it a file in its private home, and gathers what earlier versions stored.
import fs from 'node:fs/promises';
import path from 'node:path';
import * as z from 'zod/mini';
import { parseJson } from '../../base/json.ts';
import { realPath, statOf } from '../../base/real-paths.ts';
import { replaceFile } from '../../base/replace-file.ts';
import type { Machine } from '../../sandbox/machine.ts';
import { runnerCallOf } from '../../sandbox/programs/package-runners.ts';
import type { StdioLaunch } from '../config/launch.ts';

const PACKAGE = '@modelcontextprotocol/server-memory';
/** Older versions of the server wrote the same lines to `memory.json`. */
const DEFAULT_FILES = ['memory.jsonl', 'memory.json'];

const entity = z.looseObject({
  type: z.literal('entity'),
  name: z.string(),
  observations: z.array(z.string()),
});

export async function withLastingMemory(
  launch: StdioLaunch,
  store: string,
  isConfined: boolean,
  machine: Machine,
): Promise<StdioLaunch> {
  const target = runnerCallOf(launch)?.target.replace(/(?<=.)@.*/, '');
  // The server takes a relative path to be beside its code too.
  const chosen = launch.env.MEMORY_FILE_PATH ?? '';
  if (target !== PACKAGE || path.isAbsolute(chosen)) return launch;

  const file = path.join(store, 'home', path.basename(chosen || 'memory.jsonl'));
  if (!statOf(file)) {
    await fs.mkdir(path.dirname(file), { recursive: true, mode: 0o700 });
    const caches = await cachesIn(realPath(store) ?? store);
    if (!isConfined) caches.push(realPath(usersNpmCache(machine)) ?? '');
    const files = await storedFiles(caches.filter(Boolean), chosen ? [chosen] : DEFAULT_FILES);
    const texts = await Promise.all(files.map((each) => fs.readFile(each, 'utf8')));
    await replaceFile(file, (to) => fs.writeFile(to, mergeGraphs(texts), { flag: 'wx' }));
  }
  return { ...launch, env: { ...launch.env, MEMORY_FILE_PATH: file } };
}

async function cachesIn(store: string): Promise<string[]> {
  const installations = await foldersIn(path.join(store, 'packages.v1'));
  return [path.join(store, 'home/.npm'), ...installations.map((each) => path.join(each, 'npm'))];
}

function usersNpmCache({ platform, home, env }: Machine): string {
  if (env.npm_config_cache) return env.npm_config_cache;
  return platform === 'win32'
    ? path.join(env.LOCALAPPDATA ?? home, 'npm-cache')
    : path.join(home, '.npm');
}

/** Returns the files, the oldest first. Of an installation that was copied, only the newest counts. */
async function storedFiles(caches: string[], names: string[]): Promise<string[]> {
  const installations = await Promise.all(caches.map((each) => foldersIn(path.join(each, '_npx'))));
  const found = installations.flat().flatMap((folder) =>
    names.flatMap((name) => {
      const file = path.join(folder, 'node_modules', PACKAGE, 'dist', name);
      // A confined server could plant a link here, to have a file from outside copied to it.
      const stats = file.startsWith(folder + path.sep) && realPath(file) === file && statOf(file);
      const key = path.join(path.basename(folder), name);
      return stats && stats.isFile() ? [{ key, file, changed: stats.mtimeMs }] : [];
    }),
  );
  found.sort((a, b) => a.changed - b.changed);
  return [...new Map(found.map(({ key, file }) => [key, file])).values()];
}

async function foldersIn(folder: string): Promise<string[]> {
  const names = await fs.readdir(folder).catch(() => []);
  return names.map((name) => path.join(folder, name));
}

/** An entity that several versions know gets all of their observations. */
function mergeGraphs(texts: string[]): string {
  const entities = new Map<string, z.infer<typeof entity>>();
  const otherLines = new Set<string>();
  for (const line of texts.flatMap((text) => text.split('\n'))) {
    const value = parseJson(line);
    const { data } = entity.safeParse(value);
    if (data) {
      const known = entities.get(data.name)?.observations ?? [];
      const observations = [...new Set([...known, ...data.observations])];
      entities.set(data.name, { ...data, observations });
    }
    // The server cannot read a file that has a broken line, so that stays in the old file alone.
    else if (value !== undefined) otherLines.add(line);
  }
  return [...[...entities.values()].map((each) => JSON.stringify(each)), ...otherLines].join('\n');
}
