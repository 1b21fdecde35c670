import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod/mini';
import { DEFAULT_ACCESS, restrictionsOf, restrictAccess } from '../../sandbox/access.ts';
import type { Access, Restrictions, SandboxKey } from '../../sandbox/access.ts';
import type { EditorServer } from '../../sandbox/machine.ts';
import { digestOf } from '../../base/digest.ts';
import { parseEntry, type Protocol } from './entry.ts';
import { WordedError, causeIn } from '../../base/errors/errors.ts';
import { inputsOf, type Input } from './find-inputs.ts';
import { substitute, launchOf, withHomeExpanded, withPathAppended, type Launch } from './launch.ts';
import { proposalOf, termsOf, type Proposal } from './consent-terms.ts';
import { readTimeout } from './timeout.ts';
import { DEFERRED, expand, type Variables } from './variables.ts';
import { expandHome } from '../../base/folders.ts';
import { phrase, sentence, words, type Words } from '../../base/l10n/phrase.ts';

/** The files that are read in each workspace folder, in order of precedence. */
export const CONFIG_FILES = ['.vscode/mcp.json', '.mcp.json', '.cursor/mcp.json'] as const;

export interface ServerConfig {
  name: string;
  /** This names the folder of the server's private home, which no other program gets. */
  identity: string;
  /** The launch, which still holds a placeholder for each of `inputs`. */
  launch: Launch;
  inputs: Input[];
  envFile: string | undefined;
  timeoutMs: number;
  /** The era that the entry insists on. Without one, the era is negotiated. */
  protocol: Protocol | undefined;
  access: Access;
  /** The access that the entry gives, before the user's choices are applied. */
  declared: Access;
  restrictions: Restrictions;
  /** Whether the user has to accept a change to one of the server's tools. */
  pinned: boolean;
  /** The entry's `dev.watch`: glob patterns, relative to `folder`, whose files restart the server. */
  watch: { folder: string; patterns: string[] } | undefined;
  /** Whether VS Code starts a copy of its own, unconfined, as it does for `dev` in its own file. */
  isStartedByEditor: boolean;
  /** Whether the server starts only by hand. */
  disabled: boolean;
  /** A sentence for each thing that the entry asks for and does not get. */
  notes: Words[];
  /** What is probably a mistake in an entry that is still used, as the end of a sentence. */
  warning: Words | undefined;
  /** Present when a workspace file proposes the server, which then needs the user's consent. */
  proposal?: Proposal;
  /** The file that has the entry, if the user has vouched for that file on the command line. */
  vouchedIn?: string;
}

export interface Problem {
  /** Absent for the user's settings. */
  file?: string;
  /** The line number, counted from 1. */
  line?: number;
  message: Words;
}

/** The servers that could be read, and each thing that could not. */
export interface Configuration {
  servers: ServerConfig[];
  problems: Problem[];
  /** The line on which each server's entry begins, when the configuration is that of one file. */
  lines?: Map<string, number>;
  /** The entries that VS Code starts by itself, even those whose name another entry has taken here. */
  editorServers?: EditorServer[];
}

/** What a file's entries have in common. */
export interface FileContext {
  file: string;
  sandbox?: SandboxKey;
  inputs?: unknown;
  /** The user vouches for the file, so its entries count as their own. */
  isVouched?: boolean;
}

/** The server name by which rules refer to the built-in tools. */
export const BUILT_IN_SERVER = 'workspace';
const SETTING = 'rootbound.servers';

