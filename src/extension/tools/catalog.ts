import type { Offer } from '../chat/events.ts';
import { aliasOf } from './alias.ts';
import type { Tool } from './tool.ts';

/** The tools of one step, by the names that the model calls them. */
export type Catalog = ReadonlyMap<string, Tool>;

export function catalogOf(tools: readonly Tool[]): Catalog {
  return new Map(
    tools.map((tool) => [tool.builtIn ? tool.name : aliasOf(tool.server, tool.name), tool]),
  );
}

/** Sorted, so that the request does not depend on the order in which a server lists its tools. */
export function offersOf(catalog: Catalog): Offer[] {
  return [...catalog]
    .sort(
      ([a, first], [b, second]) =>
        Number(second.builtIn) - Number(first.builtIn) || (a < b ? -1 : 1),
    )
    .map(([name, { server, name: tool, description, schema }]) => ({
      name,
      server,
      tool,
      description,
      schema,
    }));
}
