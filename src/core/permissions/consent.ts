// Whether the user has agreed to run a workspace's entry, exactly as it is now.
import type { Proposal } from '../../mcp/config/consent-terms.ts';
import { choicesOf, type Choice } from './choices.ts';
import type { Ledger } from './ledger.ts';

export function consentTo(
  choices: readonly Choice[],
  server: string,
  { digest }: Proposal,
): 'given' | 'changed' | 'unasked' {
  const given = choicesOf(choices, 'consent', server);
  if (given.length === 0) return 'unasked';
  return given.some(({ fingerprint }) => fingerprint === digest) ? 'given' : 'changed';
}

export function giveConsent(ledger: Ledger, server: string, { digest }: Proposal): void {
  ledger.remove(choicesOf(ledger.here(), 'consent', server));
  ledger.grant({ type: 'consent', server, fingerprint: digest });
}
