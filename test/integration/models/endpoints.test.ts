// The habits of endpoints that call themselves compatible with OpenAI.
import assert from 'node:assert/strict';
import fs from 'node:fs/promises';
import type { IncomingHttpHeaders } from 'node:http';
import { httpFetch } from '../../../src/base/http-fetch.ts';
import { lookUp } from '../../../src/core/models/prices.ts';
import { startHost } from '../../support/host.ts';
import { SCRIPTED } from '../../support/models/providers.ts';
import { listen, readJson, scratch, sendJson } from '../../support/scratch.ts';

interface Body {
  messages: { role: string; tool_call_id?: string; reasoning_content?: string }[];
  input: Record<string, unknown>[];
  [key: string]: unknown;
}
/** A list is a stream of events. */
type Answer = (object | string)[] | { status: number; body: object };

const say = (delta: object, finish_reason?: string) => ({ choices: [{ delta, finish_reason }] });
const piece = (json: string) =>
  say({
    tool_calls: [{ index: 0, id: 'call_0', function: { name: 'read_file', arguments: json } }],
  });
const ARGS = '{"path":"a.txt"}';
const READ = [piece(ARGS), say({}, 'tool_calls'), '[DONE]'];
const ANSWER = [
  say({ content: 'Done.' }, 'stop'),
  { usage: { prompt_tokens: 1000, completion_tokens: 100 } },
  '[DONE]',
];
const refusal = (message: unknown, status = 400) => ({ status, body: { message } });
const answersRead = ({ messages }: Body) => messages.some(({ role }) => role === 'tool');

/** Every address is sent to the stand-in, so that a host's name is tested without the network. */
async function start(
  answer: (body: Body, path: string) => Answer,
  baseUrl = 'https://models.test/v1',
  model = 'm',
) {
  const sent: { url: string; headers: IncomingHttpHeaders; body: Body }[] = [];
  const lists: string[] = [];
  const { url: standIn } = await listen(async (request, response) => {
    const { url = '', method, headers } = request;
    if (method === 'GET')
      return (lists.push(url), sendJson(response, 200, { data: [{ id: model }] }));
    const body = await readJson<Body>(request);
    sent.push({ url, headers, body });
    const given = answer(body, url);
    if (!Array.isArray(given)) return sendJson(response, given.status, given.body);
    const events = given.map(
      (event) => `data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`,
    );
    return void response
      .writeHead(200, { 'content-type': 'text/event-stream' })
      .end(events.join(''));
  });
  const host = await startHost({
    folders: [scratch({ 'a.txt': 'A' })],
    fetch: (url, init) =>
      httpFetch((url as string | URL).toString().replace(/^\w+:\/\/[^/]+/, standIn), init),
  });
  Object.assign(host.settings, { baseUrl, model: `openai/${model}` });
  const outcomes = () => host.events('result').map(({ outcome }) => outcome);
  return { host, sent, lists, outcomes, turn: async () => (await host.turn())?.reason };
}

describe('a stream', () => {
  const whole = {
    choices: [{ message: piece(ARGS).choices[0]!.delta, finish_reason: 'tool_calls' }],
  };
  const WHOLE: Record<string, Answer> = {
    'has no finish reason': [piece(ARGS), '[DONE]'],
    'sends the arguments twice': [
      piece('{"path":'),
      piece('"a.txt"}'),
      piece('{"path": "a.txt"}'),
      say({}, 'stop'),
    ],
    'begins with empty arguments': [
      piece('{}'),
      piece('{"path"'),
      piece(':"a.txt"}'),
      say({}, 'stop'),
    ],
    'repeats all so far in each piece': [
      piece('{"pa'),
      piece('{"path":"a'),
      piece(ARGS),
      say({}, 'stop'),
    ],
    'is no stream': { status: 200, body: whole },
  };
  for (const [habit, events] of Object.entries(WHOLE)) {
    it(`that ${habit} runs its call once`, async () => {
      const { turn, outcomes } = await start((body) => (answersRead(body) ? ANSWER : events));
      assert.deepEqual([await turn(), outcomes()], ['answered', ['ok']]);
    });
  }

  const CUT = {
    'has no end marker either': [piece(ARGS)],
    'ends inside the arguments': [piece('{"path":"a'), '[DONE]'],
    'ends before the arguments': [piece(''), '[DONE]'],
    'has two different arguments': [piece(ARGS), piece('{"path":"b.txt"}'), say({}, 'stop')],
  };
  for (const [habit, events] of Object.entries(CUT)) {
    it(`that ${habit} runs nothing`, async () => {
      const { turn, host, sent } = await start((body) => (answersRead(body) ? ANSWER : events));
      await turn();
      assert.deepEqual([sent.length > 0, host.events('run')], [true, []]);
    });
  }
});

