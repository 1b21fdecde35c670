// What lies between Rootbound and a remote server: a load balancer's cookies, or a local socket.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import path from 'node:path';
import { inEnglish } from '../../../src/base/l10n/phrase.ts';
import { startHost } from '../../support/host.ts';
import { defer, listen, onlyOn, readJson, scratch, sendJson } from '../../support/scratch.ts';
import { bareAnswer, methodNotFound, type Rpc } from '../../support/servers/bare.ts';
import { streamTo } from '../../support/servers/handmade.ts';

const PLACE = { latitude: 1, longitude: 2 };

/** A hand-written server on either transport. `meet` sees each request first, and may refuse it. */
function weatherOver(
  type: string,
  meet: (request: IncomingMessage, response: ServerResponse, method?: string) => boolean,
) {
  let stream: ServerResponse;
  return async (request: IncomingMessage, response: ServerResponse) => {
    const message = await readJson<Rpc | null>(request);
    if (!meet(request, response, message?.method)) return response.writeHead(502).end();
    if (!message && type === 'http') return response.writeHead(405).end();
    if (!message) {
      stream = response.writeHead(200, { 'content-type': 'text/event-stream' });
      return stream.write('event: endpoint\ndata: /messages\n\n');
    }
    const answer = bareAnswer(message) ?? methodNotFound(message);
    if (answer && type === 'http') return sendJson(response, 200, answer);
    if (answer) streamTo(stream, answer);
    return response.writeHead(202).end();
  };
}

for (const type of ['http', 'sse']) {
  describe(`a server over ${type}`, () => {
    it('gets its own cookies back, which no other server and no trace gets', async () => {
      const calls: Record<string, string | undefined> = {};
      const [pinning, other] = ['a', 'b'].map((name) =>
        weatherOver(type, ({ headers: { cookie } }, response, method) => {
          if (method === 'tools/call') calls[name] = cookie;
          if (name === 'b') return true;
          response.setHeader('set-cookie', 'route=node-7f3a; Path=/; HttpOnly');
          return !method?.startsWith('tools/') || Boolean(cookie?.includes('node-7f3a'));
        }),
      );
      const { url } = await listen((request, response) =>
        (request.headers['x-name'] ? pinning : other)!(request, response),
      );
      const host = await startHost({
        servers: {
          a: { type, url, headers: { 'x-name': 'a', Cookie: 'team=ours' } },
          b: { type, url },
        },
      });
      assert.match((await host.call('a__get_weather', PLACE)).text, /3°C/);
      await host.call('b__get_weather', PLACE);
      assert.deepEqual(calls, { a: 'team=ours; route=node-7f3a', b: undefined });

      const { call } = host.events('result')[0]!;
      const trace = host.agent.chat.trace
        .wireRecordsOf(call)
        .map(({ text }) => text)
        .join();
      assert.match(trace, /"cookie": ?"\[REDACTED\]".*"set-cookie": ?"\[REDACTED\]"/s);
      assert.doesNotMatch(trace + host.log.join(), /node-7f3a/);
    });

    it('is reached on a Unix socket, which the consent shows', async function () {
      onlyOn(this, 'linux', 'darwin');
      const paths: unknown[] = [];
      const socket = await listenOnSocket(weatherOver(type, ({ url }) => paths.push(url) > 0));
      const shown: unknown[] = [];
      const host = await startHost({
        proposed: { s: { type, url: `unix://${socket}#/mcp/sub?v=1` } },
        consent: ({ config }) => {
          shown.push(config.proposal?.terms, paths.length);
          return Promise.resolve('start');
        },
      });
      assert.match((await host.call('s__get_weather', PLACE)).text, /3°C/);
      assert.deepEqual(shown, [[['address', `unix://${encodeURI(socket)}#/mcp/sub?v=1`]], 0]);
      assert.equal(paths[0], '/mcp/sub?v=1');
    });
  });
}

describe('a socket', () => {
  it('is named when it is missing, refuses access, or is hidden in an input', async function () {
    onlyOn(this, 'linux', 'darwin');
    const locked = await listenOnSocket((_, response) => response.writeHead(401).end());
    const host = await startHost({
      servers: {
        missing: { url: `unix://${scratch()}/gone.sock` },
        locked: { url: `unix://${locked}` },
        hidden: { url: '${input:address}' },
      },
      input: () => Promise.resolve(`unix://${locked}`),
    });
    await host.servers.startAll();
    const [missing, refused, hidden] = host.servers.all.map(({ state }) =>
      'message' in state ? state.message : state.type,
    );
    assert.match(inEnglish(missing!), /gone\.sock/);
    assert.match(inEnglish(refused!), /HTTP 401.*put that in its "headers"/);
    assert.match(inEnglish(hidden!), /socket.*has to be written in the entry/);
  });
});

async function listenOnSocket(
  handle: (request: IncomingMessage, response: ServerResponse) => unknown,
) {
  const socket = path.join(scratch(), 'my 口.sock');
  const server = createServer((request, response) => void handle(request, response));
  await once(server.listen(socket), 'listening');
  defer(() => server.close().closeAllConnections());
  return socket;
}
