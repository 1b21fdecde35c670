import fs from 'node:fs';
import path from 'node:path';
import { causeIn } from '../base/errors/errors.ts';
import { statOf } from '../base/real-paths.ts';
import { whyUnavailable } from './availability.ts';
import { changeableIn } from './broker/job.ts';
import { Mailbox } from './broker/mailbox.ts';
import type { Confinement } from './confinement.ts';
import { accountsWith } from './environment.ts';
import { install } from './install.ts';
import { JournalClient, type JournalOwner } from './journal/client.ts';
import { MountWatch } from './mount-watch.ts';
import type { Requester } from './network/approvals.ts';
import { NetworkFilter } from './network/filter.ts';
import type { SandboxPlan } from './plan.ts';
import { hostPathsOf, prepare, withProgramFound, type Task } from './prepare.ts';
import type { Command, Overlay } from './process/command.ts';
import { runToEnd } from './process/spawn.ts';
import { awaitTurn } from './process/stagger.ts';
import { browsersFor } from './programs/browsers.ts';
import { installationFor } from './programs/installation.ts';
import { OFFLINE, offlineFor } from './programs/prefetch.ts';
import { inodesOf } from './protected-paths.ts';
import { selfCheck } from './self-check.ts';
import type { SharedSpace } from './shared-space.ts';
import { sandboxFor, type Sandbox } from './system-sandbox.ts';
import { isWords, type Words } from '../base/l10n/phrase.ts';

export interface ConfineOptions extends Task {
  /** Programs and libraries that the command may read besides its own. */
  toolchains?: string[];
  overlays?: Overlay[];
  /** Who decides its connections outside any call. */
  idle: Requester;
  /** With this, the command's /tmp, its localhost and its network filter are not its own. */
  space?: SharedSpace;
  /** Who gets its changes to the user's files outside any call. */
  journalOwner?: JournalOwner;
  /** Python code with which the install step makes a `uvx` package fetch what it needs from npm. */
  firstUse?: string;
  /** A folder that belongs to this command, and holds its private home. */
  store: string;
  /** The folder that remembers which files were hidden, if that is not `store`. */
  hiddenStore?: string;
}

/**
 * Returns the command in a sandbox that has passed its self-check, or else the reason why there is
 * no sandbox.
 */
export async function confine(options: ConfineOptions): Promise<Confinement | Words> {
  const { launch, machine } = options;
  const unavailable = whyUnavailable(launch.command, machine);
  if (unavailable) return unavailable;
  await awaitTurn();
  options.signal.throwIfAborted();
  // This starts the broker, which loads during all that follows.
  const sandbox = await sandboxFor(machine);
  const built = await buildWithNetwork(options, sandbox).catch((error: unknown) => {
    sandbox.release();
    throw error;
  });
  if (isWords(built)) sandbox.release();
  return built;
}

async function buildWithNetwork(
  options: ConfineOptions,
  sandbox: Sandbox,
): Promise<Confinement | Words> {
  const { reach, idle, space, machine } = options;
  const { network } = reach;
  let built: Confinement | Words;
  if (space)
    built = await space.open(network).then(() => build(options, sandbox, space.filter), causeIn);
  else if (typeof network === 'boolean') return build(options, sandbox, undefined);
  else {
    const filter = new NetworkFilter(network, idle, machine);
    // The sandbox is planned while the filter's helper starts.
    built = await build(
      options,
      sandbox,
      filter,
      filter.open().then(() => undefined, causeIn),
    );
  }
  if (!isWords(built)) return built;
  // Where the helper does not work, the command can still run by itself.
  const alone = { ...options, space: undefined, reach: { ...reach, network: network === true } };
  const fallback = await build(alone, sandbox, undefined);
  if (isWords(fallback) || typeof network === 'boolean') return fallback;
  return { ...fallback, whyOffline: built };
}

