import { tightened } from '../../mcp/access.ts';
import type { ServerConfig } from '../../mcp/config.ts';
import type { Grants } from './grants.ts';

/** A server's entry, with the user's own choices laid over it. */
export function withGrants(config: ServerConfig, grants: Grants): ServerConfig {
  const chosen = grants
    .in()
    .filter((grant) => grant.type === 'access')
    .find(({ server }) => server === config.name);
  if (!chosen) return config;
  // When the name leads to another program, what was given lapses and what was taken away does not.
  if (chosen.identity !== config.identity)
    return { ...config, access: tightened(config.access, chosen.access) };
  return { ...config, access: chosen.access, notes: config.restrictions.unenforced };
}
