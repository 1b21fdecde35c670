// Git fails on a tracked file that the sandbox hides, such as a committed .npmrc. So a command sees
// a copy of the index in which those files are marked as unchanged.
import { once } from 'node:events';
import fs from 'node:fs/promises';
import path from 'node:path';
import { buffer } from 'node:stream/consumers';
import { isInside } from '../base/folders.ts';
import { ancestorsOf, realPath, statOf } from '../base/real-paths.ts';
import { stampOf } from './mount-watch.ts';
import type { Command, Overlay } from './process/command.ts';
import { spawnLaunch } from './process/spawn.ts';

/** Git runs inside the sandbox, because a repository's own configuration can make it run programs. */
const SCRIPT = `cd "$1" && shift && export GIT_INDEX_FILE=/tmp/index GIT_LITERAL_PATHSPECS=1 &&
cp -p .git/index /tmp/index && git ls-files -z -- "$@" > /tmp/hidden && test -s /tmp/hidden &&
git update-index -z --assume-unchanged --stdin < /tmp/hidden && cat /tmp/index`;

export interface IndexCopy extends Overlay {
  /** Whether git has replaced the real index since, which also removes the mount over it. */
  isOutdated(): boolean;
}

/** Whether a server's name, such as `mcp-server-git`, says that it runs git. */
export function isGitServer({ command, args }: Command): boolean {
  return [command, ...args].some((word) => /[-_]git([-_@.]|$)|^git[-_]/.test(path.basename(word)));
}

/** `folder` gets the copies. The command must not be able to write to it. */
export async function copyIndexes(
  sandbox: { roots: readonly string[]; hidden: readonly string[]; shell(args: string[]): Command },
  folder: string,
  signal: AbortSignal,
): Promise<IndexCopy[]> {
  const byRepository = new Map<string, string[]>();
  for (const file of sandbox.hidden) {
    const top = ancestorsOf(file).find((above) => statOf(path.join(above, '.git')));
    if (top && sandbox.roots.some((root) => isInside(root, top)))
      byRepository.set(top, [...(byRepository.get(top) ?? []), path.relative(top, file)]);
  }

  const copies: IndexCopy[] = [];
  for (const [top, hidden] of byRepository) {
    const target = path.join(top, '.git', 'index');
    const stats = realPath(target) === target && statOf(target);
    if (!stats) continue;
    const stamp = stampOf(target);
    const child = spawnLaunch(sandbox.shell(['-c', SCRIPT, 'sh', top, ...hidden]), signal);
    child.stdin.end();
    child.stderr.resume();
    const [index] = await Promise.all([buffer(child.stdout), once(child, 'close')]);
    if (child.exitCode !== 0) continue;
    const source = path.join(folder, `index-${copies.length}`);
    await fs.writeFile(source, index, { mode: 0o600 });
    // Git compares the files' times with the index's own, to know which entries it can trust.
    await fs.utimes(source, stats.atime, stats.mtime);
    copies.push({ source, target, isOutdated: () => stampOf(target) !== stamp });
  }
  return copies;
}
