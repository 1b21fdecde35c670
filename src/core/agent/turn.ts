import { untilAborted } from '../../base/abort.ts';
import { messageOf } from '../../base/errors/errors.ts';
import type { Ending } from '../chat/events.ts';
import { remedyOf } from '../chat/failure.ts';
import { loadInstructions } from './context/instructions.ts';
import { overviewOf } from './context/overview.ts';
import { runTurn } from './loop.ts';
import { systemPrompt } from './context/system-prompt.ts';
import { awaitServers, reportServers } from './await-servers.ts';
import { gateContextOf, buildCatalog } from './toolbox.ts';
import { MessageTooLarge } from './context/compaction.ts';
import type { Agent } from './agent.ts';

/**
 * Gets the model and the servers ready, and runs the loop. A failure is returned as an `Ending`
 * rather than thrown.
 */
export async function modelTurn(agent: Agent, signal: AbortSignal): Promise<Ending> {
  const { chat, env } = agent;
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
    await awaitServers(chat, servers, signal);
    const instructions = await loadInstructions(
      chat,
      workspace,
      settings.instructions,
      model.window,
    );
    const gate = gateContextOf(agent, 'model', signal);
    const overview = await overviewOf(chat, workspace, gate.rules(), model.window, signal).catch(
      () => [],
    );
    const ending = await runTurn({
      ...gate,
      model,
      limits: settings,
      system: () =>
        systemPrompt(workspace.folders(), servers.all, [...overview, ...instructions], env),
      catalog: () => buildCatalog(agent, 'model'),
    });
    // Servers with a cached list of tools were not waited for, so their problems may be known only
    // now.
    reportServers(chat, servers);
    return ending;
  } catch (error) {
    if (signal.aborted) return { reason: 'stopped' };
    return {
      reason: 'failed',
      message: messageOf(error),
      remedy: remedyOf(error),
      ...(error instanceof MessageTooLarge && { refused: true }),
    };
  }
}
