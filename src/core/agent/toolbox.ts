import type { Server } from '../../mcp/server.ts';
import { lastResult, memoize } from '../../base/memoize.ts';
import type { Choice } from '../permissions/choices.ts';
import { isMarkedReadOnly } from '../permissions/read-only-tools.ts';
import { parseRules, type Rule } from '../permissions/rules.ts';
import { whyWithheld, type Standing } from '../permissions/decision.ts';
import { changedTools, INSTRUCTIONS, SKILL } from '../permissions/pins.ts';
import { markedTools } from '../permissions/switches.ts';
import type { GateContext } from '../tools/gate-context.ts';
import { entryOf, offeredTools, type Catalog } from '../tools/catalog.ts';
import { builtInTools } from '../tools/built-in-table.ts';
import type { CommandContext } from '../tools/commands/policy.ts';
import { CommandSession } from '../tools/commands/session.ts';
import { serversWithLinks } from '../tools/mcp/call-tool.ts';
import { serverTools } from '../tools/mcp/server-tools.ts';
import { logHeld } from '../tools/receipts/held.ts';
import { loadedFolders } from '../tools/skills/loaded.ts';
import type { Caller, Tool } from '../tools/tool.ts';
import type { Actor } from './actor.ts';
import type { Environment } from './environment.ts';
import { idleJournalOwner, recoverChanges } from './changes/idle-changes.ts';
import { skillToolsOf } from './skills/available.ts';
import { phrase } from '../../base/l10n/phrase.ts';
import { noticesOf } from '../chat/events.ts';

interface ServerTools {
  entries: [name: string, tool: Tool][];
  /** The names of the tools that differ from their pins. */
  changed: string[];
}

type Mode = Pick<Standing, 'isReadOnlyMode' | 'isTrusted' | 'hasFolder'>;

/** What all servers' tools depend on, besides their own servers. */
interface Situation extends Mode {
  caller: Caller;
  readOnlyTools: readonly string[];
  choices: readonly Choice[];
  /** It differs whenever any of the above does. */
  key: string;
}

/** Every step needs every server's tools, which seldom change. */
const toolCacheOf = memoize<Server, ReturnType<typeof lastResult<ServerTools>>>(() => lastResult());

const builtInsOf = memoize((agent: Actor): Tool[] =>
  builtInTools({
    ...commandContextOf(agent),
    events: agent.transcript.events,
    runChild: (task, signal) => agent.runChild(task, signal),
    session: () => sessionOf(agent),
    offeredTools: () => offeredTools(buildCatalog(agent, 'model'), loadRules(agent)),
  }),
);

export function commandContextOf({ chat, env }: Actor): Environment & CommandContext {
  return {
    ...env,
    commandAccess: () => env.settings().commandAccess,
    commandEnv: () => env.settings().commandEnv,
    skillFolders: () => loadedFolders(chat.events),
  };
}

function sessionOf(agent: Actor): CommandSession {
  const { chat, env, parent } = agent;
  if (parent) return sessionOf(parent.agent);
  return (agent.commands ??= new CommandSession({
    ...commandContextOf(agent),
    chat,
    isReadOnlyMode: () => env.settings().readOnly,
    journalOwnerFor: (label, announce) => idleJournalOwner(label, env, { agent, announce }),
  }));
}

/** Returns the tools that the agent has at this moment for the caller. */
export function buildCatalog(agent: Actor, caller: Caller): Catalog {
  const situation = situationOf(agent, caller);
  const catalog = new Map<string, Tool>();
  for (const entries of [
    builtInsOf(agent).map((tool) => entryOf(withMode(situation, formOf(agent, tool)))),
    ...agent.env.servers.all.map((server) => loadServerTools(agent, server, situation)),
    skillToolsOf(agent, caller).map(entryOf),
  ])
    for (const [name, tool] of entries) if (agent.hasTool(tool)) catalog.set(name, tool);
  return catalog;
}

export function gateContextOf(agent: Actor, caller: Caller, signal: AbortSignal): GateContext {
  return {
    chat: agent.chat,
    caller,
    ledger: agent.env.ledger,
    workspace: agent.env.workspace,
    changes: () => agent.env.changes(),
    recoverChanges: () => recoverChanges(agent.chat, agent.env),
    logHeld: (source, changes) => logHeld(agent.chat, source, changes, agent.env),
    flow() {
      const { checksFlow: enabled, instructions } = agent.env.settings();
      return { enabled, instructions };
    },
    rules: () => loadRules(agent),
    current(tool) {
      const server = agent.env.servers.named(tool.server);
      const now = tool.builtIn
        ? withMode(modeOf(agent), tool)
        : server &&
          loadServerTools(agent, server, situationOf(agent, caller)).find(
            ([, { name }]) => name === tool.name,
          )?.[1];
      return now && agent.hasTool(now) ? now : undefined;
    },
    signal,
  };
}

