import { isSpecType, type Client, type Tool } from '@modelcontextprotocol/client';
import * as z from 'zod';
import type { Listing } from './host.ts';

const MAX_PAGES = 1000;

// Loose, because the SDK's own schema rejects a whole page for one malformed tool.
const page = z.object({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() });
const named = z.object({ name: z.string() }).catch({ name: '(unnamed)' });

export async function listTools(client: Client, signal?: AbortSignal): Promise<Listing> {
  const tools = new Map<string, Tool>();
  const problems: string[] = [];
  const capabilities = client.getServerCapabilities() ?? {};
  // Hand-written servers often declare nothing at all, and have tools all the same.
  const hasTools = 'tools' in capabilities || Object.keys(capabilities).length === 0;
  const seen = new Set<string | undefined>();
  let cursor: string | undefined;

  while (hasTools && !seen.has(cursor)) {
    if (seen.size === MAX_PAGES) throw new Error(`its tool list has more than ${MAX_PAGES} pages`);
    seen.add(cursor);
    const params = cursor === undefined ? {} : { cursor };
    const result = await client.request({ method: 'tools/list', params }, page, { signal });
    for (const tool of result.tools) {
      const { name } = named.parse(tool);
      if (!isSpecType.Tool(tool)) problems.push(`Its tool "${name}" is malformed and is left out.`);
      else if (!tools.has(name)) tools.set(name, tool);
    }
    cursor = result.nextCursor ?? undefined;
  }
  return { tools: [...tools.values()], instructions: client.getInstructions(), problems };
}
