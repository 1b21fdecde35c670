import { randomUUID } from 'node:crypto';
import type { JsonObject } from '../../base/json.ts';
import { toOfferedTool } from '../tools/catalog.ts';
import { runCalls } from '../tools/gate.ts';
import type { Agent } from './agent.ts';
import { gateContextOf, buildCatalog } from './toolbox.ts';
import { phrase } from '../../base/l10n/phrase.ts';
import { WordedError } from '../../base/errors/errors.ts';

/**
 * Runs a call that the user makes by hand, as a turn with no model. Throws at once when the turn
 * cannot begin.
 */
export function runUserCall(agent: Agent, alias: string, args: JsonObject): Promise<void> {
  const { chat } = agent;
  const catalog = buildCatalog(agent, 'user');
  const tool = catalog.get(alias);
  if (!tool) throw new WordedError(phrase('That tool is not there any more.'));
  const call = { type: 'call', id: `manual_${randomUUID()}`, name: alias, args } as const;

  return agent.begin(
    { type: 'manual', call, offer: toOfferedTool(alias, tool) },
    async (signal) => {
      chat.setActivity({ type: 'tools' });
      await runCalls([call], catalog, gateContextOf(agent, 'user', signal));
      return { reason: 'answered' };
    },
  );
}
