import type { ClientFeatures, RequestOrigin } from '../../mcp/host.ts';
import type { EventOf } from '../chat/events.ts';
import type { Agent } from './agent.ts';
import type { Environment } from './environment.ts';
import type { OpenChats } from './open-chats.ts';
import type { Questions } from './server-questions.ts';

/** Routes what servers ask of their host to the chats. Most of the code is loaded on first use. */
export function clientFeatures(
  env: Omit<Environment, 'servers'>,
  openChats: () => OpenChats,
): ClientFeatures {
  const agentOf = (chat: string | undefined): Agent => openChats().findOrReopen(chat);
  let loading: Promise<Questions> | undefined;
  const questions = (): Promise<Questions> =>
    (loading ??= import('./server-questions.ts').then(({ serverQuestions }) =>
      serverQuestions(env, agentOf),
    ));
  const log = (
    { server, call, chat }: RequestOrigin,
    record: Pick<EventOf<'request'>, 'feature' | 'outcome' | 'detail'>,
  ): void => agentOf(chat).chat.append({ type: 'request', server: server.name, call, ...record });

  return {
    rootsGiven(uris, origin) {
      // Many servers ask for roots when they start, which must not make an empty chat begin.
      // Nor must it write to a chat that this window only shows.
      const stored = agentOf(origin.chat).chat.log;
      stored.refresh();
      if (stored.length > 0 && !stored.runsElsewhere && !stored.hasStaged)
        log(origin, { feature: 'roots', outcome: 'answered', detail: uris.join('\n') });
    },

    sample: async (...request) => (await questions()).sample(...request),
    fillForm: async (...request) => (await questions()).fillForm(...request),
    openPage: async (...request) => (await questions()).openPage(...request),
    awaitPage: async (...request) => (await questions()).awaitPage(...request),
    pageCompleted: ({ url }, origin) =>
      log(origin, { feature: 'elicitation', outcome: 'completed', detail: url }),

    idleRequester: async (server) =>
      (await import('./between-calls.ts')).idleRequester(server, env, openChats()),

    idleJournalOwner: async (server) =>
      (await import('./changes/idle-changes.ts')).idleJournalOwner(server, env, openChats()),

    held: (server, changes) =>
      void import('./between-calls.ts').then(({ showHeld }) =>
        showHeld(server, changes, env, openChats()),
      ),

    announce: (server, text, remedy = 'log') => openChats().announce({ text, remedy, server }),
  };
}
