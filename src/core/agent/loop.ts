import { callsOf, type Ending } from '../chat/events.ts';
import type { Model } from '../models/model.ts';
import type { GateContext } from '../tools/gate-context.ts';
import type { Catalog } from '../tools/catalog.ts';
import { runCalls } from '../tools/gate.ts';
import { pauseFor, type Limits } from './limits.ts';
import { selectTools } from './context/tool-selection.ts';
import { askWithinWindow } from './context/compaction.ts';

export interface Turn extends GateContext {
  model: Model;
  limits: Limits;
  // These are called again at every step, because servers can start and stop during a turn.
  system(): string;
  catalog(): Catalog;
}

/**
 * Asks the model, runs its calls, and repeats until it answers. The loop keeps no history of its
 * own: each step appends to the chat's log, and each request is derived from that log.
 */
export async function runTurn(turn: Turn): Promise<Ending> {
  const { chat, model, limits, signal } = turn;

  for (;;) {
    const pause = pauseFor(chat.events, limits);
    if (pause) return pause;

    const catalog = turn.catalog();
    const setup = {
      model: model.name,
      window: model.window,
      system: turn.system(),
      tools: () => selectTools(catalog, turn.rules(), chat.events, model),
    };

    const reply = await askWithinWindow(chat, model, setup, signal);
    if (reply.finish !== 'complete') return { reason: reply.finish };

    const calls = callsOf(reply.blocks);
    if (calls.length === 0) return { reason: 'answered' };

    chat.setActivity({ type: 'tools' });
    await runCalls(calls, catalog, turn);
    signal.throwIfAborted();
  }
}
