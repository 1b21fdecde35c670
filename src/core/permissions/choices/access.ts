// Stores what the user has set with Change Access. Added access is a grant, for one program in one
// workspace. Removed access is stored by the server's name, and never expires. This is a stored
// format.
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod/mini';
import { networkShape, restrictAccess, type Access } from '../../../sandbox/access.ts';
import type { ServerConfig } from '../../../mcp/config/server-config.ts';
import type { GrantOf, Grants } from './grants.ts';
import type { Scopes } from './scopes.ts';

const limitsShape = z.partial(
  z.object({
    confined: z.literal(true),
    workspace: z.enum(['read', 'none']),
    network: networkShape,
    git: z.literal(false),
    withoutRead: z.array(z.string()),
    withoutWrite: z.array(z.string()),
  }),
);
type Limits = z.infer<typeof limitsShape>;

/**
 * A stored value that cannot be parsed fails closed: the server is confined, with no workspace and
 * no network.
 */
const stored = z.catch(z.optional(limitsShape), {
  confined: true,
  workspace: 'none',
  network: false,
});

export class AccessChoices {
  constructor(
    private readonly scopes: Scopes,
    private readonly grants: Grants,
  ) {}

  /** Returns a server's configuration with the user's choices of access applied. */
  applyTo(config: ServerConfig): ServerConfig {
    const key = keyOf(config.name);
    const [grant] = this.grantsOf(config.name);
    const holds = grant?.identity === config.identity;
    const given = holds
      ? underEntry(grant, config.access)
      : restrictAccess(config.access, grant?.access ?? config.access);
    const limits = [this.scopes.everywhere(key), ...this.scopes.here(key).values()];
    return {
      ...config,
      access: this.grants.widen(
        limits.reduce<Access>((access, value) => applyLimits(access, stored.parse(value)), given),
        config.identity,
      ),
      notes: holds ? config.restrictions.unenforced : config.notes,
    };
  }

  /**
   * Saves the user's choice. Access removed from one of the user's own servers is removed in every
   * workspace.
   */
  choose(config: ServerConfig, access: Access): void {
    const { name, identity, declared, proposal } = config;
    const limits = limitsOf(declared, access);
    this.forget(name);
    // The choice was made from a list that showed these grants, so it includes those that stay.
    this.grants.revoke(...this.grants.of('reach', identity).map(({ id }) => id));
    // A host's grant outranks a list, so a new list would allow more than it shows.
    if (
      Array.isArray(access.network) &&
      !isDeepStrictEqual(access.network, config.access.network)
    ) {
      const own = this.grants.all().filter((grant) => grant.identity === identity);
      this.grants.revoke(...own.filter(({ type }) => type === 'host').map(({ id }) => id));
    }
    this.grants.add({ type: 'access', server: name, identity, access, declared });
    if (proposal) this.scopes.saveHere(keyOf(name), limits);
    else this.scopes.saveEverywhere(keyOf(name), limits);
  }

  /** Resets the server's access to what its entry says. */
  forget(server: string): void {
    this.grants.revoke(...this.grantsOf(server).map(({ id }) => id));
    this.scopes.saveHere(keyOf(server), {});
    this.scopes.saveEverywhere(keyOf(server), undefined);
  }

  syncScopes({ name, declared }: ServerConfig): void {
    const key = keyOf(name);
    const [grant] = this.grantsOf(name);
    const kept = [...this.scopes.here(key).values()].map((value) => stored.parse(value));
    // The first release stored only the grant, so the limits are derived from it.
    if (grant && kept.length === 0) this.scopes.saveHere(key, limitsOf(declared, grant.access));
    else this.scopes.carry(key, limitsOf(declared, kept.reduce(applyLimits, declared)));
  }

  private grantsOf(server: string): GrantOf<'access'>[] {
    return this.grants
      .forChat()
      .filter((grant) => grant.type === 'access')
      .filter((grant) => grant.server === server);
  }
}

function keyOf(server: string): string {
  return `limits.v1:${server}`;
}

function limitsOf(declared: Access, chosen: Access): Limits {
  const withoutWrite = declared.write.filter((file) => !chosen.write.includes(file));
  const withoutRead = declared.read.filter((file) => !chosen.read.includes(file));
  return {
    ...(chosen.confined && !declared.confined && { confined: true }),
    ...(chosen.workspace !== 'write' && { workspace: chosen.workspace }),
    ...((!chosen.network ||
      (chosen.network !== true && !isDeepStrictEqual(chosen.network, declared.network))) && {
      network: chosen.network,
    }),
    ...(!chosen.git && declared.git && { git: false }),
    ...(withoutRead.length > 0 && { withoutRead }),
    ...(withoutWrite.length > 0 && { withoutWrite }),
  };
}

/** Returns the user's choice, without the access that the entry has lost since it was made. */
function underEntry({ access, declared }: GrantOf<'access'>, now: Access): Access {
  // The first release did not store the entry's access, in which the network was then on by default.
  const before = declared ?? { ...now, network: now.network === 'ask' || now.network };
  const { workspace, ...others } = limitsOf(before, now);
  const limited = applyLimits(access, {
    ...others,
    ...(workspace && workspace !== before.workspace && { workspace }),
  });
  return { ...limited, network: networkUnderEntry(access, before.network, now) };
}

function networkUnderEntry(
  chosen: Access,
  before: Access['network'],
  now: Access,
): Access['network'] {
  const { network } = chosen;
  if (network === false || isDeepStrictEqual(before, now.network)) return network;
  if (isDeepStrictEqual(network, before)) return now.network;
  if (!Array.isArray(network) || !Array.isArray(before) || !Array.isArray(now.network))
    return restrictAccess(chosen, now).network;
  // The hosts that the user has added stay, unlike those that the entry has dropped.
  const listed = now.network;
  return network.filter((host) => listed.includes(host) || !before.includes(host));
}

function applyLimits(access: Access, limits: Limits = {}): Access {
  const { withoutRead = [], withoutWrite = [], ...switches } = limits;
  const asked = { ...access, ...switches };
  return {
    ...restrictAccess(asked, access),
    read: access.read.filter((file) => !withoutRead.includes(file)),
    write: access.write.filter((file) => !withoutWrite.includes(file)),
  };
}