/** Reads one entry of a workspace's file, or else of the user's settings. */
export function readEntry(
  name: string,
  value: unknown,
  given: Variables,
  context?: FileContext,
): ServerConfig {
  if (name === BUILT_IN_SERVER)
    throw new WordedError(phrase('that name belongs to the built-in tools'));
  const entry = parseEntry(value);
  const settings = new Map<string, string>();
  const variables: Variables = {
    ...given,
    workspaceSetting(key) {
      const setting = given.workspaceSetting?.(key);
      if (setting !== undefined) settings.set(key, setting);
      return setting;
    },
  };
  const folder = variables.folder ?? variables.home;
  // Programs such as mcp-remote fill in their own variables, which keeps a token out of `ps`.
  const isOwn = (variable: string): boolean =>
    Object.hasOwn(entry.env, variable) || (Boolean(entry.envFile) && /^\w+$/.test(variable));
  const launch = substitute(
    launchOf({ ...entry, cwd: entry.cwd && expandHome(entry.cwd, '${userHome}') }),
    (text) => expand(text, variables),
    folder,
    (arg) => expand(arg, variables, isOwn),
  );
  const inputs = inputsOf(launch, entry.inputs ?? context?.inputs, context && folder);
  function resolve(written: string): string {
    const file = expand(expandHome(written.trim(), '${userHome}'), variables);
    const [reference] = file.match(DEFERRED) ?? [];
    if (reference)
      throw new WordedError(
        phrase('"envFile", "access" and "sandbox" cannot use {reference}', { reference }),
      );
    return path.resolve(folder, file);
  }

  const { sandboxEnabled, sandbox, envFile } = entry;
  const restrictions = restrictionsOf(sandboxEnabled, sandbox, context?.sandbox ?? {}, resolve);
  // An entry that lists its hosts in VS Code's way has said which it may reach.
  const usual = restrictions.allowedHosts ? true : DEFAULT_ACCESS.network;
  const { read, write, network = usual } = entry.access;
  const asked = { ...entry.access, network, read: read.map(resolve), write: write.map(resolve) };
  // A workspace's entry can name its hosts, and otherwise only reduce the default access.
  const most = { ...DEFAULT_ACCESS, network: Array.isArray(network) || usual };
  const vouchedIn = context?.isVouched ? context.file : undefined;
  const access = context && !vouchedIn ? restrictAccess(most, asked) : asked;
  const refused =
    context && !isDeepStrictEqual(access, asked)
      ? [
          phrase(
            '{file} asks for more access than a workspace can give. Change Access can give it.',
            { file: context.file },
          ),
        ]
      : [];
  const local = launch.type === 'stdio';
  const timeout = readTimeout(entry.timeout);
  return {
    name,
    identity: identityOf(name, launch),
    // The identity and the terms keep `~` as it is written, as those that are stored do.
    launch: withPathAppended(withHomeExpanded(launch, variables.home), variables.env),
    inputs,
    envFile: local && envFile ? resolve(envFile) : undefined,
    timeoutMs: timeout.ms,
    protocol: entry.protocol,
    warning: timeout.warning,
    access,
    declared: access,
    restrictions,
    pinned: !vouchedIn && entry.watch.length === 0 && (entry.pin || context !== undefined),
    watch:
      entry.watch.length > 0
        ? { folder, patterns: entry.watch.map((pattern) => expand(pattern, variables)) }
        : undefined,
    isStartedByEditor: local && entry.hasDev && Boolean(context?.file.endsWith(CONFIG_FILES[0])),
    disabled: entry.disabled,
    notes: local ? [...refused, ...restrictions.unenforced] : [],
    ...(vouchedIn
      ? { vouchedIn }
      : context && {
          proposal: proposalOf(
            context.file,
            termsOf(launch, entry, { inputs, settings }, context.sandbox),
          ),
        }),
  };
}

export function readSettings(setting: unknown, variables: Variables): Configuration {
  const entries = z.record(z.string(), z.unknown()).safeParse(setting).data;
  const { servers, problems }: Configuration = { servers: [], problems: [] };
  if (!entries) problems.push({ message: phrase('expected an object of servers by name') });
  for (const [name, value] of Object.entries(entries ?? {})) {
    try {
      servers.push(readEntry(name.trim(), value, variables));
    } catch (error) {
      problems.push({
        message: phrase('cannot use "{name}": {cause}', { name, cause: causeIn(error) }),
      });
    }
  }
  return { servers, problems };
}

/** Joins sources in order of precedence: the first to use a name keeps it. */
export function merge(sources: readonly Configuration[]): Configuration {
  const kept = new Map<string, ServerConfig>();
  const problems = sources.flatMap((source) => source.problems);
  for (const { servers, lines } of sources) {
    for (const server of servers) {
      const { name, launch, proposal, warning } = server;
      const first = kept.get(name);
      const place = { file: proposal?.file ?? server.vouchedIn, line: lines?.get(name) };
      if (!first && warning)
        problems.push({
          ...place,
          message: phrase('check "{name}": {why}', { name, why: warning }),
        });
      if (!first) kept.set(name, server);
      // An identical launch is not reported, since repositories repeat one server in each host's
      // file.
      else if (!isDeepStrictEqual(first.launch, launch)) {
        const message = phrase('"{name}" is not used, because {file} has a server of that name', {
          name,
          file: first.proposal?.file ?? first.vouchedIn ?? SETTING,
        });
        problems.push({ ...place, message });
      }
    }
  }
  const editorServers = sources
    .flatMap(({ servers }) => servers)
    .flatMap(({ name, launch, watch, isStartedByEditor }) =>
      isStartedByEditor && launch.type === 'stdio' ? { name, launch, watch } : [],
    );
  return { servers: [...kept.values()], problems, editorServers };
}

export function describeProblem({ file = SETTING, line, message }: Problem): Words {
  return line
    ? phrase('{file}, line {line}: {cause}.', { file, line, cause: message })
    : sentence(words`${file}: ${message}`);
}

function identityOf(name: string, launch: Launch): string {
  return digestOf([
    name,
    ...(launch.type === 'stdio' ? [launch.command, ...launch.args] : [launch.url]),
  ]);
}
