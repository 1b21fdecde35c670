import { randomUUID } from 'node:crypto';
import { isDeeperThan, type JsonObject } from '../../base/json.ts';
import { rateLimit } from '../../mcp/transport/message-limits.ts';
import type { Result } from '../chat/events.ts';
import { MAX_ARGUMENT_DEPTH } from '../models/model.ts';
import { aliasOf } from '../tools/alias.ts';
import { toOfferedTool } from '../tools/catalog.ts';
import { runCalls } from '../tools/gate.ts';
import type { Agent } from './agent.ts';
import { gateContextOf, buildCatalog } from './toolbox.ts';
import { CallOrder } from '../tools/call-order.ts';
import { phrase } from '../../base/l10n/phrase.ts';
import { WordedError } from '../../base/errors/errors.ts';

const MAX_PENDING = 10;
const MAX_PER_MINUTE = 300;

/**
 * Runs the calls of one open app. They reach only the app's own server, pass through the gate, and
 * may run while a turn does.
 */
export class AppCalls {
  private readonly pending = new Set<Promise<void>>();
  private readonly order = new CallOrder();
  private readonly closing = new AbortController();
  private readonly spend = rateLimit(MAX_PER_MINUTE, 60_000);

  constructor(
    private readonly agent: Agent,
    private readonly server: string,
  ) {}

  /** Resolves to the result as it was logged, which is with its secrets redacted. */
  async call(name: string, args: JsonObject, withdrawn: AbortSignal): Promise<Result> {
    const { agent, server, pending, closing } = this;
    const { chat } = agent;
    closing.signal.throwIfAborted();
    if (pending.size >= MAX_PENDING)
      throw new WordedError(
        phrase('An app may have {limit} calls waiting.', { limit: MAX_PENDING }),
      );
    if (this.spend() !== 'within')
      throw new WordedError(
        phrase('An app may make {limit} calls a minute.', { limit: MAX_PER_MINUTE }),
      );
    if (isDeeperThan(MAX_ARGUMENT_DEPTH, args))
      throw new WordedError(
        phrase('The arguments are nested more than {limit} deep.', { limit: MAX_ARGUMENT_DEPTH }),
      );

    const catalog = buildCatalog(agent, 'app');
    const alias = aliasOf(server, name);
    const tool = catalog.get(alias);
    if (tool?.server !== server)
      throw new WordedError(phrase('Its server has no such tool for apps.'));

    const call = { type: 'call', id: `app_${randomUUID()}`, name: alias, args } as const;
    const signal = AbortSignal.any([withdrawn, closing.signal, agent.signal]);
    // Another window would take a call that has no result for one that a crash cut short.
    const release = chat.log.hold();
    try {
      chat.append({ type: 'app', call, offer: { ...toOfferedTool(alias, tool), schema: {} } });
      const running = runCalls([call], catalog, gateContextOf(agent, 'app', signal), this.order);
      pending.add(running);
      await running.finally(() => pending.delete(running));
    } finally {
      release();
    }
    return chat.resultOf(call.id) ?? { outcome: 'unknown', parts: [] };
  }

  /** Resolves once every call has its result. */
  async close(): Promise<void> {
    this.closing.abort();
    await Promise.allSettled(this.pending);
  }
}
