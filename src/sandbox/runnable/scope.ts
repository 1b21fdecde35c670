import path from 'node:path';
import { isInside, isInsideAny } from '../../base/folders.ts';
import { realPath } from '../../base/real-paths.ts';
import type { EditorServer } from '../machine.ts';
import { programPaths, type HostPaths } from '../programs/program-paths.ts';
import type { RunnableScope } from './runnable-files.ts';

/** `folders` are real paths, and `entries` the paths in them that are known to have a runnable name. */
export function runnableScopeOf(
  folders: readonly string[],
  entries: string[],
  editorServers: readonly EditorServer[],
  bounds: HostPaths,
): RunnableScope {
  const programs = editorServers
    .flatMap(({ launch }) => programPaths(launch, bounds))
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
    home: bounds.home,
    gitConfigs: [
      '/etc/gitconfig',
      path.join(bounds.home, '.gitconfig'),
      path.join(bounds.configHome || path.join(bounds.home, '.config'), 'git/config'),
    ],
  };
}
