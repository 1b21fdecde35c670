// `npx` and `uvx` fetch a server before they run it, which needs the network.
import path from 'node:path';
import type { Command } from '../process/command.ts';
import { runnerCallOf } from './package-runners.ts';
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

/**
 * Returns arguments that make `npx` or `uvx` fetch the server without running it, or undefined if
 * the command fetches nothing. `uvx` then runs the Python code `firstUse`.
 */
export function installArguments(launch: Command, firstUse = ''): string[] | undefined {
  const call = runnerCallOf(launch);
  if (!call) return undefined;
  const { runner, options, target } = call;
  const hasOption = (option: RegExp): boolean => options.some((arg) => option.test(arg));
  if (runner === 'uvx') {
    const requirement = target.replace(/@latest$/, '').replace('@', '==');
    const from = hasOption(/^--from\b/) ? [] : ['--from', requirement];
    return [...options, ...from, 'python', '-c', firstUse];
  }
  if (statOf(path.join(launch.cwd, 'node_modules/.bin', target))) return undefined;
  const named = hasOption(/^(-p|--package)\b/) ? [] : ['--package', target];
  return ['--yes', ...options, ...named, '--call', 'true'];
}
