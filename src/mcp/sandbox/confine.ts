import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import type { ServerConfig } from '../config.ts';
import type { Confinement, Machine } from '../host.ts';
import type { StdioLaunch } from '../launch.ts';
import type { Folder } from '../roots.ts';
import { spawnLaunch, whyNotStarted } from '../spawn.ts';
import { underBubblewrap } from './bubblewrap.ts';
import { inherited } from './environment.ts';
import { installArguments, OFFLINE } from './installer.ts';
import { findProgram, realPath, statOf } from './links.ts';
import { planFor, type Policy } from './policy.ts';
import { reserve } from './reservations.ts';
import { isSecretFile } from './secret-files.ts';

type Wrap = (policy: Policy, launch: StdioLaunch) => StdioLaunch;

const INSTALL_LIMIT_MS = 600_000;

/** Gives the launch under a sandbox that has passed its self-check, or else why there is none. */
export async function confine(
  config: ServerConfig,
  launch: StdioLaunch,
  roots: readonly Folder[],
  machine: Machine,
  signal: AbortSignal,
): Promise<Confinement | string> {
  const wrap = await sandboxFor(launch, machine);
  if (typeof wrap === 'string') return wrap;

  const searchPath = launch.env.PATH ?? machine.env.PATH ?? '';
  const command = findProgram(launch.command, searchPath, launch.cwd);
  if (!command || !statOf(launch.cwd))
    throw new Error(
      whyNotStarted(statOf(path.resolve(launch.cwd, launch.command)) ? 'EACCES' : 'ENOENT', launch),
    );

  const store = path.join(machine.storage, config.identity);
  const home = path.join(store, 'home');
  fs.mkdirSync(path.join(home, 'tmp'), { recursive: true, mode: 0o700 });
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
      { read: files, write: [home] },
      bounds,
      signal,
    );
    const own = {
      HOME: home,
      TMPDIR: machine.platform === 'linux' ? '/tmp' : path.join(home, 'tmp'),
      ...(!network && OFFLINE),
    };
    return { ...plan, inner: { ...launch, env: { ...env, ...own, ...launch.env } } };
  }

  const { policy, notes, inner } = await prepared(config, { ...launch, command });
  const release =
    machine.platform === 'linux' ? reserve(policy.reserved, policy.readOnly) : () => undefined;
  try {
    const fault = await selfCheck(wrap, policy, store, signal);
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
  { platform, env, home }: Machine,
): Promise<Wrap | string> {
  if (/^(docker|podman|nerdctl)(\.exe)?$/.test(path.basename(command))) {
    return "A container runs outside any sandbox of Rootbound's. Limit it with the container's own mounts and network options.";
  }
  if (platform === 'darwin') {
    const { underSeatbelt } = await import('./seatbelt.ts');
    return (policy, launch) => underSeatbelt(home, policy, launch);
  }
  if (platform !== 'linux')
    return 'Servers cannot be confined on this system. On Windows, open the folder in WSL.';
  const bubblewrap = findProgram('bwrap', env.PATH ?? '', path.sep);
  if (!bubblewrap)
    return 'bubblewrap is not installed. Install it (apt install bubblewrap, or dnf install bubblewrap), then restart the server.';
  return (policy, launch) => underBubblewrap(bubblewrap, policy, launch);
}

/** Under the very same policy, a file in its home must be readable, and one beside its home must not. */
async function selfCheck(
  wrap: Wrap,
  policy: Policy,
  store: string,
  signal: AbortSignal,
): Promise<string | undefined> {
  const name = `canary-${randomUUID()}`;
  const files = [path.join(store, 'home', name), path.join(store, name)];
  files.forEach((file, index) =>
    fs.writeFileSync(file, index === 0 ? 'inside\n' : 'outside\n', { flag: 'wx' }),
  );
  try {
    const script = 'for file; do { read -r word < "$file" && echo "$word"; } 2>&-; done';
    const { output, errors } = await runToEnd(
      wrap(policy, {
        type: 'stdio',
        command: '/bin/sh',
        args: ['-c', script, 'sh', ...files],
        env: {},
        cwd: path.sep,
      }),
      signal,
    );
    if (output === 'inside') return undefined;
    if (output.includes('outside'))
      return `Its access includes ${store}, so the self-check cannot show that it is confined. Narrow its paths.`;
    return `The sandbox does not start here (${errors.slice(0, 300)}). It needs bubblewrap 0.8 and user namespaces: Ubuntu 24.04 needs an AppArmor profile for bwrap, and Docker needs --security-opt seccomp=unconfined.`;
  } finally {
    for (const file of files) fs.rmSync(file, { force: true });
  }
}

async function runToEnd(
  launch: StdioLaunch,
  signal: AbortSignal,
): Promise<{ code: unknown; output: string; errors: string }> {
  const child = spawnLaunch(launch, signal);
  child.stdin.end();
  const [[code], output, errors] = await Promise.all([
    once(child, 'close') as Promise<unknown[]>,
    text(child.stdout),
    text(child.stderr),
  ]);
  return { code, output: output.trim(), errors: errors.trim() };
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
