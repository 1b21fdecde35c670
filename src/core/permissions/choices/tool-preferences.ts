// Which tools the user has switched off or starred. This is a stored format.
import * as z from 'zod/mini';
import type { ServerConfig } from '../../../mcp/config/server-config.ts';
import type { Scopes } from './scopes.ts';

/**
 * `off` keeps a tool from the model and from apps, and a `favourite` never has to be searched for.
 */
export type Preference = 'off' | 'favourite';

const names = z.catch(z.array(z.string()), []);

export class ToolPreferences {
  constructor(private readonly scopes: Scopes) {}

  of(preference: Preference, server: string): Set<string> {
    const key = keyOf(preference, server);
    return new Set([...names.parse(this.scopes.everywhere(key)), ...this.here(key)]);
  }

  /** A preference for one of the user's own servers applies in every workspace. */
  set(
    preference: Preference,
    { name, proposal }: Pick<ServerConfig, 'name' | 'proposal'>,
    tools: readonly string[],
    marked: boolean,
  ): void {
    const key = keyOf(preference, name);
    const changed = (before: string[], add: boolean): string[] => [
      ...before.filter((tool) => !tools.includes(tool)),
      ...(add ? tools : []),
    ];
    if (proposal ?? !marked) this.scopes.saveHere(key, changed(this.here(key), marked));
    if (!proposal || !marked)
      this.scopes.saveEverywhere(key, changed(names.parse(this.scopes.everywhere(key)), marked));
  }

  syncScopes(server: string): void {
    for (const key of [keyOf('off', server), keyOf('favourite', server)])
      this.scopes.carry(key, this.here(key));
  }

  private here(key: string): string[] {
    return [...new Set([...this.scopes.here(key).values()].flatMap((value) => names.parse(value)))];
  }
}

function keyOf(preference: Preference, server: string): string {
  return `${preference}.v1:${server}`;
}
