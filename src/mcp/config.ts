import { createHash } from 'node:crypto';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import {
  accessShape,
  DEFAULT_ACCESS,
  describeAccess,
  restrictionsOf,
  sandboxShape,
  tightened,
} from './access.ts';
import type { Access, Restrictions, Sandbox } from './access.ts';
import { expand, type Variables } from './variables.ts';
import { visible } from './visible.ts';

export interface StdioLaunch {
  type: 'stdio';
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
  /** Written to the process's file descriptor 3. */
  pipe?: string;
}

export type Launch = StdioLaunch | { type: 'http'; url: string; headers: Record<string, string> };

export interface ServerConfig {
  name: string;
  /** Stands for what the name leads to, so that no other program can inherit a grant. */
  identity: string;
  launch: Launch;
  timeoutMs: number;
  access: Access;
  restrictions: Restrictions;
  /** Whether a change to one of its tools has to be accepted. */
  pinned: boolean;
  /** What its entry asks for and does not get. */
  notes: string[];
  /** Present when a workspace file proposes the server, which then needs the user's consent. */
  proposal?: { file: string; summary: string };
}

/** The servers that could be read, and a sentence for each thing that could not. */
export interface Configuration {
  servers: ServerConfig[];
  problems: string[];
}

/** The name under which rules know the built-in tools. */
export const BUILT_IN_SERVER = 'workspace';

const scalar = z
  .union([z.string(), z.number(), z.boolean()], 'expected a string')
  .transform(String);
const dictionary = z.record(z.string(), scalar.nullable()).nullish();
const transport = z.string().trim().toLowerCase().optional();

// Other hosts' keys, such as `autoApprove`, are dropped here: an entry grants nothing.
const entryShape = z.object({
  type: transport,
  transportType: transport,
  command: z.string().trim().optional(),
  args: z.array(scalar).nullish(),
  env: dictionary,
  envFile: z.undefined('not supported; put the values in "env"').optional(),
  cwd: z.string().nullish(),
  url: z.string().trim().optional(),
  headers: dictionary,
  access: z.preprocess(
    (value) => (value === 'unconfined' ? { confined: false } : (value ?? {})),
    accessShape,
  ),
  sandboxEnabled: z.boolean().default(false),
  sandbox: sandboxShape.default({}),
  pin: z.boolean().default(true),
  timeout: z.coerce.number().positive().max(86_400, 'expected seconds, up to 86400').default(120),
});
type Entry = z.infer<typeof entryShape>;

/** Reads one entry of `mcp.json`, or of the user's settings when there is no `file`. */
export function readEntry(
  name: string,
  value: unknown,
  variables: Variables,
  file?: string,
  shared: Sandbox = {},
): ServerConfig {
  if (name === BUILT_IN_SERVER) throw new Error('that name belongs to the built-in tools');
  const parsed = entryShape.safeParse(value);
  if (!parsed.success) {
    const faults = parsed.error.issues.map(({ path, message }) => [...path, message].join(': '));
    throw new Error(faults.join('; '));
  }
  const entry = parsed.data;
  const launch = launchOf(entry, variables);
  const resolve = (written: string): string =>
    path.resolve(
      variables.folder ?? variables.home,
      expand(written.trim().replace(/^~(?=$|[\\/])/, '${userHome}'), variables),
    );
  const asked = {
    ...entry.access,
    read: entry.access.read.map(resolve),
    write: entry.access.write.map(resolve),
  };
  // A workspace can only take away.
  const access = file ? tightened(DEFAULT_ACCESS, asked) : asked;
  const restrictions = restrictionsOf(entry.sandboxEnabled, entry.sandbox, shared, resolve);
  const refused = isDeepStrictEqual(access, asked)
    ? []
    : [`${file ?? ''} asks for more access than a workspace can give. Change Access can give it.`];
  return {
    name,
    access,
    restrictions,
    pinned: entry.pin || file !== undefined,
    notes: launch.type === 'stdio' ? [...refused, ...restrictions.unenforced] : [],
    identity: identityOf(name, launch),
    launch,
    timeoutMs: entry.timeout * 1000,
    ...(file && { proposal: { file, summary: summarise(launch, entry) } }),
  };
}

