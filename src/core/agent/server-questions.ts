// Answers the servers' requests that need the user or the model, and logs each in the chat.
import { messageOf } from '../../base/errors/errors.ts';
import { displayOf, typedAs } from '../../mcp/elicitation/form.ts';
import type { ClientFeatures, RequestOrigin } from '../../mcp/host.ts';
import type { Chat } from '../chat/chat.ts';
import type { EventOf } from '../chat/events.ts';
import type { AnswerTo } from '../chat/questions/question.ts';
import type { Agent } from './agent.ts';
import type { Environment } from './environment.ts';
import type { RequestRecord, Sampler } from './sampling/sampler.ts';

export type Questions = Pick<ClientFeatures, 'sample' | 'fillForm' | 'openPage' | 'awaitPage'>;

export function serverQuestions(
  env: Omit<Environment, 'servers'>,
  agentOf: (chat: string | undefined) => Agent,
): Questions {
  const { secrets } = env;
  let loading: Promise<Sampler> | undefined;
  const sampler = (): Promise<Sampler> =>
    (loading ??= import('./sampling/sampler.ts').then(({ Sampler }) => new Sampler(env)));

  async function withRecord<T>(
    feature: EventOf<'request'>['feature'],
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
      const { server, call } = origin;
      chat.append({
        type: 'request',
        feature,
        server: server.name,
        call,
        ...record,
        ms: Date.now() - began,
      });
    }
  }

  return {
    sample: (params, origin) =>
      withRecord('sampling', origin, async (record, chat, signal) =>
        (await sampler()).sample(secrets.redactAll(params), chat, { ...origin, signal }, record),
      ),

    fillForm: (form, origin) =>
      withRecord('elicitation', origin, async (record, chat, signal) => {
        record.detail = form.message;
        const reply = await chat.ask({ type: 'form', form }, signal);
        if (reply.type === 'deny') return { action: recordRefusal(reply, record) };
        const answers = new Map(Object.entries(reply.content));
        for (const field of form.fields) {
          const answer = answers.get(field.key);
          if (answer === undefined) continue;
          if (field.secret)
            secrets.add(typedAs(answer), { server: form.server, name: field.title });
          record.detail += `\n${field.title}: ${displayOf(field, answer)}`;
        }
        return { action: 'accept', content: reply.content };
      }),

    openPage: (page, origin) =>
      withRecord('elicitation', origin, async (record, chat, signal) => {
        record.detail = `${page.message}\n${page.url}`;
        const answer = await chat.ask({ type: 'openPage', page }, signal);
        return answer.type === 'deny' ? recordRefusal(answer, record) : 'accept';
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
  };
}

function recordRefusal(
  { cancelled }: AnswerTo<'deny'>,
  record: RequestRecord,
): 'cancel' | 'decline' {
  record.outcome = cancelled ? 'cancelled' : 'declined';
  return cancelled ? 'cancel' : 'decline';
}
