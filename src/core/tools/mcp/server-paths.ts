// Where a server's path arguments point, and where it can write.
import os from 'node:os';
import { realPath } from '../../../base/real-paths.ts';
import { isSocketAddress } from '../../../mcp/config/launch.ts';
import { addedPaths } from '../../../mcp/effective-policy.ts';
import { isLoopback } from '../../../mcp/elicitation/url.ts';
import type { Server } from '../../../mcp/server.ts';
import type { PathBases } from '../../permissions/path-conditions.ts';
import type { Places } from '../../permissions/paths.ts';
import type { Workspace } from '../files/workspace.ts';

/** A server may resolve a relative path against its working directory or any of its roots. */
export function basesOf({ config: { launch }, policy }: Server, workspace: Workspace): PathBases {
  const cwd = launch.type === 'stdio' ? [{ name: '.', path: launch.cwd }] : [];
  const all = [...workspace.folders(), ...policy.roots, ...cwd];
  const folders = all.filter(
    ({ path }, at) => all.findIndex((other) => other.path === path) === at,
  );
  return { folders, home: os.homedir() };
}

export function placesOf({ config: { launch }, policy }: Server): Places {
  const paths = [...policy.roots.map(({ path }) => path), ...addedPaths(policy)];
  return {
    roots: paths,
    cwd: launch.type === 'stdio' ? launch.cwd : (paths[0] ?? os.homedir()),
    home: os.homedir(),
  };
}

/** The sandbox says exactly where a confined server can write. Any other local server can anywhere. */
export function writablePaths(server: Server, workspace: Workspace): string[] {
  const { config, policy } = server;
  const paths =
    policy.kind === 'confined'
      ? [...policy.writable, ...policy.write]
      : isUnconfinedLocal(server)
        ? [...workspace.folders().map(({ path }) => path), ...config.access.write]
        : [];
  return paths.flatMap((path) => realPath(path) ?? []);
}

export function isUnconfinedLocal({ config: { launch }, policy }: Server): boolean {
  if (launch.type === 'stdio') return policy.kind !== 'confined';
  // An address with an unresolved input cannot be parsed and could point anywhere, so it is treated
  // as local.
  const url = URL.parse(launch.url);
  return !url || isLoopback(url) || isSocketAddress(launch.url);
}
