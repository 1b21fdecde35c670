import os from 'node:os';
import type { CallToolResult, Tool as Listed } from '@modelcontextprotocol/client';
import { appOf, isVisibleTo } from '../../mcp/apps.ts';
import type { Connection } from '../../mcp/connection.ts';
import { messageOf } from '../../mcp/errors.ts';
import { UnknownOutcome } from '../../mcp/host.ts';
import type { JsonObject } from '../../mcp/json.ts';
import { isLoopback } from '../../mcp/page.ts';
import { textOf, textResult, type Result } from '../chat/events.ts';
import { faultsOf } from '../guard/arguments.ts';
import { pathOutside, type Places } from '../guard/paths.ts';
import type { Pins } from '../guard/pins.ts';
import type { Secrets } from '../guard/secrets.ts';
import { resultOf } from './content.ts';
import { blockedFrom } from './blocked.ts';
import { resourceTools } from './resources.ts';
import { contextOf, type Caller, type Tool } from './tool.ts';

/** Servers that have given a link to a resource, which they need not list. */
const linking = new WeakSet<Connection>();

export function toolsOf(
  connection: Connection,
  pins: Pins,
  secrets: Secrets,
  caller: Caller,
): Tool[] {
  const { config, listing } = connection;
  if (!listing) return [];
  const changed = new Set(pins.changed(config, listing.tools).map(({ current }) => current.name));
  const outside = (args: JsonObject): string | undefined => pathOutside(args, placesOf(connection));
  const unchecked = (args: JsonObject): string | undefined =>
    isUnconfinedLocal(connection) ? outside(args) : undefined;
  const visible = listing.tools.filter((tool) => caller === 'user' || isVisibleTo(caller, tool));
  const own = visible.map((tool): Tool => ({
    server: config.name,
    name: tool.name,
    ...wordingOf(tool, secrets),
    builtIn: false,
    identity: config.identity,
    withheld: changed.has(tool.name)
      ? 'Its definition has changed, and the user has not accepted that.'
      : undefined,
    pathOutside: unchecked,
    async run(args, context) {
      const result = await connection.call(tool, args, contextOf(context)).then(
        (raw) => kept(raw, tool, caller),
        (error: unknown) => {
          if (context.signal.aborted || error instanceof UnknownOutcome) throw error;
          return textResult('error', messageOf(error));
        },
      );
      if (result.parts.some((part) => part.type === 'text' && part.source?.type === 'link'))
        linking.add(connection);
      const blocked = result.outcome === 'error' && connection.standing === 'confined';
      const lacked = blocked && blockedFrom(textOf(result.parts), outside(args), config);
      return lacked ? { ...result, lacked } : result;
    },
  }));
  // Many servers declare resources and have none, and every tool costs tokens.
  const { readable, resources, templates } = listing;
  const wanted =
    caller === 'app' ||
    templates.length > 0 ||
    linking.has(connection) ||
    resources.some(({ uri }) => !uri.startsWith('ui://'));
  if (!readable || !wanted) return own;
  const added = resourceTools(connection, caller).filter(
    ({ name }) => !listing.tools.some((tool) => tool.name === name),
  );
  return [...own, ...added.map((tool) => ({ ...tool, pathOutside: unchecked }))];
}

function kept(raw: CallToolResult, tool: Listed, caller: Caller): Result {
  const app = caller === 'app' ? undefined : appOf(tool);
  // Structured content is then for the app to draw, and can be large.
  const result = resultOf(
    app && raw.content.length > 0 ? { ...raw, structuredContent: undefined } : raw,
  );
  const misfit = !raw.isError && misfitOf(raw.structuredContent, tool);
  if (misfit)
    result.parts.push({
      type: 'text',
      text: `[This does not fit the tool's output schema. ${misfit}]`,
    });
  return { ...result, ...(app && { app }), ...((app || caller === 'app') && { raw }) };
}

/** The tool has run, so its result is kept whatever this finds. */
function misfitOf(structured: unknown, { outputSchema }: Listed): string | undefined {
  try {
    return outputSchema && structured !== undefined
      ? faultsOf(outputSchema, structured)[0]
      : undefined;
  } catch {
    return undefined;
  }
}

const wordings = new WeakMap<Listed, Pick<Tool, 'description' | 'schema'>>();

function wordingOf(tool: Listed, secrets: Secrets): Pick<Tool, 'description' | 'schema'> {
  const wording =
    wordings.get(tool) ??
    secrets.redactAll({
      description: tool.description ?? tool.title ?? '',
      schema: tool.inputSchema,
    });
  wordings.set(tool, wording);
  return wording;
}

function placesOf({ config: { launch }, roots }: Connection): Places {
  const paths = roots.map(({ path }) => path);
  return {
    roots: paths,
    cwd: launch.type === 'stdio' ? launch.cwd : (paths[0] ?? os.homedir()),
    home: os.homedir(),
  };
}

function isUnconfinedLocal({ config: { launch }, standing }: Connection): boolean {
  if (launch.type === 'stdio') return standing !== 'confined';
  // An address that comes from an input could be anywhere.
  const url = URL.parse(launch.url);
  return !url || isLoopback(url);
}
