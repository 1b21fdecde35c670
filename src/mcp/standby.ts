// Decides when a server's cached lists are used without the server, and readies them for that.
import { resolveInputs } from './resolve-inputs.ts';
import type { ServerConfig } from './config/server-config.ts';
import type { Host, Listing, StandbyChoices } from './host.ts';
import { registerSecrets, slotOf, type Credentials } from './oauth/credentials.ts';
import type { Run } from './run.ts';
import type { ServerState } from './server-state.ts';

type Standby = Extract<ServerState, { type: 'standby' }>;

/** Resolves to the state of a server that need not start, or to undefined if it has to. */
export async function standbyFromCache(
  config: ServerConfig,
  listing: Listing,
  choices: StandbyChoices,
  host: Host,
): Promise<Standby | undefined> {
  const isUsable = canStandIn(listing, config) && choices.fitsPins(config, listing);
  return isUsable ? prepareStandby(config, host) : undefined;
}

/** Returns the state that an idle run ends in, or undefined if it has to keep running. */
export function standbyWhenIdle(
  config: ServerConfig,
  listing: Listing,
  run: Run,
  host: Host,
): Standby | undefined {
  if (run.mayHoldState(config.name, host.readOnlyTools()) || !canStandIn(listing, config))
    return undefined;
  host.log(config.name, 'Stopping, because it is idle. Its next use starts it again.');
  return { type: 'standby', signedIn: run.session.signedIn };
}

/**
 * Whether these lists can stand in for the server. They cannot if its code is being edited or tested, if
 * the editor gives it new values at each start, or if they have nothing whose use would start it.
 */
function canStandIn(
  { tools, prompts, resources, templates }: Listing,
  { watch, vouchedIn, inputs }: ServerConfig,
): boolean {
  return (
    !watch &&
    !vouchedIn &&
    !inputs.some(({ source }) => source) &&
    [tools, prompts, resources, templates].some(({ length }) => length > 0)
  );
}

/**
 * Registers the server's secrets as a start does, because a file or a cached description can show
 * them although the server never runs. Asks the user nothing, and resolves to undefined if a start
 * would need an input or be refused.
 */
async function prepareStandby(config: ServerConfig, host: Host): Promise<Standby | undefined> {
  try {
    const launch = await resolveInputs(config, host, ({ slot }) => host.vault.get(slot));
    if (launch.type !== 'stdio') {
      const stored = JSON.parse((await host.vault.get(slotOf(launch))) ?? '{}') as Credentials;
      registerSecrets(stored, config.name, host.secrets);
      return { type: 'standby', signedIn: stored.tokens !== undefined };
    }
    if (!host.trusted()) (await import('./untrusted.ts')).outsideWorkspace(launch, host.machine);
    return { type: 'standby', signedIn: false };
  } catch {
    // The next message starts the server, which meets the same obstacle and reports it.
    return undefined;
  }
}
