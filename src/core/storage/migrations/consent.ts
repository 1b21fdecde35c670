// Both earlier releases stored a consent as the SHA-256 of the dialog's English text, each in its
// own wording. This writes those texts again, to see whether a stored consent is for an entry.
import { createHash } from 'node:crypto';
import type { Term } from '../../../mcp/config/consent-terms.ts';

const LINES: Partial<Record<Term[0], string>> = {
  address: 'Address: ',
  header: 'Header: ',
  signIn: 'Sign-in: ',
  program: 'Command: ',
  directory: 'Directory: ',
  variable: 'Variable: ',
  watch: 'Restarts, and may change its tools without review, when these change: ',
};

const SECOND_LIMITS: Partial<Record<Term[0], string>> = {
  sandboxEnabled: 'sandboxEnabled',
  sandbox: 'sandbox ',
  fileSandbox: "the file's sandbox ",
  read: 'workspace read',
  none: 'workspace none',
  offline: 'no network',
  network: 'network ',
};

export function isConsentTo(terms: readonly Term[], stored: unknown): boolean {
  const linesIn = (words: typeof LINES, start = ''): string[] =>
    terms.flatMap(([kind, value]) => (words[kind] ? start + words[kind] + value : []));
  // Neither release knew the other kinds of terms, so no consent of theirs covers one.
  if (terms.some(([kind]) => !LINES[kind] && !SECOND_LIMITS[kind] && kind !== 'envFile'))
    return false;
  return [firstLimits(new Map(terms)), linesIn(SECOND_LIMITS, 'Limit: ')]
    .map((limits) => [...linesIn(LINES), ...limits, ...linesIn({ envFile: 'Variables from ' })])
    .some((lines) => createHash('sha256').update(lines.join('\n')).digest('hex') === stored);
}

function firstLimits(terms: Map<Term[0], string>): string[] {
  const sandbox = terms.get('sandbox') ?? (terms.has('sandboxEnabled') ? '{}' : undefined);
  const workspace = terms.has('read') ? 'reads its roots' : terms.has('none') && 'no workspace';
  const network = terms.has('offline') ? 'off' : 'on';
  return [
    ...(sandbox ? [`Sandbox: ${sandbox === '{}' ? sandbox : JSON.stringify(sandbox)}`] : []),
    ...(workspace || network === 'off'
      ? [`Limited to: ${workspace || 'reads and writes its roots'}, network ${network}`]
      : []),
  ];
}
