import fs from 'node:fs';
import path from 'node:path';
import type { ServerConfig } from '../config.ts';
import type { Confinement, Machine } from '../host.ts';
import type { StdioLaunch } from '../launch.ts';
import type { Folder } from '../roots.ts';
import { runToEnd, whyNotStarted } from '../spawn.ts';
import { underBubblewrap } from './bubblewrap.ts';
import { inherited } from './environment.ts';
import { inodesOf } from './guarded.ts';
import { installArguments, OFFLINE } from './installer.ts';
import { findProgram, realPath, statOf } from './links.ts';
import { planFor, type Policy } from './policy.ts';
import { reserve } from './reservations.ts';
import { isSecretFile } from './secret-files.ts';
import { selfCheck, type Sandbox } from './self-check.ts';

const INSTALL_LIMIT_MS = 600_000;

/** Gives the launch under a sandbox that has passed its self-check, or else why there is none. */
export async function confine(
  config: ServerConfig,
  launch: StdioLaunch,
  roots: readonly Folder[],
  machine: Machine,
  signal: AbortSignal,
): Promise<Confinement | string> {
  const sandbox = await sandboxFor(launch, machine);
  if (typeof sandbox === 'string') return sandbox;
  const { wrap } = sandbox;

  const searchPath = launch.env.PATH ?? machine.env.PATH ?? '';
  const command = findProgram(launch.command, searchPath, launch.cwd);
  if (!command || !statOf(launch.cwd))
    throw new Error(
      whyNotStarted(statOf(path.resolve(launch.cwd, launch.command)) ? 'EACCES' : 'ENOENT', launch),
    );

  const store = path.join(machine.storage, config.identity);
  const home = path.join(store, 'home');
  fs.mkdirSync(home, { recursive: true, mode: 0o700 });
  // On Linux it has a /tmp of its own. Elsewhere, a path in its home would be too long for a socket.
  const temporary = machine.platform === 'linux' ? [] : [fs.mkdtempSync('/tmp/rootbound-')];
  let unreserve: (() => void) | undefined;
  const release = (): void => {
    unreserve?.();
    for (const folder of temporary) fs.rmSync(folder, { recursive: true, force: true });
  };
  const record = path.join(store, 'hidden.v1');
  const hiddenBefore = statOf(record)
    ? fs.readFileSync(record, 'utf8').split('\n').filter(Boolean).map(Number)
    : [];
  const bounds = {
    home: realPath(machine.home) ?? machine.home,
    folders: machine.folders().flatMap(({ path }) => realPath(path) ?? []),
    searchPath,
  };

  async function prepared(
    config: ServerConfig,
    launch: StdioLaunch,
  ): Promise<{ policy: Policy; notes: string[]; inner: StdioLaunch }> {
    const network = config.access.network && !config.restrictions.offline;
    const { env, files } = await inherited(machine.env, machine.home, {
      network,
      git: config.access.git,
    });
    const plan = await planFor(
      config,
      launch,
      roots,
      { read: files, write: [home, ...temporary], hiddenBefore },
      bounds,
      signal,
    );
    const own = {
      HOME: home,
      TMPDIR: temporary[0] ?? '/tmp',
      ...(!network && OFFLINE),
    };
    return { ...plan, inner: { ...launch, env: { ...env, ...own, ...launch.env } } };
  }

  try {
    const { policy, notes, inner } = await prepared(config, { ...launch, command });
    fs.writeFileSync(record, inodesOf(policy.hidden).join('\n'));
    if (machine.platform === 'linux') unreserve = reserve(policy.reserved, policy.readOnly);
    const fault = await selfCheck(sandbox, policy, store, signal);
    if (fault) {
      release();
      return fault;
    }

    // Only once: afterwards its home may hold what it has read, which must not meet the network.
    const args =
      policy.network || statOf(path.join(store, 'installed'))
        ? undefined
        : installArguments(launch);
    if (args) {
      const access = {
        ...config.access,
        workspace: 'none' as const,
        network: true,
        read: [],
        write: [],
      };
      const fetching = await prepared(
        { ...config, access, restrictions: { ...config.restrictions, offline: false } },
        { ...launch, command, args, env: {}, cwd: home },
      );
      const { code, errors } = await runToEnd(
        wrap(fetching.policy, fetching.inner),
        AbortSignal.any([signal, AbortSignal.timeout(INSTALL_LIMIT_MS)]),
      );
      if (code !== 0) throw new Error(`it could not be installed:\n${errors.slice(-600)}`);
      fs.writeFileSync(path.join(store, 'installed'), '');
    }
    let before = fingerprint(policy);
    return {
      launch: wrap(policy, inner),
      notes,
      isStale: () => fingerprint(policy) !== before,
      expire: () => (before = ''),
      release,
    };
  } catch (error) {
    release();
    throw error;
  }
}

async function sandboxFor(
  { command }: StdioLaunch,
  { platform, env }: Machine,
): Promise<Sandbox | string> {
  if (/^(docker|podman|nerdctl)(\.exe)?$/.test(path.basename(command))) {
    return "A container runs outside any sandbox of Rootbound's. Limit it with the container's own mounts and network options.";
  }
  if (platform === 'darwin') {
    const { underSeatbelt } = await import('./seatbelt.ts');
    return { wrap: underSeatbelt, advice: 'It cannot start inside another sandbox.' };
  }
  if (platform !== 'linux')
    return 'Servers cannot be confined on this system. On Windows, open the folder in WSL.';
  const bubblewrap = findProgram('bwrap', env.PATH ?? '', path.sep);
  if (!bubblewrap)
    return 'bubblewrap is not installed. Install it (apt install bubblewrap, or dnf install bubblewrap), then restart the server.';
  return {
    wrap: (policy, launch) => underBubblewrap(bubblewrap, policy, launch),
    advice:
      'It needs bubblewrap 0.8 and user namespaces: Ubuntu 24.04 needs an AppArmor profile for bwrap, and Docker needs --security-opt seccomp=unconfined.',
  };
}

/** A mount is lost when its file is saved by renaming another over it, and a new file has none. */
function fingerprint({ hidden, readOnly, reserved, roots }: Policy): string {
  const secrets = roots.flatMap((root) =>
    statOf(root) ? fs.readdirSync(root).filter(isSecretFile) : [],
  );
  return JSON.stringify([
    [...hidden, ...readOnly, ...reserved].map((file) => statOf(file)?.ino),
    secrets,
  ]);
}
