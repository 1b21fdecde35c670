// Takes choices out of the ledger, and out of effect on the servers that are running.
import type { Servers } from '../../mcp/servers.ts';
import type { Choice, Permission } from '../permissions/choices.ts';
import { BUILT_IN, holderOf } from '../permissions/fingerprint.ts';
import type { Ledger } from '../permissions/ledger.ts';

/** These are looked at only when a server starts. */
const AT_START: Choice['type'][] = ['consent', 'unconfined', 'stopped'];

export async function withdraw(
  { ledger, servers }: { ledger: Ledger; servers: Servers },
  choices: readonly Choice[],
): Promise<void> {
  ledger.remove(choices);
  const names = choices.flatMap(({ type, server }) => (AT_START.includes(type) ? server : []));
  await servers.reset(({ config, state }) => {
    const isStopped = state.type === 'withheld' && state.why === 'stopped';
    const isLifted = choices.some(
      ({ type, server }) => type === 'stopped' && server === config.name,
    );
    return isStopped ? isLifted : names.includes(config.name);
  });
  await servers.refresh();
}

/** Whether a permission was given for its server's entry as that is now. */
export function isInUse({ type, server, fingerprint }: Permission, servers: Servers): boolean {
  const config = servers.named(server)?.config;
  if (!config) return fingerprint === BUILT_IN.fingerprint;
  return (
    fingerprint === (type === 'consent' ? config.proposal?.digest : holderOf(config).fingerprint)
  );
}
