// What real endpoints answer, as their users and their source have recorded it.
import assert from 'node:assert/strict';
import { lmStudioModels } from '../../../src/core/models/openai/catalog.ts';
import { startHost } from '../../support/host.ts';
import { png } from '../../support/files/images.ts';
import { undescribed } from '../../support/models/openai.ts';
import { defer, listen } from '../../support/scratch.ts';

describe('an endpoint that refuses', () => {
  const BODIES: [string, object, RegExp, number?][] = [
    [
      'Gemini',
      [{ error: { code: 400, message: 'Name is invalid.' } }],
      /HTTP 400: Name is invalid/,
    ],
    [
      'Mistral',
      { object: 'error', message: 'Prompt is too large for model' },
      /Your message|tools are too large/,
    ],
    [
      'OpenRouter',
      { error: { message: 'Provider returned error', metadata: { raw: 'No such region' } } },
      /No such region/,
    ],
    [
      'OpenAI',
      { error: { code: 'context_length_exceeded', message: 'Reduce the length.' } },
      /too large for/,
    ],
    ['an account with no credit', { error: { message: 'Pay.' } }, /Check your credit/, 402],
  ];
  for (const [who, body, said, status] of BODIES) {
    it(`is understood in the words of ${who}`, async () => {
      const host = await startHost({ provider: 'openai' });
      assert.match(JSON.stringify(await host.turn({ body, status })), said);
    });
  }

  it('tools with reasoning gets them without, and then in the prompt', async () => {
    const host = await startHost({ provider: 'openai', dialect: undescribed });
    await host.turn(
      { status: 400, message: 'Function tools with reasoning_effort are not supported.' },
      { text: 'A.' },
    );
    await host.turn(
      { status: 400, message: "'reasoning_effort' does not support 'none'." },
      { text: 'B.' },
    );
    assert.deepEqual(
      host.model.bodies.map(({ tools, reasoning_effort }) => [Boolean(tools), reasoning_effort]),
      [
        [true, undefined],
        [true, 'none'],
        [true, 'none'],
        [false, undefined],
      ],
    );
  });

  for (const [provider, message] of [
    ['lmstudio', "'url' field must be a base64 encoded image."],
    ['anthropic', 'Could not process image'],
  ] as const) {
    it(`an image with "${message}" gets the message without it, and the user is told`, async () => {
      const host = await startHost({ provider });
      const send = () => host.agent.send('Look.', [{ kind: 'image', label: 'a', parts: [png()] }]);
      host.model.play({ status: 400, message }, { text: 'A.' }, { text: 'B.' });
      await send();
      assert.match(host.notices().join(), /cannot see your images/);
      host.openChats.startNew();
      await send();
      assert.deepEqual(
        host.model.seen.map(({ images }) => images),
        [1, 0, 1],
      );
    });
  }

  for (const message of [
    'expected element type <function> but have <parameter>',
    'XML syntax error on line 3: element <function> closed by </parameter>',
    'failed to parse JSON: unexpected end of JSON input',
    'llama-server returned invalid tool call arguments for "t": unexpected end of JSON input',
  ]) {
    it(`a call with "${message.slice(0, 20)}" lets the model correct it`, async () => {
      const host = await startHost({ provider: 'ollama' });
      assert.equal(
        (await host.turn({ end: 'error', message }, { text: 'Sorry.' }))?.reason,
        'answered',
      );
      assert.match(host.model.seen[1]!.results[0]!, /did not run/);
    });
  }
});

describe('a request to Claude', () => {
  it("has none of the headers that the SDK's environment variable names", async () => {
    const before = process.env;
    process.env = {
      ...before,
      ANTHROPIC_CUSTOM_HEADERS: 'x-gateway: dummy\nauthorization: Bearer other',
    };
    defer(() => (process.env = before));
    const seen: unknown[] = [];
    const host = await startHost();
    host.settings.baseUrl = (
      await listen(({ headers }, response) => {
        seen.push([
          headers['x-gateway'],
          headers.authorization,
          /^\d{4}-/.test(String(headers['anthropic-version'])),
        ]);
        response.writeHead(404).end();
      })
    ).url;
    await host.turn();
    assert.deepEqual(seen.at(-1), [undefined, `Bearer ${host.settings.key!}`, true]);
  });
});

describe("LM Studio's list", () => {
  it('has each loaded instance under its own name, with its window', async () => {
    const loaded_instances = [{ id: 'mine', config: { context_length: 4096 } }];
    const models = await lmStudioModels(() =>
      Promise.resolve({ models: [{ type: 'llm', key: 'a', loaded_instances }] }),
    );
    assert.deepEqual(
      models.map(({ id, window }) => [id, window]),
      [
        ['a', 4096],
        ['mine', 4096],
      ],
    );
  });
});
