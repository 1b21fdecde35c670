// Has ripgrep name the files that a search has to read.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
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
 * Yields batches of paths as they are found, and adds each file to `searched`, whether it matches or
 * not. ripgrep leaves out links, and the files that are ignored, large or unreadable.
 */
export async function* candidatesIn(
  program: string,
  place: WorkspacePath,
  required: string,
  searched: Searched,
  { signal, withIgnored }: WalkOptions,
): AsyncGenerator<string[]> {
  const inherits = (await scopesAbove(place)).length > 0;
  const args = [
    ...'--no-config --no-messages --count --include-zero --max-count=1 --null'.split(' '),
    ...'--text --ignore-case --encoding=none'.split(' '),
    ...'--hidden --no-require-git --no-ignore-global --glob=!.git'.split(' '),
    `--max-filesize=${MAX_TEXT_MEGABYTES}M`,
    ...(withIgnored ? ['--no-ignore'] : inherits ? [] : ['--no-ignore-parent']),
    ...(process.platform === 'linux' ? [] : ['--ignore-file-case-insensitive']),
    ...['--file=-', '.'],
  ];
  const child = spawn(program, args, { cwd: place.real, signal, windowsHide: true });
  const closed = once(child, 'close').then(
    ([code]) => code as number | null,
    () => null,
  );
  const errors = text(child.stderr).catch(String);
  child.stdin.on('error', () => undefined).end(`${required || '.'}\n${NOT_PLAIN}\n`);
  try {
    let unfinished = '';
    for await (const chunk of child.stdout.setEncoding('utf8') as AsyncIterable<string>) {
      // Each record is a path, a null byte, the count and a line break.
      const fields = (unfinished + chunk).split(/\0(\d)\n/);
      unfinished = fields.pop() ?? '';
      const files = fields.filter((_, at) => at % 2 === 0);
      for (const file of files) {
        const folder = path.dirname(file);
        searched.set(folder, (searched.get(folder) ?? new Set<string>()).add(path.basename(file)));
      }
      yield files.filter((_, at) => fields[2 * at + 1] !== '0');
    }
    const code = await closed;
    signal.throwIfAborted();
    // The code 1 means no match, and 2 with no message means that a file was unreadable.
    if (code !== 0 && code !== 1 && (code !== 2 || (await errors))) throw new RipgrepFailed();
  } finally {
    child.kill();
  }
}
