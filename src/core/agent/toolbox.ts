import type { Server } from '../../mcp/server.ts';
import { memoize } from '../../base/memoize.ts';
import { matchesWildcards, parseRules, type Rule } from '../permissions/rules.ts';
import type { GateContext } from '../tools/gate-context.ts';
import { catalogOf, offeredTools, type Catalog } from '../tools/catalog.ts';
import { builtInTools } from '../tools/built-in-table.ts';
import { pinAndListTools } from '../tools/mcp.ts';
import { logHeld } from '../tools/receipts/held.ts';
import type { Caller, Tool } from '../tools/tool.ts';
import type { Agent } from './agent.ts';
import { recoverChanges } from './changes/idle-changes.ts';
import { phrase } from '../../base/l10n/translate.ts';

const READ_ONLY_MODE = phrase('The chat is in read-only mode.');

const builtInsOf = memoize((agent: Agent): Tool[] =>
  builtInTools({
    ...agent.env,
    events: agent.chat.events,
    commandAccess: () => agent.env.settings().commandAccess,
    offeredTools: () => offeredTools(buildCatalog(agent, 'model'), loadRules(agent)),
  }),
);

/** Returns the tools that exist at this moment for the caller. */
export function buildCatalog(agent: Agent, caller: Caller): Catalog {
  const served = agent.env.servers.all.flatMap((server) => loadServerTools(agent, server, caller));
  return catalogOf([...builtInsOf(agent).map((tool) => withMode(agent, tool)), ...served]);
}

export function gateContextOf(agent: Agent, caller: Caller, signal: AbortSignal): GateContext {
  return {
    chat: agent.chat,
    caller,
    grants: agent.env.grants,
    workspace: agent.env.workspace,
    changes: () => agent.env.changes(),
    recoverChanges: () => recoverChanges(agent.chat, agent.env),
    logHeld: (source, changes) => logHeld(agent.chat, source, changes, agent.env),
    rules: () => loadRules(agent),
    current(tool) {
      if (tool.builtIn) return withMode(agent, tool);
      const server = agent.env.servers.named(tool.server);
      return (
        server && loadServerTools(agent, server, caller).find(({ name }) => name === tool.name)
      );
    },
    signal,
  };
}

/** Withholds a built-in tool that acts, wherever acting is not allowed or not possible. */
function withMode({ env }: Agent, tool: Tool): Tool {
  if (!tool.acts) return tool;
  const withheld =
    (env.settings().readOnly && READ_ONLY_MODE) ||
    (!env.workspace.trusted() && phrase('The workspace is not trusted.')) ||
    (env.workspace.folders().length === 0 && phrase('No folder is open.')) ||
    undefined;
  return { ...tool, withheld };
}

/**
 * Returns a server's tools with the user's settings and preferences applied. The server's own
 * annotations, such as `readOnlyHint`, are ignored.
 */
function loadServerTools({ chat, env }: Agent, server: Server, caller: Caller): Tool[] {
  const { name } = server.config;
  const { readOnly, readOnlyTools } = env.settings();
  const [off, favourites] = [
    env.preferences.of('off', name),
    env.preferences.of('favourite', name),
  ];
  const tools = pinAndListTools(server, env, caller);

  const changed = tools.filter(({ unaccepted }) => unaccepted).map((tool) => tool.name);
  const text = phrase(
    '"{name}" has changed these tools, which are withheld until you accept that: {names}.',
    { name, names: changed.join(', ') },
  );
  const instructions = phrase(
    '"{name}" has changed its instructions for the model, which are withheld until you accept that.',
    { name },
  );
  if (caller === 'model' && server.listing)
    chat.reportProblems(
      `tools of ${name}`,
      [changed.length > 0 && text, env.pins.withholdsInstructions(server) && instructions].flatMap(
        (problem) => (problem ? { text: problem, remedy: 'tools' as const } : []),
      ),
    );

  return tools.map((tool): Tool => {
    const reads = readOnlyTools.some((pattern) =>
      matchesWildcards(pattern, `${name}/${tool.name}`),
    );
    // A tool that is switched off can still be run by hand.
    const withheld =
      (readOnly && !reads && READ_ONLY_MODE) ||
      (caller !== 'user' && off.has(tool.name) && phrase('The user has switched this tool off.')) ||
      (tool.unaccepted &&
        phrase('Its definition has changed, and the user has not accepted that.')) ||
      undefined;
    return {
      ...tool,
      effect: reads ? 'read' : 'write',
      favourite: favourites.has(tool.name),
      withheld,
    };
  });
}

function loadRules({ chat, env }: Agent): Rule[] {
  const { rules, problems } = parseRules(env.settings().rules);
  chat.reportProblems(
    'rules',
    problems.map((text) => ({ text, remedy: 'settings' })),
  );
  return rules;
}