async function build(
  options: ConfineOptions,
  sandbox: Sandbox,
  filter: NetworkFilter | undefined,
  whyNotOpen?: Promise<Words | undefined>,
): Promise<Confinement | Words> {
  const { reach, store, space, overlays, machine, signal } = options;
  const releases = space ? [] : [() => filter?.close()];
  const release = (): void => releases.splice(0).forEach((each) => each());
  try {
    const launch = await withProgramFound(options.launch, machine);
    const home = path.join(store, 'home');
    fs.mkdirSync(home, { recursive: true, mode: 0o700 });
    // On Linux the sandbox has a /tmp of its own. Elsewhere the command gets a folder in /tmp,
    // because a path in its private home would be too long for a socket.
    const isLinux = machine.platform === 'linux';
    const temporary = isLinux ? [] : [space?.temporary ?? fs.mkdtempSync('/tmp/rootbound-')];
    for (const folder of space ? [] : temporary)
      releases.push(() => fs.rmSync(folder, { recursive: true, force: true }));
    const online = reach.network === true;
    const hostPaths = hostPathsOf(launch, machine);
    const installation = installationFor(launch, store, online, hostPaths, options.firstUse);
    const browsers = browsersFor(launch, machine);
    const env = {
      HOME: home,
      TMPDIR: temporary[0] ?? '/tmp',
      ...browsers.env,
      ...installation?.env,
      ...installation?.serverEnv,
      ...(filter ? installation && offlineFor(launch) : !online && OFFLINE),
      ...launch.env,
    };

    const inodesFile = path.join(options.hiddenStore ?? store, 'hidden.v1');
    const hiddenBefore = statOf(inodesFile)
      ? fs.readFileSync(inodesFile, 'utf8').split('\n').filter(Boolean).map(Number)
      : [];
    const { plan, inner: unfiltered } = await prepare(
      { ...options, launch: { ...launch, env } },
      {
        read: [...browsers.read, ...(options.toolchains ?? [])],
        write: [home, ...temporary, ...(installation ? [installation.folder] : [])],
        hiddenBefore,
      },
    );
    // A sandbox with none of the user's folders, such as a trial, has not looked for them.
    if (plan.searched.length > 0) fs.writeFileSync(inodesFile, inodesOf(plan.hidden).join('\n'));
    const mailbox = new Mailbox(store);
    releases.push(() => mailbox.close());
    const watch = new MountWatch(plan);
    const planNow = (): SandboxPlan => ({
      ...watch.beforeStart(),
      filter: filter?.wayIn(store),
      shared: space?.wayIn(plan),
      accounts: isLinux ? accountsWith(home, store) : undefined,
      overlays,
    });
    const wrapCheck = (command: Command): Command => sandbox.wrapPlainly(planNow(), command);
    const failure =
      (await whyNotOpen) ?? (await selfCheck(wrapCheck, sandbox.advice, store, signal));
    const whyNoBroker = failure ?? (await sandbox.whyNoBroker(plan, mailbox));
    const tops = changeableIn(plan);
    // A command that gets none of the user's folders needs no broker to guard them.
    const getsFolders = plan.searched.length > 0 || tops.length > 0;
    const fault = failure ?? (getsFolders ? whyNoBroker : undefined);
    if (fault) {
      release();
      return fault;
    }

    if (installation && !statOf(installation.marker)) {
      const setting = { sandbox, store, temporary, requester: options.idle };
      await install(installation, { ...options, launch }, setting);
    }
    const inner = { ...unfiltered, env: { ...unfiltered.env, ...filter?.env, ...env } };
    const owner = tops.length > 0 ? options.journalOwner : undefined;
    const journal =
      owner && isLinux
        ? new JournalClient(owner, await owner.nextEpoch(), machine.brokerScript)
        : undefined;
    const copies = journal ? undefined : await owner?.watch(tops);
    plan.readOnly.push(...(copies?.uncopied ?? []));
    releases.push(sandbox.release);
    return {
      launch: () => sandbox.wrapMain(planNow(), inner, mailbox, journal),
      runAside(args, read) {
        const bare = { ...plan, read, write: plan.own, hidden: [] };
        const variables = { HOME: home, PATH: '/usr/bin:/bin:/run/current-system/sw/bin' };
        const shell = { command: '/bin/sh', args, env: variables, cwd: path.sep };
        return runToEnd(sandbox.wrapPlainly({ ...bare, network: false }, shell), signal);
      },
      secrets: [...plan.hidden, ...plan.shown],
      during({ requester, journalOwner }, work) {
        const filtered = (): ReturnType<typeof work> =>
          filter && requester ? filter.during(requester, work) : work();
        return journal && journalOwner ? journal.during(journalOwner, filtered) : filtered();
      },
      pauseWhileAsking(pauseTimers) {
        if (filter) filter.approvals.pauseTimers = pauseTimers;
        if (journal) journal.pauseTimers = pauseTimers;
      },
      journal,
      filter,
      mailbox,
      whyNoBroker,
      fileCreated: (file) => watch.fileCreated(file),
      unprotected: () => watch.unprotected() ?? journal?.exposed,
      async release() {
        const held = mailbox.collectHeld();
        await Promise.resolve(journal?.drain() ?? copies?.close()).finally(release);
        return held;
      },
    };
  } catch (error) {
    // A filter that is closed while it opens could leave its helper behind.
    await whyNotOpen;
    release();
    throw error;
  }
}
