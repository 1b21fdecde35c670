// Turns a command line into a process to start, inside the sandbox if there is one.
import path from 'node:path';
import { isInside } from '../../../base/folders.ts';
import { isWords, type Words } from '../../../base/l10n/phrase.ts';
import {
  ancestorsOf,
  findProgram,
  realPath,
  settingsText,
  statOf,
} from '../../../base/real-paths.ts';
import { confine, type ConfineOptions } from '../../../sandbox/confine.ts';
import type { Confinement } from '../../../sandbox/confinement.ts';
import { inheritedEnvironment } from '../../../sandbox/environment.ts';
import { findRepository } from '../../../sandbox/git/repository.ts';
import { GitSettings } from '../../../sandbox/git/settings.ts';
import { worktreesOutside } from '../../../sandbox/git/worktrees.ts';
import type { Machine } from '../../../sandbox/machine.ts';
import type { Reach } from '../../../sandbox/plan.ts';
import { hostPathsOf } from '../../../sandbox/prepare.ts';
import type { Command } from '../../../sandbox/process/command.ts';
import {
  cacheFillers,
  pnpmStore,
  userCaches,
  type Project,
} from '../../../sandbox/programs/caches.ts';
import { holdsOnlySettings } from '../../../sandbox/programs/npmrc.ts';
import { withoutShims } from '../../../sandbox/programs/shims.ts';
import { installationVariables, toolchainsFor } from '../../../sandbox/programs/toolchains.ts';
import { windowsVariables, withUpperCaseNames } from '../../../sandbox/windows/variables.ts';
import type { CommandContext } from './policy.ts';
import { powerShell, powerShellName } from './powershell.ts';
import { givenVariables } from './variables.ts';

/** These keep programs from waiting for a key, and from drawing for a terminal. */
const NON_INTERACTIVE = {
  CI: 'true',
  TERM: 'dumb',
  NO_COLOR: '1',
  PAGER: 'cat',
  GIT_TERMINAL_PROMPT: '0',
  PYTHONUNBUFFERED: '1',
  // Where CI is set, Yarn would refuse to update its lock file.
  YARN_ENABLE_IMMUTABLE_INSTALLS: 'false',
};
/** A daemon ends with its sandbox, a link cannot leave the private home, and that home has to stay deletable. */
const IN_SANDBOX = {
  GRADLE_OPTS: '-Dorg.gradle.daemon=false',
  UV_LINK_MODE: 'copy',
  GOFLAGS: '-modcacherw',
};
const LEFT_RUNNING =
  '[The command left processes running, which were ended. To keep a server running, call run_command with background: true.]';
const ADDS_TO_GIT = /\bgit\b.*\b(add|stash)\b/;
const VERSION_FILES = ['.tool-versions', 'mise.toml', '.mise.toml'];

export interface Script extends Project {
  background: boolean;
}

export interface Shell {
  launch: Command;
  confinement?: Confinement;
  /** The untracked secret files that git is told to ignore, so that none is committed. */
  ignored: string[];
  /** Call this once the process has ended. */
  release: Confinement['release'];
}

export type Setting = Pick<
  ConfineOptions,
  'reach' | 'idle' | 'space' | 'signal' | 'journalOwner'
> & {
  /** The private caches that have been filled already. */
  filled: Set<string>;
  /** Whether it is a command of read-only mode. */
  readOnly?: boolean;
};

/** Resolves to the reason if there is no sandbox after all. */
export async function confinedShell(
  script: Script,
  { reach, filled, readOnly, ...setting }: Setting,
  context: CommandContext,
): Promise<Shell | Words> {
  const { cwd } = script;
  const { storage } = context.commandMachine;
  const machine = {
    ...(await withGlobalVersions(withoutSecrets(context, reach.network === true), cwd)),
    // What a read-only command left in the usual home, such as a .gitconfig, would run with write access.
    storage: readOnly ? path.join(storage, 'read-only') : storage,
  };
  const toolchains = toolchainsFor(script.script, machine.env, hostPathsOf({ env: {} }, machine));
  const [caches, store] = [userCaches(machine), pnpmStore(script, machine)];
  const given = givenVariables(context);
  const git = new GitSettings(machine, cwd);
  const env = {
    ...toolchains.env,
    ...(!reach.network && { GOPROXY: 'off', CARGO_NET_OFFLINE: 'true' }),
    ...(store && pnpmVariables(store.target)),
    ...IN_SANDBOX,
    ...NON_INTERACTIVE,
    ...git.env,
    ...given,
  };
  let confinement: Confinement | undefined;
  const release: Shell['release'] = async () =>
    (await Promise.resolve(confinement?.release()).finally(() => git.remove())) ?? [];
  try {
    await git.write();
    const confined = await confine({
      ...setting,
      launch: { ...posixShell(script, machine.platform === 'linux'), cwd, env },
      reach: withWorktreesKept(reach),
      toolchains: [...toolchains.read, ...caches, git.folder],
      overlays: store && [store],
      isCommand: true,
      store: machine.storage,
      hiddenStore: storage,
      machine,
    });
    if (isWords(confined)) return (await release(), confined);
    confinement = confined;
    for (const [place, args] of cacheFillers(script, machine))
      if (!filled.has(place)) await confined.runAside(args, caches).then(() => filled.add(place));
    const secrets = confined.secrets.filter(
      (file) => path.basename(file) !== '.npmrc' || !holdsOnlySettings(settingsText(file)),
    );
    const ignored = ADDS_TO_GIT.test(script.script) ? await git.ignoreUntracked(secrets) : [];
    return { launch: confined.launch(), confinement, ignored, release };
  } catch (error) {
    await release();
    throw error;
  }
}

