// Details of each provider's documentation and source that its common replies do not show.
import assert from 'node:assert/strict';
import { userMessage } from '../../../src/core/models/model.ts';
import { startHost } from '../../support/host.ts';
import { png } from '../../support/files/images.ts';
import { listen, sendJson } from '../../support/scratch.ts';

describe("a provider's documented behaviour", () => {
  it('includes a cloud model of Ollama that needs a sign-in, and not a key', async () => {
    const host = await startHost({ provider: 'ollama' });
    const body = { error: 'unauthorized', signin_url: 'https://ollama.test/connect' };
    assert.match(JSON.stringify(await host.turn({ status: 401, body })), /ollama signin/);
  });

  it("includes OpenAI's codes for an image that it cannot read", async () => {
    const host = await startHost({ provider: 'openai' });
    const body = { error: { code: 'image_parse_error', message: 'Bad picture.' } };
    host.model.play({ body }, { text: 'A.' });
    await host.agent.send('Look.', [{ kind: 'image', label: 'a', parts: [png()] }]);
    assert.deepEqual(
      host.model.seen.map(({ images }) => images),
      [1, 0],
    );
  });

  for (const [provider, stopSequences, sent] of [
    ['openai', ['', 'a', 'b', 'c', 'd', 'e'], ['a', 'b', 'c', 'd']],
    ['openai', [], undefined],
    ['ollama', ['', 'a'], ['a']],
  ] as const) {
    it(`includes the stop sequences that ${provider} takes of ${JSON.stringify(stopSequences)}`, async () => {
      const host = await startHost({ provider });
      const { signal } = new AbortController();
      const model = await host.models.open(host.settings.model, signal);
      host.model.play({ text: 'Hi.' });
      const sampling = { maxTokens: 9, stopSequences: [...stopSequences] };
      const request = { system: '', tools: [], messages: [userMessage('Hi')], sampling };
      await model.reply(request, () => undefined, signal);
      const [body] = host.model.bodies as { stop?: string[]; options?: { stop: string[] } }[];
      assert.deepEqual((body!.options ?? body!).stop, sent);
    });
  }

  it("includes LM Studio's names for a model's variants, which have that model's window", async () => {
    const host = await startHost({ provider: 'lmstudio' });
    const models = ['a', 'b'].map((key) => ({ type: 'llm', key, max_context_length: 2048 }));
    host.settings.baseUrl = (
      await listen((_, response) => sendJson(response, 200, { models }))
    ).url;
    const model = await host.models.open('lmstudio/b@q4_k_m', new AbortController().signal);
    assert.deepEqual([model.window, model.assumesWindow], [2048, false]);
  });
});
