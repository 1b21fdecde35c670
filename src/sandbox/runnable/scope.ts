import path from 'node:path';
import { isInside, isInsideAny } from '../../base/folders.ts';
import { followLinks, realPath } from '../../base/real-paths.ts';
import type { EditorServer } from '../machine.ts';
import { DEFAULT_PATHEXT } from '../process/spawn-windows.ts';
import { programPaths, type HostPaths } from '../programs/program-paths.ts';
import type { RunnableScope } from './runnable-files.ts';

/** The editor and Rootbound find these on PATH, which can lead into a project, as to its `.venv/bin`. */
const RUN_FROM_PATH =
  process.platform === 'win32'
    ? DEFAULT_PATHEXT.split(';').map((suffix) => `git${suffix}`)
    : ['git', 'bwrap'];

/** `env` is the editor's own environment. */
export type HostBounds = HostPaths & { env: NodeJS.ProcessEnv };

/** `folders` are real paths, and `entries` the paths in them that are known to have a runnable name. */
export function runnableScopeOf(
  folders: readonly string[],
  entries: string[],
  editorServers: readonly EditorServer[],
  bounds: HostBounds,
): RunnableScope {
  const programs = editorServers
    .flatMap(({ launch }) => (launch ? programPaths(launch, bounds) : []))
    .flatMap((file) => realPath(file) ?? []);
  return {
    folders: [...new Set(folders)],
    entries,
    watches: editorServers.flatMap(({ watch }) =>
      watch ? { ...watch, folder: realPath(watch.folder) ?? watch.folder } : [],
    ),
    watchedPrograms: programs.filter(
      (file) => isInsideAny(folders, file) && !bounds.folders.some((top) => isInside(file, top)),
    ),
    programsOnPath: (bounds.env.PATH ?? '')
      .split(path.delimiter)
      .flatMap((folder) => (path.isAbsolute(folder) ? followLinks(folder) : []))
      .filter((folder) => isInsideAny(folders, folder))
      .flatMap((folder) => RUN_FROM_PATH.map((name) => path.join(folder, name))),
    home: bounds.home,
    gitConfigs: [
      '/etc/gitconfig',
      path.join(bounds.home, '.gitconfig'),
      path.join(bounds.env.XDG_CONFIG_HOME || path.join(bounds.home, '.config'), 'git/config'),
    ],
  };
}
