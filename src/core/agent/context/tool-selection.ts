// Selects the tools of a request: all of them if they fit, and otherwise the built-in tools, the
// favourites and those that the model has searched for.
import type { ChatEvent, OfferedTool } from '../../chat/events.ts';
import type { Rule } from '../../permissions/rules.ts';
import { ROOMY_WINDOW, type Model } from '../../models/model.ts';
import { BYTES_PER_TOKEN, sizeOfTool } from '../../models/tokens.ts';
import {
  offeredEntries,
  toOfferedTool,
  toOfferedTools,
  type Catalog,
} from '../../tools/catalog.ts';
import type { Tool } from '../../tools/tool.ts';
import { SEARCH_TOOLS, describeSearchTool } from '../../tools/tool-search/search-tools.ts';

/** Several providers accept no more tools than this in one request. */
const MAX_TOOLS = 128;
const WINDOW_SHARE = 0.2;
/** Servers' tools get this much even where the built-in ones have used up the share above. */
const SERVERS_SHARE = 0.05;
/**
 * The limits on the list of tools that are not loaded, as a fraction of the window and in bytes.
 */
const NAMES = { share: 0.05, bytes: 2000 };

export function selectTools(
  catalog: Catalog,
  rules: readonly Rule[],
  events: readonly ChatEvent[],
  { window, defers }: Pick<Model, 'window' | 'defers'>,
): OfferedTool[] {
  const [always, hidden]: [[string, Tool][], [string, Tool][]] = [[], []];
  let search: OfferedTool | undefined;
  for (const entry of offeredEntries(catalog, rules)) {
    const { suitsSmallWindow, builtIn, favourite } = entry[1];
    if (entry[0] === SEARCH_TOOLS) search = toOfferedTool(...entry);
    else if (window >= ROOMY_WINDOW || (suitsSmallWindow?.() ?? true))
      (builtIn || favourite ? always : hidden).push(entry);
  }
  const all = (): OfferedTool[] => toOfferedTools([...always, ...hidden]);
  const fits = (tools: OfferedTool[]): boolean =>
    tools.length <= MAX_TOOLS && sizeOf(tools) <= window * WINDOW_SHARE;
  const isFewEnough = always.length + hidden.length <= MAX_TOOLS;
  if (!search || (isFewEnough && fits(all()))) return all();

  const searchTool = describeSearchTool(
    search,
    hidden.map((entry) => ({ name: entry[0], server: entry[1].server })),
    Math.min(NAMES.bytes, window * NAMES.share * BYTES_PER_TOKEN),
  );
  let room = Math.max(sizeOfTool(searchTool), window * SERVERS_SHARE);
  if (isFewEnough && hidden.every((entry) => (room -= sizeOfTool(toOfferedTool(...entry))) >= 0))
    return all();

  const base = [...toOfferedTools(always), searchTool];
  const loaded = new Map<string, OfferedTool>();
  const searches = searchesIn(events);
  // The latest searches get the available space first, and the best match of the last search is
  // always loaded.
  let kept = 0;
  for (const { found } of searches.toReversed()) {
    const wanted = found.flatMap((name) => {
      const tool = hidden.find((entry) => entry[0] === name)?.[1];
      return tool && !loaded.has(name) ? toOfferedTool(name, tool) : [];
    });
    if (kept > 0 && !fits([...base, ...loaded.values(), ...wanted])) break;
    kept++;
    for (const tool of wanted)
      if (loaded.size === 0 || fits([...loaded.values(), tool])) loaded.set(tool.name, tool);
  }

  // Tools are listed in the order in which they were found, so that the list grows only at its end.
  return base.concat(
    searches.slice(searches.length - kept).flatMap(({ call, found }) =>
      found.flatMap((name) => {
        const tool = loaded.get(name);
        loaded.delete(name);
        return tool ? [defers ? { ...tool, foundBy: call } : tool] : [];
      }),
    ),
  );
}

/** Returns the searches since the last summary, which are those that the model can still see. */
function searchesIn(events: readonly ChatEvent[]): { call: string; found: string[] }[] {
  const recent = events.slice(events.findLast((event) => event.type === 'summary')?.through);
  // A sub-agent's searches are in the chat's log too, but the chat's model has not seen them.
  const isOthers = (call: string): boolean =>
    recent.some((event) => event.type === 'app' && event.call.id === call);
  return recent.flatMap((event) =>
    event.type === 'result' && event.found && !isOthers(event.call)
      ? [{ call: event.call, found: event.found }]
      : [],
  );
}

function sizeOf(tools: OfferedTool[]): number {
  return tools.reduce((sum, tool) => sum + sizeOfTool(tool), 0);
}