describe('an endpoint that refuses', () => {
  const REFUSALS: Record<string, (body: Body) => Answer | false> = {
    stream_options: (body) =>
      'stream_options' in body &&
      refusal({ detail: [{ type: 'extra_forbidden', loc: ['body', 'stream_options'] }] }, 422),
    cache_control: (body) => 'cache_control' in body && refusal('Unknown parameter: cache_control'),
    'a long call id': ({ messages }) =>
      messages.some(({ tool_call_id: id }) => id && id.length !== 9) &&
      refusal('Tool call id was call_0 but must be a-z, A-Z, 0-9, with a length of 9.'),
    'a user message after a result': ({ messages }) =>
      /tool,user|user,user/.test(messages.map(({ role }) => role).join()) &&
      refusal("Unexpected role 'user' after role 'tool'"),
    'a message without its reasoning': ({ messages }) =>
      messages.some(({ role, reasoning_content: thought }) => role === 'assistant' && !thought) &&
      refusal('The `reasoning_content` in the thinking mode must be passed back to the API.'),
  };
  for (const [what, refuses] of Object.entries(REFUSALS)) {
    it(`${what} has to say so only once`, async () => {
      let refused = 0;
      const { turn, host } = await start(
        (body) => {
          const no = refuses(body);
          if (no) refused++;
          return no || (answersRead(body) ? ANSWER : READ);
        },
        undefined,
        'anthropic/claude-sonnet-5',
      );
      host.settings.maxSteps = 1;
      assert.deepEqual(
        [await turn(), await turn(), await turn(), refused],
        ['cap', 'answered', 'answered', 1],
      );
    });
  }
});

