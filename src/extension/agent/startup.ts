import { untilAborted } from '../../mcp/abort.ts';
import type { Servers } from '../../mcp/servers.ts';
import type { Chat } from '../chat/chat.ts';

export const SERVER_WAIT_MS = 15_000;

/** Starts the servers, waits a while for them, and tells the user about each that is missing. */
export async function awaitServers(
  chat: Chat,
  servers: Servers,
  signal: AbortSignal,
  waitMs = SERVER_WAIT_MS,
): Promise<void> {
  await servers.start(signal);

  const patience = AbortSignal.timeout(waitMs);
  const waiting = AbortSignal.any([signal, patience]);
  while (servers.starting.length > 0 && !waiting.aborted) {
    chat.show({ type: 'servers', names: servers.starting.map(({ config }) => config.name) });
    const next = Promise.race(servers.starting.map((connection) => connection.start()));
    await untilAborted(next, waiting).catch(() => undefined);
  }
  signal.throwIfAborted();

  for (const problem of servers.problems) chat.notice(problem);
  for (const { config, state, listing } of servers.all) {
    const name = `"${config.name}"`;
    if (state.type === 'failed') chat.notice(state.message, 'log');
    if (state.type === 'starting' && patience.aborted) {
      chat.notice(`${name} is still starting. Its tools join the chat when it is ready.`, 'log');
    }
    if (state.type === 'withheld' && state.why === 'untrusted') {
      chat.notice(`${name} is not started, because this workspace is not trusted.`);
    }
    if (state.type === 'withheld' && state.why === 'unconfinable')
      chat.notice(
        `${name} is not started, because it cannot be confined. Restart Servers asks again.`,
      );
    if (state.type === 'ready') {
      for (const note of [...config.notes, ...(state.confinement?.notes ?? [])])
        chat.notice(`${name}: ${note}`, 'access');
      const { hidden, readOnly, writable, offline } = config.restrictions;
      if (
        config.launch.type === 'stdio' &&
        !state.confinement &&
        (offline || writable || hidden.length + readOnly.length > 0)
      ) {
        chat.notice(`${name} is not confined, so its "sandbox" is not enforced.`, 'access');
      }
    }
    for (const problem of listing?.problems ?? []) chat.notice(`${name}: ${problem}`);
  }
}
