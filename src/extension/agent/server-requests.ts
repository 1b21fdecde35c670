import { messageOf } from '../../base/errors.ts';
import type { Form, FormResult } from '../../mcp/elicitation/form.ts';
import type { RequestOrigin, ClientFeatures } from '../../mcp/host.ts';
import type { Page } from '../../mcp/elicitation/url.ts';
import type { Chat } from '../chat/chat.ts';
import type { EventOf } from '../chat/events.ts';
import type { Agent } from './agent.ts';
import type { OpenChats } from './open-chats.ts';
import type { Confirm, Sampler, RequestRecord } from './sampling/sampler.ts';
import type { Environment } from './environment.ts';

/** The editor's native dialogs. Each rejects as soon as its signal aborts. */
export interface RequestDialogs {
  confirmSampling: Confirm;
  fillForm(form: Form, signal: AbortSignal): Promise<FormResult>;
  openPage(page: Page, signal: AbortSignal): Promise<FormResult['action']>;
}

type Feature = EventOf<'request'>['feature'];

const OUTCOMES = { accept: 'answered', decline: 'declined', cancel: 'cancelled' } as const;

/** Answers servers' requests for roots, sampling and elicitation, and logs each in the chat. */
export function clientFeatures(
  env: Omit<Environment, 'servers'>,
  dialogs: RequestDialogs,
  openChats: () => OpenChats,
): ClientFeatures {
  const agentOf = (chat: string | undefined): Agent => openChats().findOrReopen(chat);
  const { secrets } = env;
  let loading: Promise<Sampler> | undefined;
  const sampler = (): Promise<Sampler> =>
    (loading ??= import('./sampling/sampler.ts').then(
      ({ Sampler }) => new Sampler(env, dialogs.confirmSampling),
    ));

  function log(
    chat: Chat,
    feature: Feature,
    { server, call }: RequestOrigin,
    record: RequestRecord,
  ): void {
    chat.append({
      type: 'request',
      feature,
      server: server.name,
      call,
      ...record,
    });
  }

  async function withRecord<T>(
    feature: Feature,
    origin: RequestOrigin,
    answer: (record: RequestRecord, chat: Chat, signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const agent = agentOf(origin.chat);
    const { chat, signal: stop } = agent;
    const signal = AbortSignal.any([origin.signal, stop]);
    const record: RequestRecord = { outcome: 'answered', detail: '' };
    const began = Date.now();
    agent.pendingServerRequests++;
    try {
      return await answer(record, chat, signal);
    } catch (error) {
      record.outcome = signal.aborted ? 'cancelled' : 'failed';
      if (!signal.aborted) record.detail = `${record.detail}\n\n${messageOf(error)}`.trim();
      throw error;
    } finally {
      agent.pendingServerRequests--;
      log(chat, feature, origin, { ...record, ms: Date.now() - began });
    }
  }

  return {
    rootsGiven(uris, origin) {
      const { chat } = agentOf(origin.chat);
      // Many servers ask for roots when they start, which must not make an empty chat begin.
      if (chat.log.length > 0)
        log(chat, 'roots', origin, { outcome: 'answered', detail: uris.join('\n') });
    },

    sample: (params, origin) =>
      withRecord('sampling', origin, async (record, chat, signal) =>
        (await sampler()).sample(secrets.redactAll(params), chat, { ...origin, signal }, record),
      ),

    fillForm: (form, origin) =>
      withRecord('elicitation', origin, async (record, _, signal) => {
        record.detail = form.message;
        const result = await dialogs.fillForm(form, signal);
        record.outcome = OUTCOMES[result.action];
        const { displayOf, typedAs } = await import('../../mcp/elicitation/form.ts');
        const answers = new Map(result.action === 'accept' ? Object.entries(result.content) : []);
        for (const field of form.fields) {
          const answer = answers.get(field.key);
          if (answer === undefined) continue;
          if (field.secret)
            secrets.add(typedAs(answer), { server: form.server, name: field.title });
          record.detail += `\n${field.title}: ${displayOf(field, answer)}`;
        }
        return result;
      }),

    openPage: (page, origin) =>
      withRecord('elicitation', origin, async (record, _, signal) => {
        record.detail = `${page.message}\n${page.url}`;
        const action = await dialogs.openPage(page, signal);
        record.outcome = OUTCOMES[action];
        return action;
      }),

    async awaitPage({ server, host }, completed, origin) {
      const { chat, signal: stop } = agentOf(origin.chat);
      const done = new AbortController();
      const asked = chat.ask(
        { type: 'page', server, host },
        AbortSignal.any([origin.signal, stop, done.signal]),
      );
      return Promise.race([
        completed.then(() => true),
        asked.then(({ type }) => type === 'page'),
      ]).finally(() => done.abort());
    },

    pageCompleted: ({ url }, origin) =>
      log(agentOf(origin.chat).chat, 'elicitation', origin, { outcome: 'completed', detail: url }),

    idleRequester: async (server) =>
      (await import('./between-calls.ts')).idleRequester(server, env, openChats()),

    held: (server, changes) =>
      void import('./between-calls.ts').then(({ showHeld }) =>
        showHeld(server, changes, env, openChats()),
      ),

    announce: (server, text, remedy = 'log') => openChats().announce({ text, remedy, server }),
  };
}
