// The tool with which a model finds other tools, when there are too many to offer at once.
import * as z from 'zod';
import { BUILT_IN_SERVER } from '../../../mcp/config/server-config.ts';
import { textResult, type OfferedTool } from '../../chat/events.ts';
import { builtIn } from '../built-in.ts';
import type { Tool } from '../tool.ts';

export const SEARCH_TOOLS = 'search_tools';

const MAX_FOUND = 5;
const MAX_SERVER_NAMES = 600;
const GIST_LENGTH = 120;

export function searchTool(listTools: () => OfferedTool[]): Tool {
  return builtIn(
    SEARCH_TOOLS,
    'Find more tools and load them, so that you can call them. Search before you say that something cannot be done.',
    z.object({
      query: z.string().min(1).max(500).describe('What you want to do, in a few English words.'),
    }),
    async ({ query }) => {
      const { rankTools } = await import('./ranking.ts');
      const best = rankTools(
        listTools().filter(({ server }) => server !== BUILT_IN_SERVER),
        query,
      ).slice(0, MAX_FOUND);
      if (best.length === 0) return 'No tool matches. Search again with other English words.';
      const lines = best.map(
        ({ name, description }) =>
          `${name}: ${description.slice(0, GIST_LENGTH).replace(/\s+/g, ' ').toWellFormed()}`,
      );
      const advice = /[^\p{Script=Latin}\P{L}]/u.test(query)
        ? '\nIf none fits, search again in English.'
        : '';
      return {
        ...textResult('ok', ['You can now call:', ...lines].join('\n- ') + advice),
        found: best.map(({ name }) => name),
      };
    },
  );
}

/**
 * Adds the hidden tools' names to the search tool's description, because a model searches only for
 * what it knows to exist. If the names take more than `bytes`, the servers are named instead.
 */
export function describeSearchTool(
  tool: OfferedTool,
  hidden: readonly Pick<OfferedTool, 'name' | 'server'>[],
  bytes: number,
): OfferedTool {
  const names = hidden.map(({ name }) => name);
  const servers = [...new Set(hidden.map(({ server }) => server))]
    .sort()
    .join(', ')
    .slice(0, MAX_SERVER_NAMES);
  const hint =
    names.join(', ').length <= bytes
      ? `They are: ${names.sort().join(', ')}`
      : `There are ${hidden.length}, from: ${servers}`;
  return { ...tool, description: `${tool.description} ${hint}.` };
}
