// The one answer to "what can this server reach?". The sandbox is built from it, and every dialog,
// row and note describes it, so what is shown cannot differ from what is enforced.
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { ServerConfig } from './config/server-config.ts';
import type { Machine } from '../sandbox/machine.ts';
import { isInside, isInsideAny, type Folder } from '../base/folders.ts';
import { PathAdmission } from '../sandbox/admit-paths.ts';
import { whyUnavailable } from '../sandbox/availability.ts';
import { digestOf } from '../base/digest.ts';
import { memoize } from '../base/memoize.ts';
import { realPath, statOf } from '../base/real-paths.ts';
import { networkOf, type Access } from '../sandbox/access.ts';
import { describeNetwork } from '../sandbox/network/hosts.ts';
import type { Reach } from '../sandbox/plan.ts';
import { joinWithCommas, phrase, type Words } from '../base/l10n/phrase.ts';

type PolicySource = Pick<ServerConfig, 'launch' | 'access' | 'restrictions' | 'notes'>;

export type EffectivePolicy = {
  /** The roots that the server is told about. */
  roots: readonly Folder[];
  /** A sentence for each thing that the entry or the user asked for and that is not in effect. */
  notes: Words[];
} & (
  | ({ kind: 'confined' } & Reach)
  /** `unavailable` says why there is no sandbox, unless the user chose to have none. */
  | { kind: 'unconfined'; unavailable?: Words }
  | { kind: 'remote' }
);

/**
 * Names that must not be symlinks in a writable folder. A symlink cannot be made read-only, because
 * the server could replace it with a folder of its own.
 */
const NEVER_LINKS = ['.git', '.vscode'];

/**
 * `config` already includes the user's choices, and `chosenRoots` are the roots that the user
 * chose.
 */
export function effectivePolicy(
  config: PolicySource,
  chosenRoots: readonly Folder[],
  machine: Machine,
): EffectivePolicy {
  const { launch, access, restrictions } = config;
  if (launch.type !== 'stdio') return { kind: 'remote', roots: chosenRoots, notes: [] };
  const unavailable = access.confined ? whyUnavailable(launch.command, machine) : undefined;
  if (!access.confined || unavailable) return unconfinedPolicy(config, chosenRoots, unavailable);

  const folders = machine.folders().flatMap(({ path }) => realPath(path) ?? []);
  const admission = new PathAdmission({ home: realPath(machine.home) ?? machine.home, folders });
  const { notes } = admission;
  const real = (file: string): string => realPath(file) ?? file;
  const isUnder = (places: string[], file: string): boolean =>
    isInsideAny(places.map(real), real(file));
  const isShown = (file: string): boolean => !isUnder(restrictions.hidden, file);
  const canWrite = (file: string): boolean => {
    const link = NEVER_LINKS.find((name) => statOf(path.join(file, name))?.isSymbolicLink());
    if (link)
      notes.push(
        phrase(
          'It can only read {file}, because {link} there is a link, which cannot be protected.',
          { file, link },
        ),
      );
    return !link && isShown(file) && !isUnder(restrictions.readOnly, file);
  };

  const roots = (access.workspace === 'none' ? [] : chosenRoots).filter(
    ({ path }) => isUnder(folders, path) && admission.admit([path]).length > 0 && isShown(path),
  );
  const allowed = restrictions.writable?.flatMap((file) => realPath(file) ?? []);
  const writable = (access.workspace === 'write' ? roots : [])
    .filter(({ path }) => canWrite(path))
    .flatMap(({ path: root }) =>
      !allowed || isUnder(allowed, root)
        ? [root]
        : allowed.filter((file) => isInside(real(root), file) && canWrite(file)),
    );
  const [read = [], asked = []] = [access.read, access.write].map((files) =>
    files.filter((file) => admission.admitUnlessLinked([file]).length > 0 && isShown(file)),
  );
  const write = asked.filter(canWrite);
  const writes = writable.length + write.length > 0;

  const denied = [...restrictions.hidden, ...restrictions.readOnly];
  const awaited = denied.filter((file) => !statOf(file));
  for (const file of awaited.filter((file) => isUnder([...writable, ...write], file)))
    notes.push(phrase('Its restriction on {file} is not enforced until that exists.', { file }));
  return {
    kind: 'confined',
    roots,
    writable,
    read: [...read, ...asked.filter((file) => !write.includes(file))],
    write,
    hidden: restrictions.hidden.filter((file) => !awaited.includes(file)),
    readOnly: restrictions.readOnly.filter((file) => !awaited.includes(file)),
    awaited,
    network: networkOf(access, restrictions),
    git: access.git && writes,
    editorServers: writes ? machine.editorServers() : [],
    notes: [...config.notes, ...notes],
  };
}

