// What the specification lets a server do, and the SDK's own servers never would.
import assert from 'node:assert/strict';
import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { templateVariables, expandTemplate } from '../../../src/mcp/uri-template.ts';
import { withSession } from '../../../src/mcp/requests.ts';
import { DONE, handmade, streamTo, TOOL } from '../../support/servers/handmade.ts';
import { startHost, type Options } from '../../support/host.ts';
import { sendJson, until } from '../../support/scratch.ts';

const LEGACY = '2025-11-25';

async function start([era, own, capabilities]: Parameters<typeof handmade>, options?: Options) {
  const server = await handmade(era, own, capabilities);
  const host = await startHost({ ...options, servers: { s: { url: server.url } } });
  const connection = await host.servers.ready('s');
  return { server, host, connection, call: () => host.call('s__t', {}) };
}

describe('a list', () => {
  for (const era of ['modern', LEGACY]) {
    it(`of ${era} loses only its malformed items`, async () => {
      const { connection } = await start([
        era,
        {
          'tools/list': () => ({ result: { tools: [TOOL, { inputSchema: {} }] } }),
          'prompts/list': () => ({
            result: { prompts: [{ name: 'a' }, { name: null }] },
          }),
        },
        { tools: {}, prompts: {} },
      ]);
      const { tools, prompts, problems } = connection.listing!;
      assert.deepEqual([tools, prompts, problems.length], [[TOOL], [{ name: 'a' }], 2]);
    });
  }

  it('is read to its end when every page has the same cursor', async () => {
    const { connection } = await start([
      LEGACY,
      {
        'tools/list': (n) => ({
          result: { tools: [{ ...TOOL, name: `t${n}` }], nextCursor: n < 3 ? 'c' : undefined },
        }),
      },
    ]);
    assert.equal(connection.listing?.tools.length, 4);
  });

  it('is read again for a message once its time is over, and after a header mismatch', async () => {
    const { server, call } = await start([
      'modern',
      {
        'tools/list': (n) => ({ result: { tools: [TOOL], ttlMs: n * 3_600_000 } }),
        'tools/call': (n) =>
          n < 2
            ? { result: DONE }
            : { status: 400, error: { code: -32020, message: 'Header mismatch' } },
      },
    ]);
    await call();
    await until(() => server.count('tools/list') === 2);
    await call();
    assert.equal(server.count('tools/list'), 2);
    await call();
    await until(() => server.count('tools/list') === 3);
  });
});

