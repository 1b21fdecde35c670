// What real servers send although the specification forbids it.
import assert from 'node:assert/strict';
import type { ServerResponse } from 'node:http';
import { inEnglish } from '../../../src/base/l10n/phrase.ts';
import { parseJson } from '../../../src/base/json.ts';
import type { Answer, Field } from '../../../src/mcp/elicitation/form.ts';
import { withSession } from '../../../src/mcp/requests.ts';
import { startHost, type Options } from '../../support/host.ts';
import { png } from '../../support/files/images.ts';
import { bareStdio } from '../../support/servers/entries.ts';
import { DONE, handmade, streamTo, TOOL, type Heard } from '../../support/servers/handmade.ts';
import { until } from '../../support/scratch.ts';

const LEGACY = '2025-11-25';
const text = (text: unknown) => ({ type: 'text', text });
const { data } = png();

async function start([era, own, capabilities]: Parameters<typeof handmade>, options?: Options) {
  const server = await handmade(era, own, capabilities);
  const host = await startHost({ ...options, servers: { s: { url: server.url } } });
  return { server, host, call: (args = {}) => host.call('s__t', args) };
}

for (const era of [LEGACY, 'modern']) {
  describe(`a flawed result of ${era}`, () => {
    const RESULTS: [string, object, string | RegExp, images?: number][] = [
      [
        'nulls',
        {
          content: [{ ...text('a'), annotations: null, _meta: null }],
          isError: null,
          structuredContent: null,
          _meta: null,
        },
        'a',
      ],
      ['bad annotations', { content: [{ ...text('a'), annotations: { priority: 7 } }] }, 'a'],
      [
        'an unknown block',
        { content: [text('a'), { type: 'video', caption: 'cat', data: 'A'.repeat(900) }] },
        /^a\n.*no known form.*\n.*"cat".*900 encoded/,
      ],
      [
        'a data: URI',
        { content: [{ type: 'image', data: `data:image/png;base64,${data}` }] },
        '',
        1,
      ],
      [
        "Anthropic's image",
        { content: [{ type: 'image', source: { media_type: 'image/png', data } }] },
        '',
        1,
      ],
      [
        'an image that is no image',
        { content: [{ type: 'image', data: 'not found!' }] },
        /not found!/,
      ],
      ['a string as content', { content: 'a' }, 'a'],
      ['a number as text', { content: [text(5), 'b', { text: 'c' }] }, '5\nb\nc'],
      ['no content', { temperature: 3 }, '{"temperature":3}'],
      ['a list as structure', { content: [], structuredContent: [1, null] }, /\[1,null\]/],
      ['a link with no name', { content: [{ type: 'resource_link', uri: 'a://b' }] }, /a:\/\/b/],
      [
        'a resource with no address',
        { content: [{ type: 'resource', resource: { text: 'a' } }] },
        /\na$/,
      ],
      ['a wrapped number', { content: [text('5')], structuredContent: { result: 5 } }, '5'],
      [
        'a wrapped list',
        { content: [text('1'), text('b')], structuredContent: { result: [1, 'b'] } },
        '1\nb',
      ],
      [
        'more than its text says',
        { content: [text('5')], structuredContent: { meters: 5 } },
        '5\n{"meters":5}',
      ],
    ];
    it('keeps all that can be read, and tells the log', async () => {
      const { call, host } = await start([
        era,
        { 'tools/call': (n) => ({ result: RESULTS[n]![1] }) },
      ]);
      for (const [what, , said, images = 0] of RESULTS) {
        host.openChats.startNew();
        const result = await call();
        assert.equal(result.outcome, 'ok', `${what}: ${result.text}`);
        if (typeof said === 'string') assert.equal(result.text, said, what);
        else assert.match(result.text, said, what);
        assert.equal(host.model.seen.at(-1)!.images, images, what);
      }
      assert.match(host.log.join('\n'), /Warning: tools.call t: "annotations" is null/);
    });

    it('is read in any envelope', async () => {
      const ENVELOPES: [type: string, rest: string, outcome: string, said: RegExp][] = [
        [
          'application/json',
          `"result":${JSON.stringify(DONE)},"error":null,"took":3`,
          'ok',
          /^done$/,
        ],
        ['text/plain', '"result":"done"', 'ok', /^done$/],
        ['text/event-stream', '"result":{"content":[],"is_error":"true"}', 'error', /^$/],
        ['application/json', '"result":null,"error":"No such city"', 'error', /No such city/],
        ['text/event-stream', '"error":{"code":"E_CITY","message":"No city"}', 'error', /No city/],
      ];
      const answer = (n: number, { id }: Heard, response: ServerResponse) => {
        const [type, rest] = ENVELOPES[n]!;
        const json = `{"jsonrpc":"2.0","id":${id!},${rest}}`;
        const body = type.includes('stream') ? `data: ${json}\r\n\r\n` : json;
        return void response.writeHead(200, { 'content-type': type }).end(`\ufeff${body}`);
      };
      const { call } = await start([era, { 'tools/call': answer }]);
      for (const [, rest, outcome, said] of ENVELOPES) {
        const result = await call();
        assert.equal(result.outcome, outcome, rest);
        assert.match(result.text, said);
      }
    });

    it('is mended for a resource and a prompt too', async () => {
      const { host } = await start([
        era,
        {
          'resources/list': () => ({ result: { resources: [{ uri: 'a://b', size: 'big' }] } }),
          'resources/read': () => ({
            result: { contents: [{ uri: 'a://b', text: 'ok', blob: null, mimeType: null }] },
          }),
          'prompts/list': () => ({ result: { prompts: [{ name: 'p', arguments: null }] } }),
          'prompts/get': () => ({ result: { messages: [{ role: 'system', content: 'Hi.' }] } }),
        },
        { tools: {}, resources: {}, prompts: {} },
      ]);
      assert.match((await host.call('s__read_resource', { uri: 'a://b' })).text, /\nok$/);
      const { signal } = new AbortController();
      const { messages } = await withSession(host.servers.named('s')!, signal, (session) =>
        session.prompt('p', {}, { signal }),
      );
      assert.deepEqual(messages, [{ role: 'user', content: text('Hi.') }]);
    });
  });
}