describe('a request', () => {
  it('gives back reasoning that was empty', async () => {
    const { turn, sent } = await start((body) =>
      answersRead(body) ? ANSWER : [say({ reasoning_content: '' }), ...READ],
    );
    await turn();
    assert.equal(sent[1]!.body.messages.at(-2)!.reasoning_content, '');
  });

  it('asks for caching for Claude alone', async () => {
    for (const [model, control] of [
      ['anthropic/claude-sonnet-5', { type: 'ephemeral' }],
      ['qwen/qwen3'],
    ] as const) {
      const { turn, sent } = await start(() => ANSWER, 'https://openrouter.ai/api/v1', model);
      await turn();
      assert.deepEqual(sent[0]!.body.cache_control, control);
    }
  });

  for (const domain of [
    'openai.azure.com',
    'cognitiveservices.azure.com',
    'services.ai.azure.com',
  ]) {
    it(`to ${domain} keeps its query, and has Azure's names for the key and the cap`, async () => {
      const path = '/openai/deployments/d/chat/completions?api-version=2025-04-01';
      const { host, sent, lists } = await start(() => ANSWER, `https://a.${domain}${path}`);
      const { signal } = new AbortController();
      const request = { system: '', tools: [], messages: [], sampling: { maxTokens: 9 } };
      await (await host.models.open('openai/m', signal)).reply(request, () => undefined, signal);
      const [{ url, headers, body }] = sent as [(typeof sent)[0]];
      assert.deepEqual(
        [url, headers['api-key'], body.max_tokens, body.max_completion_tokens],
        [path, host.settings.key, undefined, 9],
      );
      assert.match(lists[0]!, /models\?api-version=2025-04-01$/);
    });
  }

  it('fetches the list of models once, and again after a failure', async () => {
    let fails = false;
    const { turn, lists } = await start(() => (fails ? refusal('No.') : ANSWER));
    await turn();
    await turn();
    assert.equal(lists.length, 1);
    fails = true;
    await turn();
    await turn();
    assert.equal(lists.length, 2);
  });

  for (const provider of ['anthropic', 'openai', 'ollama', 'lmstudio'] as const) {
    it(`to ${provider} names Rootbound, and has the user's headers for that origin alone`, async () => {
      const seen = new Set<string>();
      const host = await startHost({
        provider,
        dialect: (script) => (request, response) => {
          const { headers } = request;
          seen.add(
            [
              headers['user-agent'],
              headers['x-team'],
              headers['x-gateway-key'],
              headers['x-other'],
            ].join(),
          );
          return SCRIPTED[provider].dialect(script)(request, response);
        },
      });
      host.settings.headers = {
        [`${host.model.url}/v1`]: { 'X-Team': 7, 'x-gateway-key': '${apiKey}' },
        'https://other.test': { 'x-other': 'no' },
      };
      assert.equal((await host.turn({ text: 'Hi.' }))?.reason, 'answered');
      assert.deepEqual([...seen], [`Rootbound/0.0.0,7,${host.settings.key!},`]);
    });
  }

  for (const headers of [
    { a: '${env:NONE}' },
    { a: 'b\r\nc: d' },
    { 'a b': 'c' },
    { a: 'ｂ' },
    'a: b',
  ]) {
    it(`is not sent with the headers ${JSON.stringify(headers)}`, async () => {
      const { host, sent } = await start(() => ANSWER);
      host.settings.headers = { 'models.test': headers };
      assert.match(JSON.stringify(await host.turn()), /rootbound\.headers is broken/);
      assert.equal(sent.length, 0);
    });
  }
});