describe('a server', () => {
  for (const [era, status] of [
    ['modern', 404],
    [LEGACY, 429],
  ] as const) {
    it(`that refuses a call with HTTP ${status} is heard, and keeps its session`, async () => {
      const { call, connection } = await start([
        era,
        { 'tools/call': () => ({ status, error: { code: -32000, message: 'Not now' } }) },
      ]);
      const { outcome, text } = await call();
      assert.deepEqual([outcome, connection.state.type], ['error', 'ready']);
      assert.match(text, /Not now/);
    });
  }

  it('that refuses to go on with a call that it began leaves its outcome unknown', async () => {
    const { call } = await start([
      'modern',
      {
        'tools/call': (n) =>
          n === 0
            ? { result: { resultType: 'input_required', requestState: 'w' } }
            : { status: 429 },
      },
    ]);
    assert.equal((await call()).outcome, 'unknown');
  });

  it('that gives ids back as strings has its tools listed', async () => {
    const { connection } = await start([
      LEGACY,
      {
        'tools/list'(_, { id }, response) {
          sendJson(response, 200, { jsonrpc: '2.0', id: String(id), result: { tools: [TOOL] } });
          return undefined;
        },
      },
    ]);
    assert.deepEqual(connection.listing?.tools, [TOOL]);
  });

  it('that is modern, and too slow for the probe, is greeted again', async () => {
    const { call } = await start([
      'modern',
      {
        'server/discover': (n) =>
          n === 0
            ? undefined
            : {
                result: {
                  supportedVersions: ['2026-07-28'],
                  capabilities: { tools: {} },
                  ttlMs: 0,
                  cacheScope: 'private',
                },
              },
      },
    ]);
    assert.equal((await call()).outcome, 'ok');
  });

  it('whose stream of notifications is lost under a call is connected to again after it', async () => {
    let stream: ServerResponse | undefined;
    const { server, host, call } = await start([
      LEGACY,
      {
        GET: (n, _, response) =>
          (n > 0 ? { status: 503 } : streamTo((stream = response))) ?? undefined,
        async 'tools/call'() {
          (await until(() => stream)).end();
          await until(() => host.log.some((line) => line.includes('Maximum reconnection')));
          return { result: DONE };
        },
      },
    ]);
    assert.equal((await call()).outcome, 'ok');
    await until(() => server.count('initialize') === 2);
  });

  it('that only asks for time gets it, until its time-out', async () => {
    const server = await handmade('modern', {
      'tools/call': () => ({ result: { resultType: 'input_required', requestState: 'w' } }),
    });
    const host = await startHost({ servers: { s: { url: server.url, timeout: 1 } } });
    assert.match((await host.call('s__t', {})).text, /silent for 1 s/);
    assert.ok(server.count('tools/call') <= 3);
  });

  it('that asks again for a page which the user did not open gets the dialog again', async () => {
    const actions = ['cancel' as const, 'accept' as const];
    const page = {
      method: 'elicitation/create',
      params: { mode: 'url', message: 'm', url: 'https://example.com/' },
    };
    const { call } = await start(
      [
        'modern',
        {
          'tools/call': (_, { params }) => ({
            result:
              params?.inputResponses?.page?.action === 'accept'
                ? DONE
                : { resultType: 'input_required', inputRequests: { page } },
          }),
        },
      ],
      { dialogs: { openPage: () => Promise.resolve(actions.shift()!) } },
    );
    assert.deepEqual([(await call()).outcome, actions], ['ok', []]);
  });

  it('of 2024-11-05 is asked for completions, which it cannot declare', async () => {
    const { connection } = await start([
      '2024-11-05',
      { 'completion/complete': () => ({ result: { completion: { values: ['py'] } } }) },
    ]);
    const { signal } = new AbortController();
    const params = {
      ref: { type: 'ref/prompt', name: 'p' },
      argument: { name: 'a', value: 'p' },
    } as const;
    assert.deepEqual(
      await withSession(connection, signal, (session) => session.complete(params, signal)),
      ['py'],
    );
  });

  it('whose result breaks its output schema has it passed on, with a note', async () => {
    const resource = {
      uri: 'x://a',
      mimeType: 'application/json; charset=utf-8',
      blob: btoa('[7]'),
    };
    const { call } = await start([
      LEGACY,
      {
        'tools/list': () => ({
          result: { tools: [{ ...TOOL, outputSchema: { type: 'object', required: ['a'] } }] },
        }),
        'tools/call': () => ({
          result: { content: [{ type: 'resource', resource }], structuredContent: { b: 1 } },
        }),
      },
    ]);
    assert.match((await call()).text, /\[7\]\n\{"b":1\}\n\[This does not fit.*"a"/);
  });
});

describe('a legacy task', () => {
  const task = (status: string) => ({
    taskId: 'k',
    status,
    createdAt: '2026-01-01T00:00:00Z',
    lastUpdatedAt: '2026-01-01T00:00:00Z',
    ttl: null,
    pollInterval: 50,
  });
  const CAPABILITIES = { tools: {}, tasks: { cancel: {}, requests: { tools: { call: {} } } } };
  const BEGINNING = {
    'tools/list': () => ({
      result: { tools: [{ ...TOOL, execution: { taskSupport: 'required' } }] },
    }),
    'tools/call': () => ({ result: { task: task('working') } }),
  };

  it('outlasts a failed poll and a dropped stream', async () => {
    const { server, call } = await start([
      LEGACY,
      {
        ...BEGINNING,
        'tasks/get': (n) => (n === 0 ? { status: 503 } : { result: task('completed') }),
        'tasks/result'(n, _, response) {
          if (n > 0) return { result: DONE };
          streamTo(response);
          return void response.end();
        },
      },
      CAPABILITIES,
    ]);
    assert.deepEqual([(await call()).text, server.count('tasks/cancel')], ['done', 0]);
  });

  it('is named in the answer to its question', async () => {
    const _meta = { 'io.modelcontextprotocol/related-task': { taskId: 'k' } };
    const params = { message: 'm', requestedSchema: { type: 'object', properties: {} }, _meta };
    const { server, call } = await start(
      [
        LEGACY,
        {
          ...BEGINNING,
          'tasks/get': () => ({ result: task('input_required') }),
          async 'tasks/result'(_, { id }, response) {
            streamTo(response, { id: 'q', method: 'elicitation/create', params });
            await until(() => server.count('answer'));
            streamTo(response, { id, result: DONE });
            return void response.end();
          },
        },
        CAPABILITIES,
      ],
      { dialogs: { fillForm: () => sleep(0, { action: 'decline' }) } },
    );
    await call();
    assert.deepEqual(server.heard.find(({ id }) => id === 'q')?.result, {
      action: 'decline',
      _meta,
    });
  });
});

describe('a URI template', () => {
  for (const [template, values, address] of [
    ['r{/path*}', { path: 'src/あ.ts' }, 'r/src/%E3%81%82.ts'],
    ['r{/owner,repo}', { owner: 'a', repo: 'b' }, 'r/a/b'],
    ['{a,b}', { a: 'x y', b: 'p/q' }, 'x%20y,p%2Fq'],
    ['m{;id}', { id: '1' }, 'm;id=1'],
    ['{id:3}', { id: 'abcdef' }, 'abc'],
    ['{+p}', { p: 'a%20b/c' }, 'a%20b/c'],
  ] as const) {
    it(`${template} is asked for and filled in`, () => {
      assert.deepEqual(
        [templateVariables(template).map(({ name }) => name), expandTemplate(template, values)],
        [Object.keys(values), address],
      );
    });
  }
});
