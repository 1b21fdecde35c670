// How a server is reached: a program to run, or an address.
import path from 'node:path';
import { expandHome } from '../../base/folders.ts';
import type { Entry } from './entry.ts';
import { DEFERRED, type Variables } from './variables.ts';
import type { Command } from '../../sandbox/process/command.ts';
import { phrase } from '../../base/l10n/phrase.ts';
import { WordedError } from '../../base/errors/errors.ts';

export interface StdioLaunch extends Command {
  type: 'stdio';
}

export interface HttpLaunch {
  /** Which transport to try first. */
  type: 'http' | 'sse';
  url: string;
  headers: Record<string, string>;
  oauth?: Entry['oauth'];
}

export type Launch = StdioLaunch | HttpLaunch;

export function launchOf(entry: Entry): Launch {
  const { command, url, oauth } = entry;
  const type = entry.type ?? (url && !command ? 'http' : 'stdio');
  if (type === 'stdio' && command)
    return { type, command, args: entry.args, env: entry.env, cwd: entry.cwd ?? '.' };
  if (type === 'stdio')
    throw new WordedError(phrase('it needs a "command" to run or a "url" to connect to'));
  if (!/^(sse|(streamable[-_]?)?http)$/.test(type)) {
    throw new WordedError(
      phrase('its type is {type}, and not "stdio", "http" or "sse"', {
        type: JSON.stringify(type),
      }),
    );
  }
  return {
    type: type === 'sse' ? type : 'http',
    url: url ?? '',
    headers: entry.headers,
    ...(oauth && { oauth }),
  };
}

/**
 * Substitutes variables in every text of a launch. The working directory is resolved, and the URL
 * is checked, only once they no longer wait for an input.
 */
export function substitute(
  launch: Launch,
  fill: (text: string) => string,
  folder: string,
  fillArgument = fill,
): Launch {
  const fillAll = <Values extends object>(values: Values): Values =>
    Object.fromEntries(
      Object.entries(values).map(([key, value]) => [
        key,
        typeof value === 'string' ? fill(value) : value,
      ]),
    ) as Values;

  if (launch.type === 'stdio') {
    const cwd = fill(launch.cwd);
    return {
      ...launch,
      command: fill(launch.command),
      args: launch.args.map((arg) => fillArgument(arg)),
      env: fillAll(launch.env),
      cwd: cwd.search(DEFERRED) === 0 ? cwd : path.resolve(folder, cwd),
    };
  }
  const url = fill(launch.url);
  return {
    ...launch,
    url: url.match(DEFERRED) ? url : checkedAddress(url),
    headers: fillAll(launch.headers),
    ...(launch.oauth && { oauth: fillAll(launch.oauth) }),
  };
}

/** The arguments of these programs are for a shell elsewhere, which has a home of its own. */
const RUNS_ELSEWHERE = /(^|[\\/])(ssh|wsl)(\.exe)?$/i;

/** No shell runs a server's command, so `~` is expanded here. */
export function withHomeExpanded(launch: Launch, home: string): Launch {
  if (launch.type !== 'stdio') return launch;
  const { command, args } = launch;
  return {
    ...launch,
    command: expandHome(command, home),
    args: RUNS_ELSEWHERE.test(command) ? args : args.map((arg) => expandHome(arg, home)),
  };
}

/**
 * As in VS Code, an entry's PATH is added to the end of the editor's. One that holds the editor's
 * already, through `${env:PATH}`, has chosen its own order.
 */
export function withPathAppended(launch: Launch, env: Variables['env']): Launch {
  if (launch.type !== 'stdio') return launch;
  const delimited = (list: string): string => path.delimiter + list + path.delimiter;
  const variables = Object.entries(launch.env).map(([name, value]) => {
    const inherited = /^path$/i.test(name) && env[name];
    const isKept = !inherited || delimited(value).includes(delimited(inherited));
    return [name, isKept ? value : inherited + path.delimiter + value] as const;
  });
  return { ...launch, env: Object.fromEntries(variables) };
}

function checkedAddress(text: string): string {
  const url = URL.parse(text);
  if (url && /^(https?:|unix:\/\/\/[^/]|pipe:\/\/\/pipe\/.)/.test(url.href)) return url.href;
  throw new WordedError(
    phrase('its "url" must begin with http://, https://, unix:/// or pipe:///pipe/'),
  );
}

export function isSocketAddress(url: string): boolean {
  return /^(unix|pipe):/i.test(url);
}
