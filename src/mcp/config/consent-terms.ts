// What the user consents to when a workspace's entry starts. Variables and headers are not expanded,
// which shows that a token would be handed over without showing the token.
import { digestOf } from '../../base/digest.ts';
import { escapeInvisible } from '../../base/escape-invisible.ts';
import { REDACTED } from '../../base/redact.ts';
import { isSecret } from '../../base/secret-names.ts';
import type { SandboxKey } from '../../sandbox/access.ts';
import type { Entry } from './entry.ts';
import type { EditorSource, Input } from './find-inputs.ts';
import type { Launch } from './launch.ts';

/** One line of the dialog. `value` is the entry's own text, and is never translated. */
export type Term = [
  kind:
    | ('address' | 'header' | 'signIn' | 'program' | 'directory' | 'variable' | 'envFile')
    | (EditorSource['type'] | 'setting' | 'watch')
    | ('sandboxEnabled' | 'sandbox' | 'fileSandbox' | 'read' | 'none' | 'offline' | 'network'),
  value: string,
];

export interface Proposal {
  file: string;
  terms: Term[];
  /** A consent holds this digest of the terms. */
  digest: string;
}

interface TakenValues {
  inputs: Input[];
  /** The workspace's own settings that the entry uses, as they are written. */
  settings: Map<string, string>;
}

export function proposalOf(file: string, terms: Term[]): Proposal {
  return { file, terms, digest: digestOf(terms) };
}

export function termsOf(
  launch: Launch,
  entry: Entry,
  taken: TakenValues,
  shared: SandboxKey = {},
): Term[] {
  // Watching lifts the pins, so it needs consent even from a user who has agreed to the rest.
  const watch = termIf(entry.watch.length > 0, 'watch', entry.watch.map(quote).join(' '));
  const limits = launch.type === 'stdio' ? limitTerms(entry, shared) : [];
  return [...launchTerms(launch, entry), ...takenTerms(taken), ...watch, ...limits];
}

function launchTerms(launch: Launch, entry: Entry): Term[] {
  const pairs = (kind: Term[0], values: object = {}): Term[] =>
    Object.entries(values).flatMap(([key, value]) =>
      termIf(value !== undefined, kind, `${quote(key)}=${quote(String(value))}`),
    );
  if (launch.type !== 'stdio') {
    return [
      ['address', escapeInvisible(launch.url)],
      ...pairs('header', entry.headers),
      ...pairs('signIn', entry.oauth),
    ];
  }
  return [
    ['program', [launch.command, ...launch.args].map(quote).join(' ')],
    ['directory', quote(launch.cwd)],
    ...pairs('variable', entry.env),
  ];
}

/** Each value that comes from outside the entry is named, so that a change is asked about. */
function takenTerms({ inputs, settings }: TakenValues): Term[] {
  return [
    ...inputs.flatMap(({ source }): Term[] => {
      if (!source) return [];
      const args = source.args === undefined ? '' : ` ${JSON.stringify(source.args)}`;
      return [[source.type, quote(source.name) + escapeInvisible(args)]];
    }),
    ...[...settings].map(([name, value]): Term => {
      const isHidden = isSecret(name, value) && !value.includes('${');
      return ['setting', `${quote(name)}=${isHidden ? REDACTED : quote(value)}`];
    }),
  ];
}

/** Every restriction is a term, so that dropping one is asked about like any other change. */
function limitTerms({ sandboxEnabled, sandbox, access }: Entry, shared: SandboxKey): Term[] {
  const json = (value: unknown): string => escapeInvisible(JSON.stringify(value));
  const { workspace, network = true } = access;
  return [
    ...termIf(sandboxEnabled, 'sandboxEnabled'),
    ...termIf(Object.keys(sandbox).length > 0, 'sandbox', json(sandbox)),
    ...termIf(Object.keys(shared).length > 0, 'fileSandbox', json(shared)),
    ...(workspace === 'write' ? [] : termIf(true, workspace)),
    ...termIf(!network, 'offline'),
    ...termIf(typeof network !== 'boolean', 'network', json(network)),
  ];
}

function termIf(condition: boolean, kind: Term[0], value = ''): Term[] {
  return condition ? [[kind, value]] : [];
}

/**
 * Quotes a word that is empty or has spaces or quotes in it, so that the user sees where it ends.
 */
export function quote(word: string): string {
  return escapeInvisible(/^[^\s"]+$/.test(word) ? word : JSON.stringify(word));
}
