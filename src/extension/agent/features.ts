import { pathToFileURL } from 'node:url';
import { formOf, type Form, type FormResult } from '../../mcp/form.ts';
import type { Asker, ClientFeatures } from '../../mcp/host.ts';
import { textOf, type EventOf } from '../chat/events.ts';
import { messageOf } from '../chat/failure.ts';
import type { SamplingRequest } from '../chat/live.ts';
import type { Agent, Surroundings } from './agent.ts';
import { runSampling, samplingRequest } from './sampling.ts';

/** The editor's native prompts. Each rejects as soon as its signal aborts. */
export interface Prompts {
  /** `review` sends the request to a card in the chat. */
  confirmSampling(
    request: SamplingRequest,
    signal: AbortSignal,
  ): Promise<'allow' | 'deny' | 'review'>;
  fillForm(form: Form, signal: AbortSignal): Promise<FormResult>;
}

type Trace = Pick<EventOf<'request'>, 'outcome' | 'detail' | 'usage'>;

/** Answers servers' requests for roots, sampling and elicitation, and logs each in the chat. */
export function clientFeatures(
  around: Pick<Surroundings, 'workspace' | 'openModel'>,
  prompts: Prompts,
  currentAgent: () => Agent,
): ClientFeatures {
  async function traced<T>(
    feature: EventOf<'request'>['feature'],
    { server, call, signal: asked }: Asker,
    answer: (agent: Agent, signal: AbortSignal) => Promise<[T, Trace]>,
  ): Promise<T> {
    const agent = currentAgent();
    const log = (trace: Trace): void =>
      agent.chat.append({ type: 'request', feature, server, call, ...trace });
    const signal = AbortSignal.any([asked, agent.signal ?? asked]);
    const [result, trace] = await answer(agent, signal).catch((error: unknown) => {
      log(
        signal.aborted
          ? { outcome: 'cancelled', detail: '' }
          : { outcome: 'failed', detail: messageOf(error) },
      );
      throw error;
    });
    log(trace);
    return result;
  }

  return {
    roots({ server, call }) {
      const roots = around.workspace
        .folders()
        .map(({ name, path }) => ({ name, uri: pathToFileURL(path).href }));
      const detail = roots.map(({ uri }) => uri).join('\n');
      currentAgent().chat.append({
        type: 'request',
        feature: 'roots',
        server,
        call,
        outcome: 'answered',
        detail,
      });
      return roots;
    },

    sample: (params, asker) =>
      traced('sampling', asker, async ({ chat }, signal) => {
        const model = await around.openModel(signal);
        const request = samplingRequest(asker.server, model.name, params);
        const prompt = request.messages
          .map(({ role, parts }) => `${role}: ${textOf(parts)}`)
          .join('\n');

        const choice = await prompts.confirmSampling(request, signal);
        const allowed =
          choice === 'review'
            ? await chat.ask({ type: 'sampling', request }, signal)
            : choice === 'allow';
        if (!allowed) return [undefined, { outcome: 'declined', detail: prompt }];

        const { result, text, usage } = await runSampling(
          model,
          request,
          params.stopSequences,
          signal,
        );
        return [
          result,
          { outcome: 'answered', detail: `${prompt}\n\n${model.name}: ${text}`, usage },
        ];
      }),

    elicit: (params, asker) =>
      traced('elicitation', asker, async (_, signal) => {
        const result = await prompts.fillForm(formOf(asker.server, params), signal);
        const outcome = ({ accept: 'answered', decline: 'declined', cancel: 'cancelled' } as const)[
          result.action
        ];
        // The answers stay out of the log: they may be personal.
        return [result, { outcome, detail: params.message }];
      }),
  };
}
