// `npx` and `uvx` fetch a server before they run it, which needs the network.
import path from 'node:path';
import type { Command } from '../process/command.ts';
import { statOf } from '../../base/real-paths.ts';

/** Without these, npx hangs and uvx fails when there is no network, even with a warm cache. */
export const OFFLINE = { npm_config_offline: 'true', UV_OFFLINE: '1' };

/** Behind a filter only the server's own launcher is kept offline, and what the server runs can ask. */
export function offlineFor({ command }: Command): Record<string, string> {
  const { npm_config_offline, UV_OFFLINE } = OFFLINE;
  return path.basename(command) === 'npx' ? { npm_config_offline } : { UV_OFFLINE };
}

/**
 * Returns the variables that make npm and uv cache their downloads in `folder`, and not in the
 * home.
 */
export function cachesIn(folder: string): Record<string, string> {
  return {
    npm_config_cache: path.join(folder, 'npm'),
    UV_CACHE_DIR: path.join(folder, 'uv'),
    UV_PYTHON_INSTALL_DIR: path.join(folder, 'python'),
  };
}

const TAKES_VALUE =
  /^(-[pwc]|--(package|registry|from|with|python|index|index-url|default-index|extra-index-url|constraints|prerelease))$/;

/**
 * Returns arguments that make `npx` or `uvx` fetch the server without running it, or undefined if
 * the command fetches nothing.
 */
export function installArguments({ command, args, cwd }: Command): string[] | undefined {
  const at = args.findIndex(
    (arg, index) => !arg.startsWith('-') && !TAKES_VALUE.test(args[index - 1] ?? ''),
  );
  const [options, name] = [args.slice(0, at).filter((arg) => arg !== '--'), args[at]];
  const hasOption = (option: RegExp): boolean => options.some((arg) => option.test(arg));
  if (name === undefined) return undefined;

  switch (path.basename(command)) {
    case 'npx':
      if (statOf(path.join(cwd, 'node_modules/.bin', name))) return undefined;
      return [
        '--yes',
        ...options,
        ...(hasOption(/^(-p|--package)\b/) ? [] : ['--package', name]),
        '--call',
        'true',
      ];
    case 'uvx':
      return [
        ...options,
        ...(hasOption(/^--from\b/)
          ? []
          : ['--from', name.replace(/@latest$/, '').replace('@', '==')]),
        'python',
        '-c',
        '',
      ];
    default:
      return undefined;
  }
}
