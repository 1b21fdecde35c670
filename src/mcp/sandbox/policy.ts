// Turns a server's access into paths, for whichever sandbox the system has.
import path from 'node:path';
import type { ServerConfig } from '../config.ts';
import type { StdioLaunch } from '../launch.ts';
import { isInside, type Folder } from '../roots.ts';
import { guardedIn } from './guarded.ts';
import { ancestorsOf, linksTo, realPath, statOf } from './links.ts';
import { programPaths, type Bounds } from './programs.ts';
import { isSecretFile } from './secret-files.ts';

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
  /** The user's home and the open folders, of which it gets only what `read` and `write` have. */
  personal: string[];
  git: boolean;
  network: boolean;
}

export interface Plan {
  policy: Policy;
  /** Where the server gets less than its access says, and why. */
  notes: string[];
}

/** `own` is what it may read and write besides: certificates, and its private home. */
export async function planFor(
  { access, restrictions }: ServerConfig,
  launch: StdioLaunch,
  given: readonly Folder[],
  own: Pick<Policy, 'read' | 'write'>,
  bounds: Bounds,
  signal: AbortSignal,
): Promise<Plan> {
  const notes: string[] = [];
  const links = new Map<string, string>();
  const admit = (files: readonly string[]): string[] =>
    files.flatMap((file) => {
      const real = realPath(file);
      if (!real) notes.push(`It does not get ${file}, which does not exist.`);
      else if (isInside(real, bounds.home))
        notes.push(
          `It does not get ${file}, because that holds your home folder. Give it a subfolder.`,
        );
      else for (const [link, target] of linksTo(file)) links.set(link, target);
      return real && !isInside(real, bounds.home) ? [real] : [];
    });
  // A server could have put a link in the place of a path that lies in the workspace.
  const unmoved = (file: string): boolean =>
    !linksTo(file).some(([link]) => bounds.folders.some((folder) => isInside(folder, link)));
  const extra = (files: readonly string[]): string[] =>
    admit(
      files.filter(
        (file) =>
          unmoved(file) ||
          !notes.push(`It does not get ${file}, which is a link in the workspace.`),
      ),
    );

  const roots = access.workspace === 'none' ? [] : admit(given.map(({ path }) => path));
  const open = access.workspace === 'write' ? roots.filter((root) => canProtect(root, notes)) : [];
  const allowed = restrictions.writable?.flatMap((file) => realPath(file) ?? []);
  const writable = allowed
    ? open.flatMap((root) =>
        allowed.flatMap((file) =>
          isInside(file, root) ? [root] : isInside(root, file) ? [file] : [],
        ),
      )
    : open;

  const read = [
    ...admit([...programPaths(launch, bounds), ...own.read]),
    ...extra(access.read),
    ...roots,
  ];
  const write = [...admit(own.write), ...extra(access.write), ...writable];
  const within = (places: string[], files: string[]): string[] =>
    files
      .flatMap((file) => realPath(file) ?? [])
      .filter((real) => places.some((place) => isInside(place, real)));
  const covering = (places: string[], files: string[]): string[] =>
    places.filter((place) => files.some((file) => isInside(realPath(file) ?? file, place)));

  // A program that lies in the workspace has the workspace's secrets around it.
  const searched = outermost(
    [...read, ...write].filter(
      (place) =>
        statOf(place)?.isDirectory() &&
        !place.includes('/node_modules') &&
        bounds.folders.some((folder) => isInside(folder, place)),
    ),
  );
  const guarded = await Promise.all(searched.map((folder) => guardedIn(folder, signal)));
  const kept = guarded.flatMap(({ readOnly }) => readOnly);
  const repositories = access.git
    ? kept.filter((file) => path.basename(file) === '.git' && statOf(file)?.isDirectory())
    : [];
  const wanted = [
    ...kept.filter((file) => !repositories.includes(file)),
    ...repositories.flatMap((git) =>
      ['hooks', 'config', 'modules', 'worktrees'].map((name) => path.join(git, name)),
    ),
    ...restrictions.readOnly,
    ...access.read.filter((file) => isSecretFile(file) && !access.write.includes(file)),
  ];
  const reserved = [
    ...writable
      .filter((root) => roots.includes(root))
      .flatMap((root) => ['.git', '.vscode'].map((name) => path.join(root, name))),
    ...repositories.map((git) => path.join(git, 'hooks')),
  ];
  for (const file of [...restrictions.hidden, ...restrictions.readOnly]) {
    if (!statOf(file) && write.some((place) => isInside(place, file)))
      notes.push(`Its restriction on ${file} is not enforced until that exists.`);
  }

  const unseen = covering([...read, ...write], restrictions.hidden);
  const frozen = covering(write, restrictions.readOnly);
  // Mounted on themselves, or renaming one would carry a restricted path out of its restriction.
  const pinned = within(write, [...restrictions.hidden, ...restrictions.readOnly]).flatMap((file) =>
    within(write, ancestorsOf(file)),
  );
  // The user can name a secret file that the server needs.
  const named = [...access.read, ...access.write].map((file) => realPath(file));
  const secrets = guarded.flatMap(({ hidden }) => hidden).filter((file) => !named.includes(file));
  const policy: Policy = {
    read: [...read, ...frozen].filter((place) => !unseen.includes(place)),
    write: [...new Set([...write, ...within(write, repositories), ...pinned])].filter(
      (place) => !unseen.includes(place) && !frozen.includes(place),
    ),
    readOnly: within(write, wanted),
    hidden: within([...read, ...write], [...secrets, ...restrictions.hidden]),
    reserved: reserved.filter((folder) => !statOf(folder)),
    links,
    roots,
    own: own.write.flatMap((folder) => realPath(folder) ?? []),
    personal: [bounds.home, ...bounds.folders],
    git: access.git,
    network: access.network && !restrictions.offline,
  };
  return { policy, notes };
}

/** A link cannot be made read-only: the server could put a folder of its own in its place. */
function canProtect(root: string, notes: string[]): boolean {
  const link = ['.git', '.vscode'].find((name) => statOf(path.join(root, name))?.isSymbolicLink());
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
