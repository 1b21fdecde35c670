// Has ripgrep name the files that a search has to read.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { isInside } from '../../../base/folders.ts';
import { realPath } from '../../../base/real-paths.ts';
import { readLines } from '../../../base/read-lines.ts';
import { MAX_TEXT_MEGABYTES } from '../files/contents.ts';
import { scopesAbove, type WalkOptions } from '../files/walk.ts';
import type { WorkspacePath } from '../files/workspace.ts';

/**
 * Matches what plain UTF-8 never holds: a null byte, a broken sequence, the escape of ISO-2022-JP or
 * the header of a PDF. Such a file is named whatever the query, to be decoded or counted as skipped.
 */
const NOT_PLAIN = String.raw`(?-u:\x00|[\x01-\x09\x0b-\x7f][\x80-\xbf]|^[\x80-\xbf]|[\xc0-\xff](?:[^\x80-\xbf\n]|$)|\x1b\$[B@]|%PDF-)`;

/** With --debug, ripgrep says which paths it leaves out, and that is the only way to learn them. */
const LEFT_OUT = /: ignoring (.+): (?:Ignore\(IgnoreMatch\(Gitignore|\d+ (bytes)$)/;
const UNREADABLE = /^(?:rg: )?(.+): .*\(os error \d+\)$/;

export class RipgrepFailed extends Error {}

/** Yields batches of paths as they are found. Links are never followed. */
export async function* candidatesIn(
  program: string,
  place: WorkspacePath,
  required: string,
  { signal, withIgnored, onIgnored }: WalkOptions,
): AsyncGenerator<string[]> {
  const inherits = (await scopesAbove(place)).length > 0;
  const args = [
    ...'--no-config --debug --files-with-matches --null --text --ignore-case --encoding=none'.split(
      ' ',
    ),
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
  child.stdin.on('error', () => undefined).end(`${required || '.'}\n${NOT_PLAIN}\n`);

  // Large and unreadable files are read all the same, which finds documents and names the cause.
  const others: string[] = [];
  readLines(child.stderr, 10_000, (line) => {
    const [, file = UNREADABLE.exec(line)?.[1], isLarge] = LEFT_OUT.exec(line) ?? [];
    if (file && (isLarge || UNREADABLE.test(line))) others.push(file);
    else if (file) onIgnored?.(path.join(place.real, file));
  });
  try {
    let unfinished = '';
    for await (const text of child.stdout.setEncoding('utf8') as AsyncIterable<string>) {
      const names = (unfinished + text).split('\0');
      unfinished = names.pop() ?? '';
      yield names;
    }
    const code = await closed;
    signal.throwIfAborted();
    // The code 1 means no match, and 2 an error, which an unreadable file is too.
    if (code !== 0 && code !== 1 && !(code === 2 && others.length > 0)) throw new RipgrepFailed();
    // A line break in a file's name could forge such a line, so each path is checked.
    yield others.filter((name) => {
      const file = path.join(place.real, name);
      return isInside(place.real, file) && realPath(file) === file;
    });
  } finally {
    child.kill();
  }
}
