// Finds paths outside the roots in a call's arguments. For an unconfined server, the arguments are
// the only sign of which files it will touch.
import path, { type PlatformPath } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expandHome, isInside } from '../../base/folders.ts';
import { followLinks, MAX_PATH_LENGTH, realPath, statOf } from '../../base/real-paths.ts';
import { isDeviceName, withoutAliases } from '../../base/windows/names.ts';

const PATH_NAME =
  /(path|file|filename|dir|directory|directorie|folder|cwd|root|source|src|destination|dest)s?$/i;

export interface Places {
  roots: readonly string[];
  /** The directory against which a relative path is resolved. */
  cwd: string;
  home: string;
}

/** A platform's path rules and file system. */
export interface Disk {
  path: PlatformPath;
  realPath: (file: string) => string | undefined;
  statOf: (file: string) => object | undefined;
}

const THIS_DISK: Disk = { path, realPath, statOf };

export function isPathName(argument: string): boolean {
  return PATH_NAME.test(argument);
}

/** Returns the first argument, at any depth, that is a path and leads outside the roots. */
export function pathOutside(
  value: unknown,
  places: Places,
  disk = THIS_DISK,
  key = '',
): string | undefined {
  if (typeof value === 'string')
    return leadsOutside(value, isPathName(key), places, disk) ? value : undefined;
  if (typeof value !== 'object' || value === null) return undefined;
  for (const [name, child] of Object.entries(value)) {
    const found = pathOutside(child, places, disk, Array.isArray(value) ? key : name);
    if (found !== undefined) return found;
  }
  return undefined;
}

function leadsOutside(
  text: string,
  named: boolean,
  { roots, cwd, home }: Places,
  disk: Disk,
): boolean {
  const { path, realPath, statOf } = disk;
  const windows = path.sep === '\\';
  if (
    text === '' ||
    text.length > MAX_PATH_LENGTH ||
    (!named && text.includes('\n')) ||
    /^(?!file:)[a-z][\w+.-]+:\/\//i.test(text)
  )
    return false;
  const written = /^file:/i.test(text) ? pathOf(text, windows) : expandHome(text, home);
  if (written === undefined) return true;
  // Most programs on Windows open another file than Node does for such a name, or else a device.
  const opened = windows ? withoutAliases(written) : written;
  if (opened !== written && leadsOutside(opened, named, { roots, cwd, home }, disk)) return true;
  if (windows && named && isDeviceName(path.basename(opened)) && !path.extname(opened)) return true;

  // A network share that holds no root counts as outside without being resolved, because on Windows
  // merely resolving `\\host\share` would contact that host.
  const resolved = path.resolve(cwd, written);
  const volume = path.parse(resolved).root;
  const isShare = (windows ? volume : written).startsWith('\\\\');
  if (isShare && !(windows && roots.some((root) => isInside(volume, root, path)))) return true;

  const { root } = path.parse(written);
  const segments = written.slice(root.length).split(windows ? /[\\/]/ : '/');
  // Words that only look like a path, such as the route /users/1, are let through.
  const first = segments.find(Boolean) ?? '';
  const exists = (first !== '' || /:[\\/]$/.test(root)) && statOf(path.resolve(cwd, root, first));
  if (!named && !segments.includes('..') && !exists) return false;

  /** A dangling link counts as outside, because a write through it could create its target. */
  const lookUp = (file: string): string | undefined =>
    realPath(file) ?? (statOf(file) && path.parse(file).root);
  // A program may resolve `link/..` by following the link, as the system does, or by cancelling the
  // two segments first, so both results are checked.
  const readings = [[path.resolve(cwd, root), ...segments].join(path.sep), resolved].map((file) =>
    followLinks(file, lookUp, path),
  );
  const real = roots.map((root) => realPath(root) ?? root);
  return readings.some((target) => !real.some((root) => isInside(root, target, path)));
}

function pathOf(url: string, windows: boolean): string | undefined {
  try {
    return fileURLToPath(url, { windows });
  } catch {
    return undefined;
  }
}
