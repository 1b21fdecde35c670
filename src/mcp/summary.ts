import { DEFAULT_ACCESS, describeAccess, tightened } from './access.ts';
import type { Entry } from './entry.ts';
import type { Launch } from './launch.ts';
import { visible } from './visible.ts';

/**
 * What the user consents to. Variables and headers stay as written, which shows that a token
 * would be handed over without showing the token.
 */
export function summarise(launch: Launch, entry: Entry): string {
  const pairs = (label: string, values: object = {}): string[] =>
    Object.entries(values).flatMap(([key, value]) =>
      value === undefined ? [] : `${label}: ${quote(key)}=${quote(String(value))}`,
    );
  if (launch.type !== 'stdio') {
    return [
      `Address: ${visible(launch.url)}`,
      ...pairs('Header', entry.headers),
      ...pairs('Sign-in', entry.oauth),
    ].join('\n');
  }
  const { sandboxEnabled, sandbox, access } = entry;
  return [
    `Command: ${[launch.command, ...launch.args].map(quote).join(' ')}`,
    `Directory: ${quote(launch.cwd)}`,
    ...pairs('Variable', entry.env),
    // So that dropping a restriction is asked about like any other change.
    ...(sandboxEnabled || Object.keys(sandbox).length > 0
      ? [`Sandbox: ${quote(JSON.stringify(sandbox))}`]
      : []),
    ...(access.network && access.workspace === 'write'
      ? []
      : [`Limited to: ${describeAccess(tightened(DEFAULT_ACCESS, access))}`]),
  ].join('\n');
}

/** Shows where a word ends. */
export function quote(word: string): string {
  return visible(/^[^\s"]+$/.test(word) ? word : JSON.stringify(word));
}
