// Each tool's definition, and a server's instructions, as they were first seen or last accepted. This
// is a stored format.
import { isDeepStrictEqual } from 'node:util';
import type { Tool } from '@modelcontextprotocol/client';
import * as z from 'zod/mini';
import type { ServerConfig } from '../../../mcp/config/server-config.ts';
import type { Listing } from '../../../mcp/host.ts';
import type { Grants } from './grants.ts';
import type { Store } from '../../storage/store.ts';

const stored = z.catch(z.array(z.looseObject({ name: z.string() })), []);

/** A server's instructions are pinned like a tool of this name. */
export const INSTRUCTIONS = '(instructions)';

type Pinnable = Pick<Listing, 'tools' | 'instructions'>;

export type Definition = z.infer<typeof stored>[number];

export interface ChangedTool {
  pinned: Definition;
  current: Definition;
}

export class Pins {
  /**
   * Caches the comparison for each listing, which a server always replaces whole. The cache
   * is cleared when any definition is accepted.
   */
  private comparisons = new WeakMap<Pinnable, ChangedTool[]>();

  /** The user's own servers are the same in every workspace, and so are their pins. */
  constructor(
    private readonly stores: { workspace: Store; user: Store },
    private readonly grants: Grants,
  ) {}

  /** Pins the tools that are new. Returns those that have changed, and revokes their grants. */
  compareAndPin(server: ServerConfig, listing: Pinnable): ChangedTool[] {
    const cached = this.comparisons.get(listing);
    if (cached) return cached;
    const { changed, fresh } = this.compare(server, listing);
    const known = [...this.of(server).keys()];
    if (this.isPinned(server) && known.length > 0) this.grants.limitToTools(server.identity, known);
    if (fresh.length > 0) this.accept(server, fresh);
    const tools = changed
      .map(({ current }) => current.name)
      .filter((name) => name !== INSTRUCTIONS);
    if (tools.length > 0) this.grants.revokeTools(server.identity, tools);
    this.comparisons.set(listing, changed);
    return changed;
  }

  /** Returns the tools that are withheld, and changes nothing. */
  changedAmong(server: ServerConfig, listing: Pinnable | undefined): ChangedTool[] {
    return listing ? (this.comparisons.get(listing) ?? this.compare(server, listing).changed) : [];
  }

  withholdsInstructions({
    config,
    listing,
  }: {
    config: ServerConfig;
    listing?: Pinnable;
  }): boolean {
    return this.changedAmong(config, listing).some(({ current }) => current.name === INSTRUCTIONS);
  }

  isPinned(server: ServerConfig): boolean {
    return server.pinned && this.grants.of('unpinned', server.identity).length === 0;
  }

  forget(server: ServerConfig): void {
    void this.storeOf(server).update(`pins.v1:${server.name}`, undefined);
  }

  accept(server: ServerConfig, definitions: readonly Definition[]): void {
    const pins = this.of(server);
    for (const definition of definitions) pins.set(definition.name, definition);
    void this.storeOf(server).update(`pins.v1:${server.name}`, [...pins.values()]);
    this.comparisons = new WeakMap();
  }

  private compare(
    server: ServerConfig,
    { tools, instructions = '' }: Pinnable,
  ): { changed: ChangedTool[]; fresh: Definition[] } {
    const pins = this.of(server);
    const follows = !this.isPinned(server);
    const changed: ChangedTool[] = [];
    const fresh: Definition[] = [];
    const definitions = [
      { name: INSTRUCTIONS, description: instructions },
      ...tools.map(definitionOf),
    ];
    for (const current of definitions) {
      const pinned = pins.get(current.name);
      if (isDeepStrictEqual(pinned, current)) continue;
      if (pinned && !follows) changed.push({ pinned, current });
      else fresh.push(current);
    }
    return { changed, fresh };
  }

  private of(server: ServerConfig): Map<string, Definition> {
    const pins = stored.parse(this.storeOf(server).get(`pins.v1:${server.name}`));
    return new Map(pins.map((definition) => [definition.name, definition]));
  }

  private storeOf({ proposal }: ServerConfig): Store {
    return proposal ? this.stores.workspace : this.stores.user;
  }
}

/** Returns the fields of a tool that the model or the user reads. */
function definitionOf({
  name,
  title,
  description,
  inputSchema,
  outputSchema,
  annotations,
}: Tool): Definition {
  return JSON.parse(
    JSON.stringify({ name, title, description, inputSchema, outputSchema, annotations }),
  ) as Definition;
}
