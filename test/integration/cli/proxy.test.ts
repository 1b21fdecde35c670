import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import net, { type AddressInfo, type Socket } from 'node:net';
import path from 'node:path';
import { pipeline } from 'node:stream';
import tls from 'node:tls';
import { builtProgram, commandLine } from '../../support/cli/program.ts';
import { deadAddress, defer, onlyOn, scratch } from '../../support/scratch.ts';
import { bareHttp } from '../../support/servers/entries.ts';

/** This is loopback on Linux, but unlike 127.0.0.1 it is not exempt from the proxy. */
const REMOTE = '127.0.0.2';

function join(client: Socket, url: string) {
  const { hostname, port } = new URL(url);
  pipeline(client, net.connect(Number(port), hostname), client, () => undefined);
}

async function hostOf(server: net.Server, address: string) {
  await once(server.listen(0, address), 'listening');
  defer(() => server.close());
  return `${address}:${(server.address() as AddressInfo).port}`;
}

/** A proxy that wants a password, and notes the hosts that it has served. */
async function loopbackProxy() {
  const served = new Set<string>();
  const isKnown = ({ headers }: http.IncomingMessage) =>
    headers['proxy-authorization'] === `Basic ${btoa('me:a@b')}`;
  const server = http.createServer((request, response) => {
    if (!isKnown(request)) return void response.writeHead(407).end();
    const { url = '', method, headers } = request;
    served.add(new URL(url).host);
    const passed = http.request(url, { method, headers, agent: false }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode!, answer.headers)),
    );
    pipeline(request, passed, () => undefined);
  });
  server.on('connect', (request, client: Socket) => {
    client.on('error', () => undefined);
    if (!isKnown(request)) return void client.end('HTTP/1.1 407 No\r\n\r\n');
    served.add(`CONNECT ${request.url!}`);
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    join(client, `http://${request.url!}`);
  });
  return { host: await hostOf(server, '127.0.0.1'), served };
}

describe('the command line, behind a proxy', function () {
  this.timeout(90_000);
  before(async function () {
    onlyOn(this, 'linux');
    await builtProgram();
  });

  it('reaches the model and servers through it, except exempt ones, and names it when it fails', async () => {
    const cli = await commandLine();
    const cwd = scratch();
    const flags = `req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test -addext subjectAltName=IP:${REMOTE}`;
    execFileSync('openssl', flags.split(' '), { cwd, stdio: 'ignore' });
    const [key, cert] = ['key', 'cert'].map((name) => fs.readFileSync(path.join(cwd, name)));
    const secure = tls.createServer({ key, cert }, (client) => join(client, cli.model.url));
    const model = await hostOf(secure, REMOTE);
    const local = await bareHttp();
    const remote = () =>
      hostOf(
        net.createServer((client) => join(client, local.url)),
        REMOTE,
      );
    const [far, exempt, proxy] = [await remote(), await remote(), await loopbackProxy()];
    const servers = { far: { url: `http://${far}` }, exempt: { url: `http://${exempt}` }, local };
    const args = ['run', '--base-url', `https://${model}`, ...cli.config(servers), '--allow', '*'];
    const run = (env: NodeJS.ProcessEnv) =>
      cli.run([...args, 'Go'], { env: { NODE_EXTRA_CA_CERTS: path.join(cwd, 'cert'), ...env } });

    const place = { latitude: 1, longitude: 2 };
    cli.model.play(
      { calls: Object.keys(servers).map((name) => [`${name}__get_weather`, place]) },
      ({ results }) => ({ text: results.join() }),
    );
    const address = `http://me:a%40b@${proxy.host}`;
    const reached = await run({ HTTPS_PROXY: address, http_proxy: address, NO_PROXY: exempt });
    assert.deepEqual(
      [reached.code, reached.stdout.match(/windy/g)?.length],
      [0, 3],
      reached.stderr,
    );
    assert.deepEqual(proxy.served, new Set([`CONNECT ${model}`, far]));

    const refused = await run({
      HTTPS_PROXY: `http://me:mistyped@${proxy.host}`,
      HTTP_PROXY: await deadAddress(),
    });
    assert.deepEqual([refused.code, cli.model.seen.length], [1, 2]);
    assert.match(
      refused.stderr,
      /"far": connect ECONNREFUSED \S+ \(proxy: [^]*your proxy answered 407/,
    );
    assert.doesNotMatch(refused.stderr, /mistyped/);
  });
});
