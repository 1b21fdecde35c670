import { randomUUID } from 'node:crypto';
import { untilAborted } from '../../base/abort.ts';
import { causeIn } from '../../base/errors/errors.ts';
import { lastResult } from '../../base/memoize.ts';
import type { Chat } from '../chat/chat.ts';
import { opensTurn, toStored, type Call, type Ending } from '../chat/events.ts';
import { remedyOf } from '../chat/failure.ts';
import { ROOMY_WINDOW } from '../models/model.ts';
import { BUILT_IN_SERVER } from '../../mcp/config/server-config.ts';
import { deniesOutright, type Rule } from '../permissions/rules.ts';
import { hasFailedProbe, probeSandbox } from '../tools/commands/availability.ts';
import { describeCommands } from '../tools/commands/environment-note.ts';
import type { Catalog } from '../tools/catalog.ts';
import type { GateContext } from '../tools/gate-context.ts';
import { runCalls } from '../tools/gate.ts';
import { pauseFor } from './limits.ts';
import { loadInstructions } from './context/instructions/instructions.ts';
import { overviewOf } from './context/overview.ts';
import { runTurn } from './loop.ts';
import { systemPrompt } from './context/system-prompt.ts';
import { awaitServers, reportServers } from './await-servers.ts';
import { buildCatalog, commandContextOf, gateContextOf } from './toolbox.ts';
import { MessageTooLarge } from './context/compaction.ts';
import { summariseOnRequest } from './context/requested-summary.ts';
import { refreshSkills } from './skills/available.ts';
import { invokeNamedSkill } from './skills/invoke.ts';
import { describeSkills } from './skills/prompt.ts';
import type { Actor } from './actor.ts';

const CHILD_NOTE =
  'You work for another assistant, who sees only your last reply and cannot answer questions. Make that reply complete and short, with exact paths and names.';
const READ_ONLY =
  'Read-only mode is on, so you can change nothing. If asked for a change, look into it and answer with a plan.';

/**
 * Gets the model and the servers ready, and runs the loop. A failure is returned as an `Ending`
 * rather than thrown.
 */
export async function modelTurn(agent: Actor, signal: AbortSignal): Promise<Ending> {
  const { transcript: chat, env, parent } = agent;
  const { servers, workspace } = env;
  const settings = env.settings();
  try {
    const opening = env.models.open(settings.model, signal, {
      onSent: (sent) => chat.traceRequest(sent),
      onRetry: (retry) =>
        chat.setActivity(
          retry ? { type: 'retry', ...retry } : { type: 'model', since: Date.now() },
        ),
    });
    const model = await untilAborted(opening, signal);
    await untilAborted(Promise.all([agent.recovered, chat.log.load()]), signal);
    const opener = chat.events.findLast(opensTurn);
    if (opener?.type === 'compact')
      return await summariseOnRequest(chat, model, opener.text, signal);
    if (!parent) await awaitServers(chat, servers, signal, settings.serverWaitMs);
    const instructions = await loadInstructions(agent, model.window);
    // Read-only mode offers commands only where they can be confined.
    if (settings.readOnly && !parent)
      await untilAborted(probeSandbox(commandContextOf(agent)), signal);
    const gate = gateContextOf(agent, 'model', signal);
    const overview = await overviewOf(chat, workspace, gate.rules(), model.window, signal).catch(
      () => [],
    );
    if (!parent) {
      await untilAborted(refreshSkills(agent), signal);
      await invokeNamedSkill(agent, signal);
    }
    const skills = describeSkills(agent, gate.rules(), model.window);
    const isBrief = model.window < ROOMY_WINDOW;
    const describeMode = modeDescriber(agent, isBrief);
    const ending = await runTurn({
      chat,
      model,
      signal,
      system: () =>
        systemPrompt(
          workspace.folders(),
          servers.all,
          [...describeMode(gate.rules()), ...overview, ...skills, ...instructions.sections],
          { ...env, isBrief },
        ),
      catalog: () => buildCatalog(agent, 'model'),
      rules: gate.rules,
      addInstructions: instructions.addForTouchedFiles,
      pause: () => pauseOf(agent),
      runCalls(calls, catalog) {
        const context = { ...gate, interjected: agent.chat.interjected };
        return parent
          ? runChildCalls(calls, catalog, context, chat, parent.call)
          : runCalls(calls, catalog, context);
      },
    });
    // Servers with a cached list of tools were not waited for, so their problems may be known only
    // now.
    if (!parent) reportServers(chat, servers);
    const isPlan = ending.reason === 'answered' && !parent && env.settings().readOnly;
    return isPlan ? { reason: 'answered', plan: true } : ending;
  } catch (error) {
    if (signal.aborted) return { reason: 'stopped' };
    const { text: message, ...data } = toStored(causeIn(error));
    return {
      reason: 'failed',
      message,
      ...data,
      remedy: remedyOf(error),
      ...(error instanceof MessageTooLarge && { refused: true }),
    };
  }
}

/** Returns a function for one turn, which looks for the shell and the sandbox only when it has to. */
function modeDescriber(agent: Actor, isBrief: boolean): (rules: readonly Rule[]) => string[] {
  const { env } = agent;
  const { workspace } = env;
  const lastNote = lastResult<string[]>();
  return (rules) => {
    if (agent.parent) return [CHILD_NOTE];
    const { readOnly } = env.settings();
    const runsCommands =
      workspace.trusted() &&
      workspace.folders().length > 0 &&
      !deniesOutright(rules, BUILT_IN_SERVER, 'run_command');
    const commands = lastNote([runsCommands, readOnly, hasFailedProbe(env.commandMachine)], () =>
      runsCommands ? describeCommands({ ...commandContextOf(agent), readOnly }, isBrief) : [],
    );
    return readOnly ? [READ_ONLY, ...commands] : commands;
  };
}

/** An agent pauses for a message from the user, at its own limits, and at those of each agent above it. */
function pauseOf({ chat, transcript, env, parent }: Actor): Ending | undefined {
  if (chat.interjected.aborted) return { reason: 'steered' };
  return pauseFor(transcript.events, env.settings()) ?? (parent && pauseOf(parent.agent));
}

/**
 * A child's calls are logged, approved and undone in the chat like any other, and only their results
 * are copied to its transcript. They get new ids, because two children's models may choose the same.
 */
async function runChildCalls(
  calls: Call[],
  catalog: Catalog,
  gate: GateContext,
  transcript: Chat,
  parent: string,
): Promise<void> {
  const pairs = calls.map((own) => ({
    own,
    call: { ...own, id: `child_${randomUUID()}`, seal: undefined },
  }));
  for (const { call } of pairs) {
    const { name } = call;
    const { server = '', name: tool = name, description = '' } = catalog.get(name) ?? {};
    const offer = { name, server, tool, description, schema: {} };
    gate.chat.append({ type: 'app', call, offer, parent });
  }
  await runCalls(
    pairs.map(({ call }) => call),
    catalog,
    gate,
  );
  for (const { own, call } of pairs) {
    const result = gate.chat.resultOf(call.id);
    if (result) transcript.append({ ...result, call: own.id });
  }
}
