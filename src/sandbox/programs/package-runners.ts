// Reads the command line of `npx` and `uvx`, which fetch a package and run it.
import path from 'node:path';
import type { Command } from '../process/command.ts';

const TAKES_VALUE =
  /^(-[pwc]|--(package|registry|from|with|python|index|index-url|default-index|extra-index-url|constraints|prerelease))$/;

export interface RunnerCall {
  runner: 'npx' | 'uvx';
  options: string[];
  /** The package with its version, or the program to run if an option names the package. */
  target: string;
}

export function runnerCallOf({ command, args }: Command): RunnerCall | undefined {
  const runner = path.basename(command).replace(/\.(cmd|exe)$/i, '');
  const at = args.findIndex(
    (arg, index) => !arg.startsWith('-') && !TAKES_VALUE.test(args[index - 1] ?? ''),
  );
  const target = args[at];
  if (target === undefined || (runner !== 'npx' && runner !== 'uvx')) return undefined;
  return { runner, options: args.slice(0, at).filter((arg) => arg !== '--'), target };
}