describe('a flawed tool', () => {
  const withTools = (tools: object[], options?: Options) =>
    start([LEGACY, { 'tools/list': () => ({ result: { tools } }) }], options);
  const taking = (a: object) => [{ ...TOOL, inputSchema: { type: 'object', properties: { a } } }];

  it('is offered, whichever of its other fields is wrong', async () => {
    const flaws = [
      { description: null },
      { inputSchema: {} },
      { inputSchema: undefined },
      { outputSchema: { type: 'array' }, annotations: [] },
      { inputSchema: { type: 'object', properties: null, required: null } },
    ];
    const { host } = await withTools(flaws.map((flaw, n) => ({ ...TOOL, name: `t${n}`, ...flaw })));
    for (const n of flaws.keys()) assert.equal((await host.call(`s__t${n}`, {})).text, 'done');
    assert.deepEqual(host.notices(), []);
  });

  const SCHEMAS: [schema: object, good: unknown, bad: unknown][] = [
    [{ pattern: '^https\\:\\/\\/' }, 'https://a', 'ftp://a'],
    [{ pattern: '\\A(?P<word>[a-z\\_\\-]+)\\Z' }, 'a_b-c', 'a b'],
    [{ type: 'number', minimum: 0, exclusiveMinimum: true }, 0.5, 0],
    [{ type: 'STRING', enum: null, required: true }, 'a', {}],
    [{ type: 'string', nullable: true }, null, {}],
  ];
  for (const [schema, good, bad] of SCHEMAS) {
    it(`with ${JSON.stringify(schema)} is checked as its author meant`, async () => {
      const { call, server, host } = await withTools(taking(schema));
      assert.deepEqual(
        [(await call({ a: good })).outcome, (await call({ a: bad })).outcome],
        ['ok', 'error'],
      );
      assert.equal(host.events('decision')[0]!.unchecked, undefined);
      assert.deepEqual(
        server.heard.flatMap(({ params }) => params?.arguments ?? []),
        [{ a: good }],
      );
    });
  }

  for (const schema of [
    { pattern: '(?i)^a++$' },
    { type: 'int' },
    { $ref: 'https://example.com/a.json' },
  ]) {
    it(`with ${JSON.stringify(schema)} runs once approved, and its card says that it was not checked`, async () => {
      const { call, host } = await withTools(taking(schema), { rules: [] });
      const called = call({ a: 'a' });
      await host.question();
      assert.match(inEnglish(host.events('decision')[0]!.unchecked!), /were not checked/);
      await host.respond({ type: 'call' });
      assert.equal((await called).text, 'done');
    });
  }
});