/**
 * Returns an `effectivePolicy` for one moment, which looks at the disk once for all servers that are
 * alike. It returns the object of an `earlier` policy that is equal, which is then quick to compare.
 */
export function sharedPolicies(
  machine: Machine,
  earlier: readonly { policy: EffectivePolicy }[],
): (config: PolicySource, roots: readonly Folder[]) => EffectivePolicy {
  const policies = new Map<string, EffectivePolicy>();
  return (config, roots) => {
    const key = keyOfSource(config) + keyOfRoots(roots);
    let policy = policies.get(key);
    if (!policy) {
      const fresh = effectivePolicy(config, roots, machine);
      policy = earlier.find((old) => isDeepStrictEqual(old.policy, fresh))?.policy ?? fresh;
      policies.set(key, policy);
    }
    return policy;
  };
}

const keyOfSource = memoize(({ launch, access, restrictions, notes }: PolicySource) =>
  digestOf([launch.type === 'stdio' && launch.command, access, restrictions, notes]),
);
const keyOfRoots = memoize<readonly Folder[], string>(digestOf);

export function unconfinedPolicy(
  { restrictions: { hidden, readOnly, writable, allowedHosts, deniedHosts } }: PolicySource,
  roots: readonly Folder[],
  unavailable: Words | undefined,
): EffectivePolicy {
  const restricted =
    (allowedHosts ?? writable) !== undefined || [...hidden, ...readOnly, ...deniedHosts].length > 0;
  const notes = restricted ? [phrase('It is not confined, so its "sandbox" is not enforced.')] : [];
  return { kind: 'unconfined', roots, unavailable, notes };
}

/**
 * A path that the user has added is a root too, or a server that keeps to its roots refuses it. Servers
 * take only folders as roots, so a file brings its folder, in which the sandbox shows nothing else.
 */
export function rootsToTell(policy: EffectivePolicy): Folder[] {
  const folders = addedPaths(policy).flatMap((file) => {
    const stats = statOf(realPath(file) ?? file);
    return stats ? [stats.isDirectory() ? file : path.dirname(file)] : [];
  });
  const added = [...new Set(folders)].filter(
    (file) => !policy.roots.some((root) => root.path === file),
  );
  return [...policy.roots, ...added.map((file) => ({ name: path.basename(file), path: file }))];
}

/** A server that no sandbox holds can reach any host. */
export function networkIn(policy: EffectivePolicy): Reach['network'] {
  return policy.kind === 'confined' ? policy.network : true;
}

export function addedPaths(policy: EffectivePolicy): string[] {
  return policy.kind === 'confined' ? [...policy.read, ...policy.write] : [];
}

export function describeRoots(roots: readonly Folder[]): Words {
  return roots.map(({ name }) => name).join(', ') || phrase('no folder');
}

export function describePolicy(policy: EffectivePolicy): Words {
  if (policy.kind === 'remote') return phrase('remote: Rootbound does not run it');
  if (policy.kind === 'unconfined') return phrase('unconfined: everything that you can reach');
  return joinWithCommas([
    describeWorkspaceAccess(policy),
    describeNetwork(policy.network),
    ...(policy.git ? [phrase('writes to git')] : []),
    ...policy.read.map((file) => phrase('reads {fullPath}', { fullPath: file })),
    ...policy.write.map((file) => phrase('writes {fullPath}', { fullPath: file })),
    ...policy.hidden.map((file) => phrase('cannot read {fullPath}', { fullPath: file })),
    ...policy.readOnly.map((file) => phrase('cannot write {fullPath}', { fullPath: file })),
  ]);
}

/** The workspace counts as writable only if every root is. */
export function workspaceAccessOf({ roots, writable }: Reach): Access['workspace'] {
  if (roots.length === 0) return 'none';
  return roots.every(({ path }) => writable.includes(path)) ? 'write' : 'read';
}

export function describeWorkspaceAccess(reach: Reach): Words {
  const writes = reach.writable.map((file) => phrase('writes {fullPath}', { fullPath: file }));
  return {
    none: phrase('no workspace'),
    write: phrase('reads and writes its roots'),
    read: joinWithCommas([phrase('reads its roots'), ...writes]),
  }[workspaceAccessOf(reach)];
}
