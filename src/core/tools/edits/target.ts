// Decides whether a built-in tool may write to a path. These tools run in the extension host, so
// this refuses what the sandbox would refuse a server, and finds what it would hold back.
import { lstatSync } from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { isInside } from '../../../base/folders.ts';
import { ancestorsOf, realPath, statOf } from '../../../base/real-paths.ts';
import { isSecretFile } from '../../../base/secret-files.ts';
import type { Machine } from '../../../sandbox/machine.ts';
import { hostPathsOf } from '../../../sandbox/prepare.ts';
import { RUNNABLE_NAMES } from '../../../sandbox/protected-paths.ts';
import {
  existsOnDisk,
  fold,
  isGitDirectory,
  RunnableFiles,
} from '../../../sandbox/runnable/runnable-files.ts';
import { runnableScopeOf } from '../../../sandbox/runnable/scope.ts';
import { walk } from '../files/walk.ts';
import { locate, type Workspace, type WorkspacePath } from '../files/workspace.ts';
import { phrase, type Words } from '../../../base/l10n/phrase.ts';
import { WordedError } from '../../../base/errors/errors.ts';
import { whyNameIsReserved } from '../../../base/windows/names.ts';

const LINK_SEARCH_MS = 10_000;

export async function writableTarget(workspace: Workspace, input: string): Promise<WorkspacePath> {
  const [target, ...others] = await locate(workspace, input, { mayBeNew: true });
  const refuse = (why: Words): Error =>
    new WordedError(phrase('"{input}" {why}. Nothing was written.', { input, why }));
  const stats = target && statOf(target.real);
  if (!target || others.length > 0 || stats?.isDirectory() || /[\\/]$/.test(input))
    throw refuse(phrase('is a directory'));
  const { root, real } = target;
  const relative = path.relative(root, real);

  if (isInside(root, realPath(os.homedir()) ?? os.homedir()))
    throw refuse(phrase('is in a folder that holds the home folder, which tools may not write to'));
  if ([relative, input].some(isSecretFile))
    throw refuse(phrase('is a kind of file that holds secrets'));
  const repository = realPath(path.join(root, '.git'));
  if ([relative, input].some(isInRepository) || (repository && isInside(repository, real)))
    throw refuse(phrase("is one of git's own files, which only git may change"));
  if (stats && !stats.isFile()) throw refuse(phrase('is not a regular file'));
  if (stats && !(stats.mode & 0o222)) throw refuse(phrase('is read-only'));
  const parent = ancestorsOf(real).find(statOf) ?? root;
  if (!statOf(parent)?.isDirectory())
    throw refuse(phrase('lies below something that is not a directory'));
  const newNames = process.platform === 'win32' ? path.relative(parent, real).split(path.sep) : [];
  const reserved = stats ? undefined : newNames.map(whyNameIsReserved).find(Boolean);
  if (reserved) throw refuse(reserved);
  if (workspace.unsaved().includes(real))
    throw refuse(phrase('has unsaved changes in the editor. Ask the user to save or discard them'));
  return target;
}

/** The highest path that writing this file changes: itself, or the first folder that it needs. */
export function highestWritten({ real }: WorkspacePath): string {
  return [real, ...ancestorsOf(real)].find((file) => statOf(path.dirname(file))) ?? real;
}

/** Whether git or the editor would run the file, or something else that writing it brings to life. */
export function isRunnable({ root, real }: WorkspacePath, machine: Machine): boolean {
  const above = ancestorsOf(real).filter((folder) => isInside(root, folder));
  const entries = above.flatMap((folder) => RUNNABLE_NAMES.map((name) => path.join(folder, name)));
  const bounds = { ...hostPathsOf({ env: {} }, machine), env: machine.env };
  const files = new RunnableFiles(
    runnableScopeOf(bounds.folders, entries, machine.editorServers(), bounds),
  );
  const written = [real, ...above].map(fold);
  const existsThen = (file: string): boolean => written.includes(fold(file)) || existsOnDisk(file);
  return (
    files.kindOf(real) !== undefined ||
    above.some(
      (folder) => isGitDirectory(folder, existsThen) && !isGitDirectory(folder, existsOnDisk),
    )
  );
}

/**
 * Returns a file's hard links, which a write in place changes too. Returns undefined if one of them
 * may not be written, as the copy in pnpm's store of each file in `node_modules` may not.
 */
export async function otherNamesOf(
  target: WorkspacePath,
  workspace: Workspace,
  machine: Machine,
): Promise<WorkspacePath[] | undefined> {
  const { nlink = 1 } = statOf(target.real) ?? {};
  if (nlink === 1) return [];
  const names = new Map<string, WorkspacePath>();
  const options = { signal: AbortSignal.timeout(LINK_SEARCH_MS) };
  try {
    const id = fileIdOf(target.real);
    for (const top of await locate(workspace, '.'))
      for await (const { real, kind } of walk(top, true, options)) {
        const stats = kind === 'file' && real !== target.real && statOf(real);
        if (!stats || stats.nlink !== nlink || fileIdOf(real) !== id) continue;
        const other = await writableTarget(workspace, real);
        if (isRunnable(other, machine)) return undefined;
        if (names.set(real, other).size === nlink - 1) return [...names.values()];
      }
  } catch {
    // A name that is refused, or is not found in time, counts as one that may not be written.
  }
  return undefined;
}

/** An id on NTFS has more digits than a number holds, so neighbouring files would seem to be one. */
function fileIdOf(file: string): string {
  const { dev, ino } = lstatSync(file, { bigint: true });
  return `${dev} ${ino}`;
}

function isInRepository(file: string): boolean {
  return fold(file).split(/[\\/]/).includes('.git');
}