describe('the Responses API', () => {
  const usage = {
    input_tokens: 1000,
    output_tokens: 100,
    input_tokens_details: { cached_tokens: 0 },
  };
  const ending = (type: string, output: object[], more = {}) => [
    { type: `response.${type}`, response: { output, usage, ...more } },
  ];
  const CALL = {
    type: 'function_call',
    id: 'fc_1',
    call_id: 'c1',
    name: 'read_file',
    arguments: ARGS,
  };
  const THOUGHT = {
    type: 'reasoning',
    id: 'rs_1',
    summary: [{ text: 'Hm.' }],
    encrypted_content: 'sealed',
  };
  const said = (text: string, phase: string) => ({
    type: 'message',
    phase,
    content: [{ type: 'output_text', text }],
  });
  const responses = ({ input }: Body) =>
    ending(
      'completed',
      input.length > 1
        ? [said('Done.', 'final_answer')]
        : [THOUGHT, said('Reading.', 'commentary'), CALL],
    );
  const NEEDED = refusal(
    'Function tools with reasoning_effort are not supported for m in /v1/chat/completions. Please use /v1/responses instead.',
  );

  it("is OpenAI's own, stores nothing, and gets its reasoning and phases back", async () => {
    const { turn, sent, host } = await start(responses, 'https://api.openai.com/v1', 'gpt-6-astra');
    assert.equal(await turn(), 'answered');
    const { url, body } = sent[1]!;
    assert.deepEqual(
      [url, body.store, (body.tools as { strict: boolean }[])[0]!.strict],
      ['/v1/responses', false, false],
    );
    const [, thought, message, call, result] = body.input;
    assert.deepEqual(
      [thought, message, call],
      [
        { ...THOUGHT, summary: [] },
        { role: 'assistant', content: 'Reading.', phase: 'commentary' },
        { type: 'function_call', call_id: 'c1', name: 'read_file', arguments: ARGS },
      ],
    );
    assert.match(JSON.stringify(result), /"function_call_output","call_id":"c1","output":".*A/);
    assert.deepEqual(
      [host.events('setup')[0]!.window, host.events('reply')[0]!.usage!.cost, host.notices()],
      [1_050_000, 0.015, []],
    );
  });

  it('is used by another endpoint that asks for it', async () => {
    const { turn, sent } = await start((body, path) =>
      path.endsWith('responses') ? responses(body) : NEEDED,
    );
    assert.deepEqual(
      [await turn(), sent.map(({ url }) => url)],
      ['answered', ['/v1/chat/completions', '/v1/responses', '/v1/responses']],
    );
  });

  it('gives way to a request without reasoning where a gateway lacks it', async () => {
    const { turn } = await start((body, path) =>
      path.endsWith('responses')
        ? refusal('Not found', 404)
        : body.reasoning_effort === 'none'
          ? ANSWER
          : NEEDED,
    );
    assert.equal(await turn(), 'answered');
  });

  it('does without summaries that it refuses', async () => {
    const unverified = refusal(
      'Your organization must be verified to generate reasoning summaries.',
    );
    const { turn } = await start(
      (body) => (body.reasoning ? unverified : responses(body)),
      'https://a.test/v1/responses',
    );
    assert.equal(await turn(), 'answered');
  });

  for (const events of [
    [{ type: 'error', code: 'server_error', message: 'Try later' }],
    ending('failed', [], { error: { code: 'rate_limit_exceeded', message: 'Try later' } }),
  ] as Answer[]) {
    it(`is asked again after ${JSON.stringify(events).slice(10, 40)}`, async () => {
      const { turn, sent } = await start(
        (body) => (sent.length === 1 ? events : responses(body)),
        'https://api.openai.com/v1',
      );
      assert.equal(await turn(), 'answered');
    });
  }

  for (const [reason, events] of [
    ['failed', [{ type: 'response.output_item.done', item: CALL }, '[DONE]']],
    ['failed', ending('failed', [CALL], { error: { message: 'Overloaded' } })],
    ['failed', [{ type: 'error', message: 'Overloaded' }]],
    [
      'length',
      ending('incomplete', [CALL], { incomplete_details: { reason: 'max_output_tokens' } }),
    ],
  ] as [string, Answer][]) {
    it(`runs nothing after ${JSON.stringify(events).slice(10, 40)}`, async () => {
      const { turn, outcomes } = await start(() => events, 'https://api.openai.com/v1');
      assert.deepEqual([await turn(), outcomes()], [reason, []]);
    });
  }
});

describe('a price and a window', () => {
  it('are known for a closed model behind a gateway, so that the cost limit stops it', async () => {
    const { turn, host } = await start(
      () => [...READ.slice(0, -1), ...ANSWER.slice(1)],
      undefined,
      'openai/gpt-4o',
    );
    host.settings.maxCost = 0.005;
    assert.deepEqual(
      [await turn(), host.events('setup')[0]!.window, host.notices()],
      ['cost', 128_000, []],
    );
  });

  it('are said to be unknown, once, until the user sets them', async () => {
    const { turn, host } = await start(() => ANSWER, undefined, 'gpt-oss-20b');
    await turn();
    await turn();
    assert.match(
      host.notices().join('\n'),
      /^.*32,000 tokens are assumed.*\n.*cost limit cannot stop it.*$/,
    );
    host.settings.override = { window: 8000, price: { input: 0, output: 0 } };
    host.openChats.startNew();
    await turn();
    assert.deepEqual(host.notices(), []);
  });

  it("are known for every model that Anthropic's SDK names", async () => {
    const file = new URL(
      'resources/messages/messages.d.ts',
      import.meta.resolve('@anthropic-ai/sdk'),
    );
    const ids = /export type Model = .*/
      .exec(await fs.readFile(file, 'utf8'))![0]
      .match(/claude-[\w-]+/g)!;
    const usage = { input: 100, output: 10, cacheRead: 50, cacheWrite: 20 };
    assert.deepEqual(
      ids.filter(
        (id) => !lookUp(`anthropic/${id}`)?.window || !lookUp(`anthropic/${id}`)?.cost(usage),
      ),
      [],
    );
  });
});