describe('a long number', () => {
  const ID = '1234567890123456789';
  const ARGS = `{"latitude":${ID},"longitude":2,"名":"値"}`;

  for (const provider of ['anthropic', 'openai', 'ollama'] as const) {
    it(`keeps its digits with ${provider}, in the rules, the wire, the log and the next request`, async () => {
      const rules = [{ tool: 's/*', args: { latitude: `^${ID}$` }, action: 'allow' }];
      const host = await startHost({ provider, rules, servers: { s: bareStdio('echoes') } });
      const [echoed] = (await host.call('s__get_weather', ARGS)).text.split('\n');
      assert.equal(echoed, ARGS);
      host.reopen();
      assert.deepEqual(
        host.events('reply')[0]!.blocks.map((block) => 'args' in block && block.args),
        [parseJson(ARGS)],
      );
      await host.turn({ text: 'Yes.' });
      assert.equal(JSON.stringify(host.model.bodies.at(-1)).split(ID).length - 1, 2);
    });
  }

  it('that Ollama may have rounded does not run, and runs whole once it is quoted', async () => {
    const host = await startHost({ provider: 'ollama', servers: { s: bareStdio('echoes') } });
    const rounded = await host.call('s__get_weather', { latitude: Number(ID), longitude: 2 });
    assert.match(rounded.text, /did not run.*as a string/);
    const quoted = await host.call('s__get_weather', { latitude: ID, longitude: 6.022e23 });
    assert.equal(quoted.text, `{"latitude":${ID},"longitude":6.022e+23}`);
  });

  for (const era of [LEGACY, 'modern']) {
    it(`keeps its digits over HTTP in ${era}`, async () => {
      const echo = (n: number, { id, params }: Heard, response: ServerResponse) => {
        const result = { content: [], structuredContent: params!.arguments };
        if (n === 0) return { result };
        streamTo(response, { id, result });
        return void response.end();
      };
      const { call } = await start([era, { 'tools/call': echo }]);
      assert.deepEqual([(await call(ARGS)).text, (await call(ARGS)).text], [ARGS, ARGS]);
    });
  }
});

describe('a byte order mark', () => {
  it('before the first line does not keep a server from starting', async () => {
    const host = await startHost({
      servers: { s: { ...bareStdio('marked'), protocol: 'legacy' } },
    });
    assert.equal((await host.call('s__get_weather', { latitude: 1, longitude: 2 })).outcome, 'ok');
  });
});

describe('a form as Pydantic writes it', () => {
  const orNull = (schema: object) => ({ anyOf: [schema, { type: 'null' }] });
  const requestedSchema = {
    type: 'object',
    $defs: { Size: { type: 'string', enum: ['S', 'L'] } },
    properties: {
      note: { ...orNull({ type: 'string' }), default: null, title: 'Note' },
      age: orNull({ type: 'integer' }),
      size: orNull({ $ref: '#/$defs/Size' }),
      sizes: { type: 'array', items: { $ref: '#/$defs/Size' } },
      token: { type: ['string', 'null'], format: 'uuid' },
      id: { type: 'integer' },
      tags: { type: 'array', items: { type: 'string' } },
    },
    required: ['age', 'id'],
  };
  const request = { method: 'elicitation/create', params: { message: 'Who?', requestedSchema } };
  const id = parseJson('1234567890123456789') as Answer;

  for (const era of [LEGACY, 'modern']) {
    it(`is shown and answered in ${era}`, async () => {
      let fields: Field[] = [];
      const fillForm: NonNullable<Options['dialogs']>['fillForm'] = (form) => {
        ({ fields } = form);
        return Promise.resolve({ action: 'accept', content: { size: 'L', id, tags: '["a"]' } });
      };
      const answerIn = (heard: Heard[]) =>
        heard.flatMap(({ result, params }) => result ?? params?.inputResponses?.who ?? [])[0];
      const { call, server } = await start(
        [
          era,
          {
            async 'tools/call'(n, { id }, response) {
              if (era === 'modern')
                return {
                  result:
                    n > 0
                      ? DONE
                      : { resultType: 'input_required', inputRequests: { who: request } },
                };
              streamTo(response, { id: 'who', ...request });
              await until(() => answerIn(server.heard));
              streamTo(response, { id, result: DONE });
              return void response.end();
            },
          },
        ],
        { dialogs: { fillForm } },
      );
      assert.equal((await call()).text, 'done');
      assert.deepEqual(
        fields.map(({ type, required }) => type + (required ? '!' : '')),
        ['text', 'number', 'choice', 'choices', 'text', 'number!', 'text'],
      );
      assert.deepEqual(answerIn(server.heard), {
        action: 'accept',
        content: { age: null, size: 'L', id, tags: ['a'] },
      });
    });
  }
});
