import { phrase, type Words } from '../base/l10n/phrase.ts';
import type { EffectivePolicy } from './effective-policy.ts';

/** Returns the policy of a sandbox whose network filter could not be set up. */
export function offlinePolicy(policy: EffectivePolicy, why: Words | undefined): EffectivePolicy {
  if (policy.kind !== 'confined' || why === undefined) return policy;
  const note = phrase(
    'Its network is off, because it cannot be limited to some hosts here: {why}',
    { why },
  );
  return { ...policy, network: false, notes: [...policy.notes, note] };
}
