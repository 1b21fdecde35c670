// Sends a request to a server, whichever of its runs is current by then.
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { CallToolResult, Tool } from '@modelcontextprotocol/client';
import { phrase } from '../base/l10n/phrase.ts';
import { SessionExpired, type RequestContext, type Session } from './host.ts';
import type { Run } from './run.ts';
import type { Server } from './server.ts';
import { WordedError } from '../base/errors/errors.ts';

/** Some servers, such as gateways, add their tools only a moment after they have started. */
export const LATE_TOOL = { ms: 3000 };

/** Resolves once the server runs, and has had the time to list a tool that it was known to have. */
export async function awaitTool(server: Server, name: string, signal: AbortSignal): Promise<void> {
  const { since } = await server.whenReady(signal);
  const isMissing = (): boolean | undefined =>
    server.listing?.tools.every((tool) => tool.name !== name);
  while (isMissing() && Date.now() - since < LATE_TOOL.ms) await sleep(50, undefined, { signal });
}

/** Runs `work` with the session, once there is one. A restart waits for that work to end. */
export async function withSession<T>(
  server: Server,
  signal: AbortSignal,
  work: (session: Session, run: Run) => Promise<T>,
): Promise<T> {
  const run = await server.whenReady(signal);
  try {
    return await run.track(work(run.session, run));
  } catch (error) {
    if (!(error instanceof SessionExpired)) throw error;
    server.replace(run);
    const next = await server.whenReady(signal);
    return next.track(work(next.session, next));
  }
}

export function callServerTool(
  server: Server,
  tool: Tool,
  args: Record<string, unknown>,
  context: RequestContext,
): Promise<CallToolResult> {
  const { name, identity } = server.config;
  return withSession(server, context.signal, async (_, run) => {
    const isSame = (other: Tool): boolean =>
      other === tool || (other.name === tool.name && isDeepStrictEqual(other, tool));
    if (server.config.identity !== identity || !server.listing?.tools.some(isSame))
      throw new WordedError(
        phrase('"{name}" has changed this tool, so the call did not run.', { name }),
      );
    return run.call(tool, args, context);
  });
}