export function readSettings(setting: unknown, variables: Variables): Configuration {
  const entries = z.record(z.string(), z.unknown()).safeParse(setting);
  if (!entries.success) {
    return { servers: [], problems: ['rootbound.servers must be an object of servers by name.'] };
  }
  const { servers, problems }: Configuration = { servers: [], problems: [] };
  for (const [name, value] of Object.entries(entries.data)) {
    try {
      servers.push(readEntry(name, value, variables));
    } catch (error) {
      problems.push(`Cannot use "${name}" in rootbound.servers: ${(error as Error).message}.`);
    }
  }
  return { servers, problems };
}

/** Joins sources in order of precedence: the first to use a name keeps it. */
export function merge(sources: readonly Configuration[]): Configuration {
  const servers = new Map<string, ServerConfig>();
  const problems = sources.flatMap((source) => source.problems);
  const sourceOf = ({ proposal }: ServerConfig): string => proposal?.file ?? 'rootbound.servers';
  for (const server of sources.flatMap((source) => source.servers)) {
    const first = servers.get(server.name);
    if (!first) servers.set(server.name, server);
    else {
      problems.push(
        `"${server.name}" in ${sourceOf(server)} is not used, because ${sourceOf(first)} has a server of that name.`,
      );
    }
  }
  return { servers: [...servers.values()], problems };
}

function launchOf(entry: Entry, variables: Variables): Launch {
  const fill = (text: string): string => expand(text, variables);
  const fillAll = (values: Entry['env']): Record<string, string> =>
    Object.fromEntries(setValues(values).map(([key, value]) => [key, fill(value)]));
  const type =
    entry.type ?? entry.transportType ?? (entry.url && !entry.command ? 'http' : 'stdio');

  if (type === 'stdio') {
    if (!entry.command) throw new Error('it needs a "command" to run or a "url" to connect to');
    return {
      type,
      command: fill(entry.command),
      args: (entry.args ?? []).map(fill),
      env: fillAll(entry.env),
      cwd: path.resolve(variables.folder ?? variables.home, fill(entry.cwd ?? '.')),
    };
  }
  if (!/^(streamable[-_]?)?http$/.test(type)) {
    throw new Error(`its type is ${JSON.stringify(type)}, and only "stdio" and "http" work`);
  }
  const url = URL.parse(fill(entry.url ?? ''));
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new Error('its "url" must begin with http:// or https://');
  }
  return { type: 'http', url: url.href, headers: fillAll(entry.headers) };
}

function identityOf(name: string, launch: Launch): string {
  const target = launch.type === 'stdio' ? [launch.command, ...launch.args] : [launch.url];
  return createHash('sha256')
    .update(JSON.stringify([name, ...target]))
    .digest('hex')
    .slice(0, 32);
}

function setValues(values: Entry['env']): [string, string][] {
  return Object.entries(values ?? {}).filter((pair): pair is [string, string] => pair[1] !== null);
}

/**
 * What the user consents to. Variables and headers stay as written, which shows that a token
 * would be handed over without showing the token.
 */
function summarise(launch: Launch, entry: Entry): string {
  const pairs = (label: string, values: Entry['env']): string[] =>
    setValues(values).map(([key, value]) => `${label}: ${quote(key)}=${quote(value)}`);
  const lines =
    launch.type === 'stdio'
      ? [
          `Command: ${[launch.command, ...launch.args].map(quote).join(' ')}`,
          `Directory: ${quote(launch.cwd)}`,
          ...pairs('Variable', entry.env),
          // So that dropping a restriction is asked about like any other change.
          ...(entry.sandboxEnabled || Object.keys(entry.sandbox).length > 0
            ? [`Sandbox: ${quote(JSON.stringify(entry.sandbox))}`]
            : []),
          ...(entry.access.network && entry.access.workspace === 'write'
            ? []
            : [`Limited to: ${describeAccess(tightened(DEFAULT_ACCESS, entry.access))}`]),
        ]
      : [`Address: ${launch.url}`, ...pairs('Header', entry.headers)];
  return lines.join('\n');
}

/** Shows where a word ends. */
function quote(word: string): string {
  return visible(/^[^\s"]+$/.test(word) ? word : JSON.stringify(word));
}
