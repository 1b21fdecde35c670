// Keeps a server in the user's settings from running code that an untrusted workspace supplies.
import path from 'node:path';
import { isInsideAny } from '../base/folders.ts';
import { realPath } from '../base/real-paths.ts';
import type { Machine } from '../sandbox/machine.ts';
import { splitOptions } from '../sandbox/process/split-options.ts';
import { programPaths } from '../sandbox/programs/program-paths.ts';
import { parseUvRun } from '../sandbox/programs/uv-run.ts';
import type { StdioLaunch } from './config/launch.ts';
import { Declined } from './host.ts';

/** With these options, an installer takes its package from the path that follows. */
const NAMES_PACKAGE = /^(-p|--(package|prefix|from|with(-editable|-requirements)?))$/;

/**
 * Starts the server in the home folder, because `npx`, `uv run` and `python -m` all prefer what they
 * find in the working directory. Throws `Declined` if the entry itself names a program in the workspace.
 */
export function outsideWorkspace(launch: StdioLaunch, machine: Machine): StdioLaunch {
  const { home, env } = machine;
  const folders = machine.folders().flatMap((folder) => realPath(folder.path) ?? []);
  const isSupplied = (file: string): boolean => isInsideAny(folders, realPath(file) ?? file);
  // An argument such as `.` or `--root=./data` still has to mean the workspace.
  const args = launch.args.map((arg) => {
    const [, option = '', value = ''] = /^(--[\w-]+=)?(.*)$/s.exec(arg) ?? [];
    const file = path.resolve(launch.cwd, value);
    const isPath = /^\.\.?([\\/]|$)/.test(value) || (/[\\/]/.test(value) && realPath(file));
    return isPath ? option + file : arg;
  });
  const moved = isSupplied(launch.cwd) ? { ...launch, args, cwd: home } : launch;

  const searchPath = launch.env.PATH ?? env.PATH ?? '';
  const words = splitOptions(moved.args);
  // In `cmd /c npx .`, the installer is among the arguments.
  const [program = '', ...rest] = /^\/c$/i.test(words[0] ?? '')
    ? words.slice(1)
    : [launch.command, ...words];
  const isInstaller = /^(npx|uvx?)(\.\w+)?$/i.test(path.basename(program));
  const first = rest.find((word) => !word.startsWith('-'));
  const packages = words.filter(
    (word, at) => isInstaller && (word === first || NAMES_PACKAGE.test(words[at - 1] ?? '')),
  );
  const code = [
    ...programPaths(launch, { home, folders, searchPath }),
    ...packages.filter((word) => path.isAbsolute(word)),
    parseUvRun(moved, home)?.cwd ?? moved.cwd,
  ];
  if (code.some(isSupplied)) throw new Declined('untrusted');
  return moved;
}
