import type { SandboxKey } from '../../sandbox/access.ts';
import type { Entry } from './entry.ts';
import type { Input } from './find-inputs.ts';
import type { Launch } from './launch.ts';
import { escapeInvisible } from '../../base/escape-invisible.ts';
import { REDACTED } from '../../base/redact.ts';
import { isSecret } from '../../base/secret-names.ts';

export const WATCH = 'Restarts, and may change its tools without review, when these change';

export const SOURCES = {
  command: 'Runs the editor command',
  config: 'Reads your setting',
  extensionInstallFolder: 'Uses the folder of the extension',
};

interface TakenValues {
  inputs: Input[];
  /** The workspace's own settings that the entry uses, as they are written. */
  settings: Map<string, string>;
}

/**
 * Returns the text that the user consents to. Variables and headers are not expanded, which shows
 * that a token would be handed over without showing the token.
 */
export function summarise(
  launch: Launch,
  entry: Entry,
  taken: TakenValues,
  shared: SandboxKey = {},
): { summary: string; firstSummary: string } {
  const lines = [...launchLines(launch, entry), ...takenLines(taken), ...watchLines(entry)];
  const local = launch.type === 'stdio';
  return {
    summary: [...lines, ...(local ? limitLines(entry, shared) : [])].join('\n'),
    firstSummary: [...lines, ...(local ? firstLimitLines(entry) : [])].join('\n'),
  };
}

/** Each value that comes from outside the entry is named, so that a change is asked about. */
function takenLines({ inputs, settings }: TakenValues): string[] {
  return [
    ...inputs.flatMap(({ source }) => {
      if (!source) return [];
      const args = source.args === undefined ? '' : ` ${JSON.stringify(source.args)}`;
      return `${SOURCES[source.type]}: ${quote(source.name)}${escapeInvisible(args)}`;
    }),
    ...[...settings].map(([name, value]) => {
      const isHidden = isSecret(name, value) && !value.includes('${');
      return `Workspace setting: ${quote(name)}=${isHidden ? REDACTED : quote(value)}`;
    }),
  ];
}

/** Watching lifts the pins, so it needs consent even from a user who has agreed to the rest. */
function watchLines({ watch }: Entry): string[] {
  const patterns = watch.map(quote).join(' ');
  return patterns ? [`${WATCH}: ${patterns}`] : [];
}

function launchLines(launch: Launch, entry: Entry): string[] {
  const pairs = (label: string, values: object = {}): string[] =>
    Object.entries(values).flatMap(([key, value]) =>
      value === undefined ? [] : `${label}: ${quote(key)}=${quote(String(value))}`,
    );
  if (launch.type !== 'stdio') {
    return [
      `Address: ${escapeInvisible(launch.url)}`,
      ...pairs('Header', entry.headers),
      ...pairs('Sign-in', entry.oauth),
    ];
  }
  return [
    `Command: ${[launch.command, ...launch.args].map(quote).join(' ')}`,
    `Directory: ${quote(launch.cwd)}`,
    ...pairs('Variable', entry.env),
  ];
}

/**
 * Every restriction is in the summary, so that dropping one is asked about like any other change.
 */
function limitLines({ sandboxEnabled, sandbox, access }: Entry, shared: SandboxKey): string[] {
  const json = (value: unknown): string => escapeInvisible(JSON.stringify(value));
  const { network = true } = access;
  return [
    ...(sandboxEnabled ? ['Limit: sandboxEnabled'] : []),
    ...(Object.keys(sandbox).length > 0 ? [`Limit: sandbox ${json(sandbox)}`] : []),
    ...(Object.keys(shared).length > 0 ? [`Limit: the file's sandbox ${json(shared)}`] : []),
    ...(access.workspace === 'write' ? [] : [`Limit: workspace ${access.workspace}`]),
    ...(network ? [] : ['Limit: no network']),
    ...(typeof network === 'boolean' ? [] : [`Limit: network ${json(network)}`]),
  ];
}

/**
 * The limits in the first release's wording, which is part of a stored digest and must not change.
 */
function firstLimitLines({ sandboxEnabled, sandbox, access }: Entry): string[] {
  const { network = true } = access;
  const workspace = {
    write: 'reads and writes its roots',
    read: 'reads its roots',
    none: 'no workspace',
  };
  return [
    ...(sandboxEnabled || Object.keys(sandbox).length > 0
      ? [`Sandbox: ${quote(JSON.stringify(sandbox))}`]
      : []),
    ...(network && access.workspace === 'write'
      ? []
      : [`Limited to: ${workspace[access.workspace]}, network ${network ? 'on' : 'off'}`]),
  ];
}

/**
 * Quotes a word that is empty or has spaces or quotes in it, so that the user sees where it ends.
 */
export function quote(word: string): string {
  return escapeInvisible(/^[^\s"]+$/.test(word) ? word : JSON.stringify(word));
}
