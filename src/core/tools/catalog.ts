import type { OfferedTool } from '../chat/events.ts';
import { deniesOutright, type Rule } from '../permissions/rules.ts';
import { aliasOf } from './alias.ts';
import type { Tool } from './tool.ts';

/** The tools of one step, by the names that the model calls them. */
export type Catalog = ReadonlyMap<string, Tool>;

export function entryOf(tool: Tool): [name: string, tool: Tool] {
  return [tool.builtIn ? tool.name : aliasOf(tool.server, tool.name), tool];
}

/** Returns the tools that may be offered to the model. */
export function offeredTools(catalog: Catalog, rules: readonly Rule[]): OfferedTool[] {
  return toOfferedTools(offeredEntries(catalog, rules));
}

/** Returns the same tools as entries of the catalog, unsorted and without reading their wording. */
export function offeredEntries(catalog: Catalog, rules: readonly Rule[]): [string, Tool][] {
  const denying = rules.filter(({ action }) => action === 'deny');
  const isOffered = (tool: Tool | undefined): boolean =>
    tool !== undefined &&
    !tool.withheld &&
    !deniesOutright(denying, tool.server, tool.name) &&
    (tool.requires === undefined || isOffered(catalog.get(tool.requires)));
  return [...catalog].filter((entry) => isOffered(entry[1]));
}

/** Sorts the tools, so that the request does not depend on the order in which a server lists them. */
export function toOfferedTools(entries: readonly [string, Tool][]): OfferedTool[] {
  return entries
    .toSorted(
      ([a, first], [b, second]) =>
        Number(second.builtIn) - Number(first.builtIn) || (a < b ? -1 : 1),
    )
    .map(([name, tool]) => toOfferedTool(name, tool));
}

export function toOfferedTool(
  name: string,
  { server, name: tool, description, schema }: Tool,
): OfferedTool {
  return { name, server, tool, description, schema };
}
