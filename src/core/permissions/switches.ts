// The tools that the user has switched off or starred, and the servers that they have stopped.
import type { ServerConfig } from '../../mcp/config/server-config.ts';
import type { Host } from '../../mcp/host.ts';
import { choicesOf, type Choice } from './choices.ts';
import type { Ledger } from './ledger.ts';

export type Mark = 'off' | 'favourite';

export function markedTools(choices: readonly Choice[], mark: Mark, server: string): Set<string> {
  return new Set(choicesOf(choices, mark, server).flatMap(({ tools }) => tools));
}

/** A mark on a tool of the user's own server holds in every workspace. */
export function markTools(
  ledger: Ledger,
  mark: Mark,
  { name: server, proposal }: Pick<ServerConfig, 'name' | 'proposal'>,
  tools: readonly string[],
  isMarked: boolean,
): void {
  for (const earlier of choicesOf(ledger.here(), mark, server)) {
    const rest = earlier.tools.filter((tool) => !tools.includes(tool));
    if (rest.length === earlier.tools.length) continue;
    if (rest.length > 0) ledger.add({ ...earlier, tools: rest });
    ledger.remove([earlier]);
  }
  const where = proposal ? 'in these folders' : 'everywhere';
  if (isMarked) ledger.restrict({ type: mark, server, tools: [...tools] }, where);
}

/** Adding a folder restarts the extension, and that must not start a stopped server again. */
export function stopsIn(ledger: Ledger): Host['stops'] {
  const stopsOf = (server: string): Choice[] => choicesOf(ledger.here(), 'stopped', server);
  return {
    has: (server) => stopsOf(server).length > 0,
    set(server, isStopped) {
      if (!isStopped) ledger.remove(stopsOf(server));
      else if (stopsOf(server).length === 0)
        ledger.restrict({ type: 'stopped', server }, 'in these folders');
    },
  };
}
