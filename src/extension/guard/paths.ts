// For a server that nothing confines, its arguments are the only sign of where it is going.
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { isInside } from '../../mcp/roots.ts';
import { realPath, statOf } from '../../mcp/sandbox/links.ts';

const PATH_NAME =
  /(path|file|filename|dir|directory|directorie|folder|cwd|root|source|src|destination|dest)s?$/i;
const MAX_LENGTH = 4096;

export interface Places {
  roots: readonly string[];
  /** What a relative path starts from. */
  cwd: string;
  home: string;
}

/** The first argument, at any depth, that is a path and leads outside the roots. */
export function pathOutside(value: unknown, places: Places, key = ''): string | undefined {
  if (typeof value === 'string')
    return leadsOutside(value, PATH_NAME.test(key), places) ? value : undefined;
  if (typeof value !== 'object' || value === null) return undefined;
  for (const [name, child] of Object.entries(value)) {
    const found = pathOutside(child, places, Array.isArray(value) ? key : name);
    if (found !== undefined) return found;
  }
  return undefined;
}

function leadsOutside(text: string, named: boolean, { roots, cwd, home }: Places): boolean {
  if (
    text === '' ||
    text.length > MAX_LENGTH ||
    (!named && text.includes('\n')) ||
    /^(?!file:)[a-z][\w+.-]+:\/\//i.test(text)
  )
    return false;
  // Refused unseen: on Windows, merely resolving `\\host\share` would contact that host.
  if (/^(\\\\|file:\/\/[^/])/i.test(text)) return true;
  const written = /^file:/i.test(text) ? pathOf(text) : text.replace(/^~(?=$|[\\/])/, () => home);
  if (written === undefined) return true;

  const { root } = path.parse(written);
  const segments = written.slice(root.length).split(path.sep === '/' ? '/' : /[\\/]/);
  // Words that only look like a path, such as the route /users/1, are let through.
  if (
    !named &&
    !segments.includes('..') &&
    !(segments[0] && statOf(path.resolve(cwd, root, segments[0])))
  )
    return false;
  const real = roots.map((root) => realPath(root) ?? root);
  // A program may take `link/..` as the system does, or cancel the two out first.
  const readings = [
    segments.reduce(step, realPath(path.resolve(cwd, root)) ?? cwd),
    path
      .resolve(cwd, written)
      .split(path.sep)
      .reduce(step, path.parse(path.resolve(cwd, written)).root),
  ];
  return readings.some((target) => !real.some((root) => isInside(root, target)));
}

/** A link that leads nowhere yet could be written through, so it counts as outside. */
function step(folder: string, segment: string): string {
  const next = path.join(folder, /^[a-z]:$/i.test(segment) ? '' : segment);
  return realPath(next) ?? (statOf(next) ? path.parse(next).root : next);
}

function pathOf(url: string): string | undefined {
  try {
    return fileURLToPath(url);
  } catch {
    return undefined;
  }
}