export async function unconfinedShell(script: Script, context: CommandContext): Promise<Shell> {
  const launch = await unconfinedLaunch(script, context);
  return { launch, ignored: [], release: () => Promise.resolve([]) };
}

export function shellName(machine: Machine): string {
  return machine.platform === 'win32' ? powerShellName(machine) : path.basename(posixProgram());
}

async function unconfinedLaunch(script: Script, context: CommandContext): Promise<Command> {
  const { cwd } = script;
  const { platform, home, env: from } = withoutSecrets(context, true);
  const inherited = await inheritedEnvironment(from, home, { network: true, git: false });
  const given = givenVariables(context);
  const env = { ...inherited.env, ...installationVariables(from), HOME: home, ...NON_INTERACTIVE };
  if (platform !== 'win32') return { ...posixShell(script, false), cwd, env: { ...env, ...given } };

  // Python would write to a pipe in the code page, and fail on a character that is not in it.
  const layers = [env, windowsVariables(from), { PYTHONIOENCODING: 'utf-8' }, given];
  const folder = onOpenedDrive(cwd, context.commandMachine);
  return {
    ...powerShell(script.script, context.commandMachine, folder),
    cwd: folder,
    env: Object.fromEntries(layers.flatMap((layer) => Object.entries(withUpperCaseNames(layer)))),
  };
}

/** The real path on a mapped drive is a network path, in which no .cmd file can start. */
function onOpenedDrive(real: string, { folders }: Machine): string {
  for (const { path: opened } of real.startsWith('\\\\') ? folders() : []) {
    const root = realPath(opened) ?? opened;
    if (isInside(root, real)) return path.join(opened, path.relative(root, real));
  }
  return real;
}

/**
 * The input is /dev/null and not a closed pipe, because programs such as ripgrep read a pipe in
 * place of the folder. The errors share one pipe with the output, which keeps their order.
 */
function posixShell(
  { script, background }: Script,
  hasOwnProcesses: boolean,
): Pick<Command, 'command' | 'args'> {
  // In a process namespace, -1 stands for the rest of the sandbox. Elsewhere the rest is in our group.
  const isAnyLeft = hasOwnProcesses
    ? 'kill -0 -1'
    : '[ "$(exec pgrep -g $$)" != $$ ] && command -v pgrep';
  const lines = [
    `left() { ${isAnyLeft}; }`,
    'exec 3>&1 >/dev/null 2>&1 </dev/null',
    // A stopped command gets its time to tidy up only while this shell lives.
    'trap : TERM',
    '"$0" -c "$1" >&3 2>&3 3>&-; code=$?',
    background
      ? 'while left; do sleep 1; done'
      : `left && sleep 0.2 && left && printf '\\n%s\\n' '${LEFT_RUNNING}' >&3`,
    'exit $code',
  ];
  return { command: '/bin/sh', args: ['-c', lines.join('\n'), posixProgram(), script] };
}

function posixProgram(): string {
  return findProgram('/bin/bash', '', path.sep) ?? '/bin/sh';
}

/** pnpm reads the first prefix up to version 10. Where CI is set, it would refuse to update its lock file. */
function pnpmVariables(store: string): Command['env'] {
  const settings = Object.entries({ store_dir: store, frozen_lockfile: 'false' });
  return Object.fromEntries(
    ['npm', 'pnpm'].flatMap((prefix) =>
      settings.map(([name, value]) => [`${prefix}_config_${name}`, value]),
    ),
  );
}

function withWorktreesKept(reach: Reach): Reach {
  const folders = [...reach.writable, ...reach.write].flatMap((file) => realPath(file) ?? []);
  const kept = folders
    .flatMap((folder) => findRepository(folder) ?? [])
    .flatMap((repository) => worktreesOutside(repository, folders));
  return { ...reach, readOnly: [...reach.readOnly, ...kept] };
}

/**
 * Even a variable that commands inherit, such as a proxy's address, can have a password in it. Behind
 * a filter the command does not get the proxy's, so that can stay for the filter to use.
 */
function withoutSecrets({ commandMachine, secrets }: CommandContext, getsProxy: boolean): Machine {
  const stays = (name: string): boolean =>
    /^path$/i.test(name) || (!getsProxy && /^https?_proxy$/i.test(name));
  const variables = Object.entries(commandMachine.env).filter(
    ([name, value = '']) => stays(name) || secrets.redact(value) === value,
  );
  return { ...commandMachine, env: Object.fromEntries(variables) };
}

/** A version manager finds a project's own versions inside the sandbox, but not the user's defaults. */
async function withGlobalVersions(machine: Machine, cwd: string): Promise<Machine> {
  const folders = [cwd, ...ancestorsOf(cwd)].filter((folder) => folder !== machine.home);
  const pinned = folders.some((folder) =>
    VERSION_FILES.some((name) => statOf(path.join(folder, name))),
  );
  if (pinned) return machine;
  const PATH = await withoutShims(['node', 'python3', 'go'], machine.env.PATH ?? '', machine);
  return { ...machine, env: { ...machine.env, PATH } };
}