/** A child gets only the tools that read, so it gets no commands in read-only mode either. */
function formOf({ env, parent }: Actor, tool: Tool): Tool {
  return (env.settings().readOnly && !parent && tool.readOnlyForm) || tool;
}

function withMode({ isReadOnlyMode, isTrusted, hasFolder }: Mode, tool: Tool): Tool {
  const withheld = whyWithheld({
    isReadOnlyMode,
    isTrusted,
    hasFolder,
    caller: 'model',
    effect: tool.effect,
    builtIn: tool.builtIn,
    isHarmless: tool.changesNothing?.(),
    isSwitchedOff: false,
    hasChanged: false,
  });
  return withheld === tool.withheld ? tool : { ...tool, withheld };
}

function modeOf({ env }: Actor): Mode {
  return {
    isReadOnlyMode: env.settings().readOnly,
    isTrusted: env.workspace.trusted(),
    hasFolder: env.workspace.folders().length > 0,
  };
}

function situationOf(agent: Actor, caller: Caller): Situation {
  const facts = { ...modeOf(agent), caller, readOnlyTools: agent.env.settings().readOnlyTools };
  const choices = agent.env.ledger.here();
  return { ...facts, choices, key: JSON.stringify([facts, choices.map(({ id }) => id)]) };
}

/**
 * Returns a server's tools with the user's settings and preferences applied. The server's own
 * annotations, such as `readOnlyHint`, have no say in them.
 */
function loadServerTools(
  { chat, env }: Actor,
  server: Server,
  situation: Situation,
): ServerTools['entries'] {
  const { config, listing, policy } = server;
  const { entries, changed } = toolCacheOf(server)(
    [config, listing, policy, serversWithLinks.has(server), situation.key],
    () => buildServerTools(env, server, situation),
  );
  if (situation.caller === 'model' && listing) reportChanges(chat, config.name, changed);
  return entries;
}

function buildServerTools(env: Environment, server: Server, situation: Situation): ServerTools {
  const { caller, isReadOnlyMode, isTrusted, hasFolder, readOnlyTools } = situation;
  const { name } = server.config;
  const choices = situation.choices.filter((choice) => choice.server === name);
  const changed = changedTools(choices, server).map(({ current }) => current.name);
  const off = markedTools(choices, 'off', name);
  const favourites = markedTools(choices, 'favourite', name);
  const entries = serverTools(server, choices, env, caller).map((tool) => {
    // The tool is changed in place, because a copy would lose its methods.
    tool.effect = isMarkedReadOnly(readOnlyTools, name, tool.name) ? 'read' : 'write';
    tool.favourite = favourites.has(tool.name);
    tool.withheld = whyWithheld({
      isReadOnlyMode,
      isTrusted,
      hasFolder,
      caller,
      effect: tool.effect,
      builtIn: false,
      isSwitchedOff: off.has(tool.name),
      hasChanged: changed.includes(tool.name),
    });
    return entryOf(tool);
  });
  return { entries, changed };
}

function reportChanges(chat: Actor['chat'], name: string, changed: readonly string[]): void {
  const topic = `tools of ${name}`;
  if (changed.length === 0) return chat.reportProblems(topic, []);
  const names = changed
    .filter((each) => each !== INSTRUCTIONS && !each.startsWith(SKILL))
    .join(', ');
  const skills = changed
    .flatMap((each) => (each.startsWith(SKILL) ? (each.split('/').at(-2) ?? each) : []))
    .join(', ');
  const problems = [
    names &&
      phrase(
        '"{name}" has changed these tools, which are withheld until you accept that: {names}.',
        { name, names },
      ),
    skills &&
      phrase(
        '"{name}" has changed the descriptions of these skills, which are withheld until you accept that: {names}.',
        { name, names: skills },
      ),
    changed.includes(INSTRUCTIONS) &&
      phrase(
        '"{name}" has changed its instructions for the model, which are withheld until you accept that.',
        { name },
      ),
  ];
  chat.reportProblems(topic, noticesOf(problems, 'tools'));
}

function loadRules({ chat, env }: Actor): Rule[] {
  const { rules, problems } = parseRules(env.settings().rules);
  chat.reportProblems('rules', noticesOf(problems, 'settings'));
  return rules;
}
