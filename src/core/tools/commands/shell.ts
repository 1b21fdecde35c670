// Turns a command line into a process to start, inside the sandbox if there is one.
import path from 'node:path';
import { ancestorsOf, findProgram, realPath, statOf } from '../../../base/real-paths.ts';
import type { Command } from '../../../sandbox/process/command.ts';
import { confine, type ConfineOptions } from '../../../sandbox/confine.ts';
import type { Confinement } from '../../../sandbox/confinement.ts';
import { inheritedEnvironment } from '../../../sandbox/environment.ts';
import type { Machine } from '../../../sandbox/machine.ts';
import { withoutShims } from '../../../sandbox/programs/shims.ts';
import { toolchainsFor } from '../../../sandbox/programs/toolchains.ts';
import type { CommandContext } from './policy.ts';
import { isWords, type Words } from '../../../base/l10n/phrase.ts';

/** These keep programs from waiting for a key, and from drawing for a terminal. */
const NON_INTERACTIVE = {
  CI: '1',
  TERM: 'dumb',
  NO_COLOR: '1',
  PAGER: 'cat',
  GIT_TERMINAL_PROMPT: '0',
  PYTHONUNBUFFERED: '1',
};
const VERSION_FILES = ['.tool-versions', 'mise.toml', '.mise.toml'];
const WINDOWS = /^(Path|PATHEXT|System(Root|Drive)|ComSpec|TE?MP|USERPROFILE|(LOCAL)?APPDATA)$/i;

export interface Shell {
  launch: Command;
  confinement?: Confinement;
}

/** Resolves to the reason if there is no sandbox after all. */
export async function confinedShell(
  script: string,
  cwd: string,
  {
    reach,
    network,
    signal,
    journalOwner,
  }: Pick<ConfineOptions, 'reach' | 'network' | 'signal' | 'journalOwner'>,
  context: CommandContext,
): Promise<Shell | Words> {
  const machine = await withGlobalVersions(withoutSecrets(context, reach.network === true), cwd);
  const { read, env } = toolchainsFor(script, machine.env, {
    home: realPath(machine.home) ?? machine.home,
    folders: machine.folders().flatMap((folder) => realPath(folder.path) ?? []),
    searchPath: machine.env.PATH ?? '',
  });
  const offline: Command['env'] = reach.network
    ? {}
    : { GOPROXY: 'off', CARGO_NET_OFFLINE: 'true' };
  const launch = { ...posixShell(script), cwd, env: { ...env, ...offline, ...NON_INTERACTIVE } };
  const confinement = await confine({
    launch,
    reach,
    network,
    journalOwner,
    toolchains: read,
    runsGit: true,
    store: machine.storage,
    machine,
    signal,
  });
  if (isWords(confinement)) return confinement;
  try {
    return { launch: confinement.launch(), confinement };
  } catch (error) {
    await confinement.release();
    throw error;
  }
}

export async function unconfinedShell(
  script: string,
  cwd: string,
  context: CommandContext,
): Promise<Shell> {
  const { platform, home, env: from } = withoutSecrets(context, true);
  const inherited = await inheritedEnvironment(from, home, { network: true, git: false });
  const env: Command['env'] = { ...inherited.env, HOME: home, ...NON_INTERACTIVE };
  if (platform !== 'win32') return { launch: { ...posixShell(script), cwd, env } };

  for (const [name, value = ''] of Object.entries(from)) if (WINDOWS.test(name)) env[name] = value;
  // An encoded script reaches PowerShell as it is, with no quoting rules in between.
  const encoded = Buffer.from(`${script}\nexit $LASTEXITCODE`, 'utf16le').toString('base64');
  const args = [
    '-NoProfile',
    '-NonInteractive',
    '-OutputFormat',
    'Text',
    '-EncodedCommand',
    encoded,
  ];
  return { launch: { command: 'powershell', args, cwd, env } };
}

/**
 * The input is /dev/null and not a closed pipe, because programs such as ripgrep read a pipe in
 * place of the folder. The errors share one pipe with the output, which keeps their order.
 */
function posixShell(script: string): Pick<Command, 'command' | 'args'> {
  const shell = findProgram('/bin/bash', '', path.sep) ?? '/bin/sh';
  return { command: '/bin/sh', args: ['-c', 'exec "$0" -c "$1" </dev/null 2>&1', shell, script] };
}

/**
 * Even a variable that commands inherit, such as a proxy's address, can have a password in it. Behind
 * a filter the command does not get the proxy's, so that can stay for the filter to use.
 */
function withoutSecrets({ commandMachine, secrets }: CommandContext, getsProxy: boolean): Machine {
  const stays = (name: string): boolean =>
    name === 'PATH' || (!getsProxy && /^https?_proxy$/i.test(name));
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
