// Turns what the user has set in Change Access into records. What they take from one of their own
// servers is gone in every workspace, and what they add holds only in the one where they added it.
import { isDeepStrictEqual } from 'node:util';
import type { ServerConfig } from '../../mcp/config/server-config.ts';
import type { Access, AccessChange } from '../../sandbox/access.ts';
import { accessOf, narrowed, without } from './access.ts';
import { permissionsOf } from './choices.ts';
import { holderOf } from './fingerprint.ts';
import type { Ledger } from './ledger.ts';

const SWITCHES = ['confined', 'workspace', 'network', 'git'] as const;

export function chooseAccess(ledger: Ledger, config: ServerConfig, wanted: Access): void {
  const { name: server, declared, proposal } = config;
  const holder = holderOf(config);
  const isEmptyList = Array.isArray(wanted.network) && wanted.network.length === 0;
  const chosen = isEmptyList ? { ...wanted, network: false } : wanted;
  // The user chose from a list that showed the earlier additions, so `chosen` has those that stay.
  ledger.remove(permissionsOf(ledger.here(), 'access', holder));
  // A host's grant outranks a list, so a new list would allow more than it shows.
  if (Array.isArray(chosen.network) && !isDeepStrictEqual(chosen.network, config.access.network))
    ledger.remove(permissionsOf(ledger.inAllChats(), 'host', holder));

  const { removed, added } = changeBetween(accessOf(ledger.here(), holder, declared), chosen);
  if (removed)
    ledger.restrict(
      { type: 'limit', server, removed },
      proposal ? 'in these folders' : 'everywhere',
    );
  if (added) ledger.grant({ type: 'access', ...holder, added, declared });
}

/** Splits the way from one access to another into what is taken away, and what is then added. */
export function changeBetween(
  from: Access,
  to: Access,
): Partial<Record<'removed' | 'added', AccessChange>> {
  const least = narrowed(from, {
    ...to,
    read: without(from.read, to.read),
    write: without(from.write, to.write),
  });
  const change = (base: Access, switches: Access, more: Access): AccessChange | undefined => {
    const entries = [
      ...SWITCHES.filter((key) => !isDeepStrictEqual(base[key], switches[key])).map(
        (key) => [key, switches[key]] as const,
      ),
      ...(['read', 'write'] as const)
        .map((key) => [key, without(more[key], least[key])] as const)
        .filter(([, paths]) => paths.length > 0),
    ];
    return entries.length > 0 ? Object.fromEntries(entries) : undefined;
  };
  return { removed: change(from, least, from), added: change(least, to, to) };
}
