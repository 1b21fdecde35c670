// Turns a server's access into paths, for whichever sandbox the system has.
import path from 'node:path';
import type { Restrictions } from '../access.ts';
import type { ServerConfig } from '../config.ts';
import type { StdioLaunch } from '../launch.ts';
import { isInside, isInsideAny, type Folder } from '../roots.ts';
import { Admission } from './admission.ts';
import { guardedIn, inodesOf } from './guarded.ts';
import { ancestorsOf, realPath, statOf } from './links.ts';
import { programPaths, type Bounds } from './programs.ts';

const ALWAYS_GUARDED = ['.git', '.vscode'];
const RUN_BY_GIT = ['hooks', 'config', 'modules', 'worktrees'];

/** All of its paths are real: a sandbox that is given a link shows whatever the link leads to. */
export interface Policy {
  read: string[];
  write: string[];
  /** Inside those. */
  readOnly: string[];
  hidden: string[];
  /** Read-only folders that do not exist, and that the server must not create. */
  reserved: string[];
  /** The links that lead to its paths, by their place. */
  links: Map<string, string>;
  roots: string[];
  /** Its private home, and any temporary folder. */
  own: string[];
  /** The user's home, and the open folders, of which it gets only what `read` and `write` have. */
  home: string;
  folders: readonly string[];
  git: boolean;
  network: boolean;
}

export interface Plan {
  policy: Policy;
  notes: string[];
}

type Reach = Pick<Policy, 'read' | 'write'>;

/** What a server has besides its access. */
export interface Belongings extends Reach {
  /** The inodes of what was hidden from it at its last start. */
  hiddenBefore: readonly number[];
}

export async function planFor(
  { access, restrictions }: ServerConfig,
  launch: StdioLaunch,
  given: readonly Folder[],
  belongings: Belongings,
  bounds: Bounds,
  signal: AbortSignal,
): Promise<Plan> {
  const admission = new Admission(bounds);
  const { notes, links } = admission;
  const roots = access.workspace === 'none' ? [] : admission.admit(given.map(({ path }) => path));
  const open = access.workspace === 'write' ? roots.filter((root) => canProtect(root, notes)) : [];
  const own = admission.admit(belongings.write);
  const named = {
    read: admission.admitUnmoved(access.read),
    write: admission.admitUnmoved(access.write),
  };
  const { read, write } = restricted(
    {
      read: [
        ...admission.admit([...programPaths(launch, bounds), ...belongings.read]),
        ...named.read,
        ...roots,
      ],
      write: [...own, ...named.write, ...narrowed(open, restrictions)],
    },
    restrictions,
  );
  for (const file of [...restrictions.hidden, ...restrictions.readOnly]) {
    if (!statOf(file) && isInsideAny(write, file))
      notes.push(`Its restriction on ${file} is not enforced until that exists.`);
  }

  // What a restriction still hides has not gone missing, and needs no search.
  const restrictedInodes = inodesOf(within([...read, ...write], restrictions.hidden));
  const guarded = await guardedIn(
    searchable([...read, ...write], bounds),
    belongings.hiddenBefore.filter((inode) => !restrictedInodes.includes(inode)),
    signal,
  );
  // The user can name a secret file that the server needs.
  const secrets = guarded.hidden.filter((file) => !named.write.includes(file));
  const shown = secrets.filter((file) => named.read.includes(file));
  const repositories = within(
    write,
    guarded.readOnly.filter((file) => access.git && isRepository(file)),
  );
  const readOnly = [
    ...guarded.readOnly.filter((file) => !repositories.includes(file)),
    ...repositories.flatMap((git) => RUN_BY_GIT.map((name) => path.join(git, name))),
    ...shown,
    ...restrictions.readOnly,
  ];
  const reserved = [
    ...roots
      .filter((root) => write.includes(root))
      .flatMap((root) => ALWAYS_GUARDED.map((name) => path.join(root, name))),
    ...repositories.map((git) => path.join(git, 'hooks')),
  ];

  const policy: Policy = {
    read,
    write: [...new Set([...write, ...repositories, ...holding(write, restrictions)])],
    readOnly: within(write, readOnly),
    hidden: within(
      [...read, ...write],
      [
        ...secrets.filter((file) => !shown.includes(file)),
        ...guarded.locked,
        ...restrictions.hidden,
      ],
    ),
    reserved: reserved.filter((folder) => !statOf(folder)),
    links,
    roots,
    own,
    home: bounds.home,
    folders: bounds.folders,
    git: access.git,
    network: access.network && !restrictions.offline,
  };
  return { policy, notes };
}

/** The real places of those files that are within one of `places`. */
function within(places: readonly string[], files: readonly string[]): string[] {
  return files.flatMap((file) => realPath(file) ?? []).filter((real) => isInsideAny(places, real));
}

/** The parts of the roots that `allowWrite` leaves writable. */
function narrowed(roots: string[], { writable }: Restrictions): string[] {
  if (!writable) return roots;
  const allowed = writable.flatMap((file) => realPath(file) ?? []);
  return roots.flatMap((root) => (isInsideAny(allowed, root) ? [root] : within([root], allowed)));
}

/** Takes away the places that lie wholly under a restriction. */
function restricted({ read, write }: Reach, { hidden, readOnly }: Restrictions): Reach {
  const isUnder = (files: string[], place: string): boolean =>
    files.some((file) => isInside(realPath(file) ?? file, place));
  return {
    read: [...read, ...write.filter((place) => isUnder(readOnly, place))].filter(
      (place) => !isUnder(hidden, place),
    ),
    write: write.filter((place) => !isUnder([...hidden, ...readOnly], place)),
  };
}

/** The folders above restricted paths. Each gets a mount, or renaming it would carry the path away. */
function holding(write: string[], { hidden, readOnly }: Restrictions): string[] {
  return within(write, within(write, [...hidden, ...readOnly]).flatMap(ancestorsOf));
}

/** A program that lies in the workspace has the workspace's secrets around it. */
function searchable(places: string[], { folders }: Bounds): string[] {
  return outermost(
    within(folders, places).filter(
      (place) => statOf(place)?.isDirectory() && !place.includes('/node_modules'),
    ),
  );
}

function isRepository(file: string): boolean {
  return path.basename(file) === '.git' && statOf(file)?.isDirectory() === true;
}

/** A link cannot be made read-only: the server could put a folder of its own in its place. */
function canProtect(root: string, notes: string[]): boolean {
  const link = ALWAYS_GUARDED.find((name) => statOf(path.join(root, name))?.isSymbolicLink());
  if (link)
    notes.push(
      `It can only read ${root}, because ${link} there is a link, which cannot be protected.`,
    );
  return !link;
}

export function outermost(places: readonly string[]): string[] {
  const all = new Set(places);
  return [...all].filter((place) => !ancestorsOf(place).some((above) => all.has(above)));
}
