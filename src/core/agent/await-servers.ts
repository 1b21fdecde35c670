import { untilAborted } from '../../base/abort.ts';
import type { Withheld } from '../../mcp/server-state.ts';
import type { Server } from '../../mcp/server.ts';
import type { Servers } from '../../mcp/servers.ts';
import type { Chat } from '../chat/chat.ts';
import { noticesOf, type Notice, type Remedy } from '../chat/events.ts';
import { phrase, words, type Words } from '../../base/l10n/phrase.ts';

const SERVER_WAIT_MS = 15_000;

/**
 * The notice for each reason why a server is withheld. A server that the user has declined or
 * stopped needs no notice.
 */
const WITHHELD: Partial<Record<Withheld, [Words, Remedy?]>> = {
  untrusted: [phrase('this workspace is not trusted')],
  unconfinable: [phrase('it cannot be confined'), 'restart'],
  unanswered: [phrase('one of its inputs has no answer'), 'restart'],
  'signed-out': [phrase('you are not signed in to it'), 'signIn'],
};

/** Starts the servers that are not on standby, and waits up to `waitMs` for those that have no lists. */
export async function awaitServers(
  chat: Chat,
  servers: Servers,
  signal: AbortSignal,
  waitMs = SERVER_WAIT_MS,
): Promise<void> {
  await servers.startUnlisted(signal);

  const waiting = AbortSignal.any([signal, AbortSignal.timeout(waitMs)]);
  const unlisted = (): Server[] =>
    servers.starting.filter(({ listing, config }) => !listing || config.vouchedIn);
  while (unlisted().length > 0 && !waiting.aborted) {
    chat.setActivity({ type: 'servers', names: unlisted().map(({ config }) => config.name) });
    const next = Promise.race(unlisted().map((server) => server.start()));
    await untilAborted(next, waiting).catch(() => undefined);
  }
  signal.throwIfAborted();

  chat.reportProblems(
    'slow servers',
    unlisted().map(({ config: { name } }) => ({
      text: phrase('"{name}" is still starting. Its tools join the chat when it is ready.', {
        name,
      }),
      remedy: 'log',
      server: name,
    })),
  );
  reportServers(chat, servers);
}

/** Tells the user about each server that is missing, or gets less than its entry asks for. */
export function reportServers(chat: Chat, servers: Servers): void {
  chat.reportProblems('entries', noticesOf(servers.problems));
  chat.reportProblems(
    "the editor's copies",
    servers.editorServers.map(({ name }) => ({
      text: phrase(
        'VS Code starts a copy of "{name}" by itself, unconfined, because its entry in .vscode/mcp.json has "dev". Move the entry to .mcp.json to end that. Until then, changes to its files are held back.',
        { name },
      ),
      remedy: 'move',
      server: name,
    })),
  );
  for (const server of servers.all) {
    const { config, state, listing, policy } = server;
    // A starting server is skipped, because whether its last problem is over is known only once it
    // is ready or has failed again.
    if (state.type === 'starting') continue;
    const problems: Notice[] = [];
    const addProblem = (text: Words, remedy?: Remedy): void =>
      void problems.push({ text, remedy, server: config.name });
    const name = `"${config.name}"`;

    const folder = ['ready', 'failed'].includes(state.type) && server.proposedFolder;
    if (state.type === 'failed') addProblem(state.message, folder ? 'access' : 'log');
    else if (folder)
      addProblem(
        phrase('{name} cannot see {folder}, which its arguments name.', { name, folder }),
        'access',
      );
    const [why, remedy] = (state.type === 'withheld' && WITHHELD[state.why]) || [];
    if (why) addProblem(phrase('{name} is not started, because {why}.', { name, why }), remedy);
    if (state.type === 'ready' || state.type === 'standby')
      for (const note of policy.notes) addProblem(words`${name}: ${note}`, 'access');
    for (const problem of listing?.problems ?? []) addProblem(words`${name}: ${problem}`);
    chat.reportProblems(`server ${name}`, problems);
  }
}
