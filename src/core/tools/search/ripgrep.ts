// Has ripgrep name the files that a search has to read.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs/promises';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { MAX_TEXT_MEGABYTES } from '../files/contents.ts';
import { scopesAbove, type WalkOptions } from '../files/walk.ts';
import type { WorkspacePath } from '../files/workspace.ts';

/**
 * Matches what plain UTF-8 never holds: a null byte, a broken sequence, the escape of ISO-2022-JP or
 * the header of a PDF. Such a file is named whatever the query, to be decoded or counted as skipped.
 */
const NOT_PLAIN = String.raw`(?-u:\x00|[\x01-\x09\x0b-\x7f][\x80-\xbf]|^[\x80-\xbf]|[\xc0-\xff](?:[^\x80-\xbf\n]|$)|\x1b\$[B@]|%PDF-)`;

export class RipgrepFailed extends Error {}

/** The names of the files that ripgrep has searched, by their folder's path from where it began. */
export type Searched = Map<string, Set<string>>;

/**
 * Yields batches of paths as they are found, and then fills `searched`. ripgrep leaves out links, and
 * the files that are ignored, large or unreadable.
 */
export async function* candidatesIn(
  program: string,
  place: WorkspacePath,
  required: string,
  searched: Searched,
  { signal, withIgnored }: WalkOptions,
): AsyncGenerator<string[]> {
  const inherits = (await scopesAbove(place)).length > 0;
  const selection = [
    ...'--no-config --no-messages --null'.split(' '),
    ...'--hidden --no-require-git --no-ignore-global --glob=!.git'.split(' '),
    `--max-filesize=${MAX_TEXT_MEGABYTES}M`,
    ...(withIgnored ? ['--no-ignore'] : inherits ? [] : ['--no-ignore-parent']),
    ...(process.platform === 'linux' ? [] : ['--ignore-file-case-insensitive']),
  ];
  const ended = new AbortController();
  const options = { cwd: place.real, signal: AbortSignal.any([signal, ended.signal]) };
  const run = (args: string, input = ''): ReturnType<typeof pathsFrom> =>
    pathsFrom(program, [...selection, ...args.split(' '), '.'], input, options);

  // A second process lists the files, which costs half as much as a count of the matches in each.
  const listed = addAll(searched, run('--files --threads=1'));
  listed.catch(() => undefined);
  try {
    const search = '--files-with-matches --text --ignore-case --encoding=none --file=-';
    const hasReadAll = yield* run(search, `${required || '.'}\n${NOT_PLAIN}\n`);
    await listed;
    for (const [folder, names] of hasReadAll ? [] : searched) {
      signal.throwIfAborted();
      const check = (name: string): Promise<unknown> =>
        fs
          .access(path.join(place.real, folder, name), fs.constants.R_OK)
          .catch(() => names.delete(name));
      await Promise.all([...names].map(check));
    }
  } finally {
    ended.abort();
  }
}

async function addAll(searched: Searched, batches: AsyncIterable<string[]>): Promise<void> {
  for await (const files of batches)
    for (const file of files) {
      const folder = path.dirname(file);
      searched.set(folder, (searched.get(folder) ?? new Set<string>()).add(path.basename(file)));
    }
}

/** Yields the paths that ripgrep prints, and returns whether it could read everything. */
async function* pathsFrom(
  program: string,
  args: string[],
  input: string,
  options: { cwd: string; signal: AbortSignal },
): AsyncGenerator<string[], boolean> {
  const child = spawn(program, args, { ...options, windowsHide: true });
  const closed = once(child, 'close').then(
    ([code]) => code as number | null,
    () => null,
  );
  const errors = text(child.stderr).catch(String);
  child.stdin.on('error', () => undefined).end(input);
  let unfinished = '';
  for await (const chunk of child.stdout.setEncoding('utf8') as AsyncIterable<string>) {
    const names = (unfinished + chunk).split('\0');
    unfinished = names.pop() ?? '';
    yield names;
  }
  const code = await closed;
  options.signal.throwIfAborted();
  // The code 1 means that nothing was found, and 2 with no message that something was unreadable.
  if (code !== 0 && code !== 1 && (code !== 2 || (await errors))) throw new RipgrepFailed();
  return code !== 2;
}
