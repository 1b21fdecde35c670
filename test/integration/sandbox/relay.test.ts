import assert from 'node:assert/strict';
import { once } from 'node:events';
import net, { type AddressInfo, type Socket } from 'node:net';
import { Duplex } from 'node:stream';
import { HostApprovals, type Requester } from '../../../src/sandbox/network/approvals.ts';
import { httpProxy } from '../../../src/sandbox/network/http-proxy.ts';
import { Relay } from '../../../src/sandbox/network/relay.ts';
import { defer, until } from '../../support/scratch.ts';

const answering = (allowed: boolean): Requester => ({
  granted: () => [],
  ask: () => Promise.resolve(allowed),
  onContact: () => undefined,
});

async function serve(handle: (socket: Socket) => void): Promise<number> {
  const server = net.createServer({ allowHalfOpen: true }, (socket) => {
    defer(() => socket.destroy());
    handle(socket.on('error', () => undefined));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  defer(() => server.close());
  return (server.address() as AddressInfo).port;
}

/** Connects a client to the filter's proxy, during a call that may reach `host` once. */
async function throughProxy(host: (socket: Socket) => void) {
  const approvals = new HostApprovals({ lists: [], denied: [], ask: true }, answering(false));
  const relay = new Relay(approvals, {});
  const proxy = httpProxy(relay);
  const target = `localhost:${await serve(host)}`;
  const port = await serve((socket) => proxy.emit('connection', socket));
  const client = net.connect({ port, host: '127.0.0.1', allowHalfOpen: true });
  defer(() => client.destroy());
  const endCall = approvals.begin(answering(true));
  async function tunnel() {
    client.write(`CONNECT ${target} HTTP/1.1\r\n\r\n`);
    await once(client, 'data');
  }
  return { approvals, relay, client, target, endCall, tunnel };
}

describe("the network filter's relay", () => {
  it('forwards a request and a response that announce trailers without being chunked', async () => {
    const { client, target } = await throughProxy((socket) =>
      socket.on('data', () =>
        socket.end('HTTP/1.1 200 OK\r\nTrailer: Sum\r\nContent-Length: 0\r\n\r\n'),
      ),
    );
    client.write(`GET http://${target}/ HTTP/1.1\r\nHost: a\r\nTrailer: Sum\r\n\r\n`);
    assert.match(String(await once(client, 'data')), /^HTTP\/1.1 200/);
  });

  it('ends a plain HTTP request that is no longer allowed', async () => {
    let [heard, hasEnded] = ['', false];
    const { relay, client, target, endCall } = await throughProxy((socket) =>
      socket.on('data', (data) => (heard += String(data))).on('end', () => (hasEnded = true)),
    );
    client.write(`POST http://${target}/ HTTP/1.1\r\nHost: a\r\nContent-Length: 99\r\n\r\nduring`);
    await until(() => heard.endsWith('during'));
    endCall();
    relay.review();
    client.on('error', () => undefined).write('after');
    await until(() => hasEnded);
    assert.doesNotMatch(heard, /after/);
  });

  it("keeps one call's connection when another call begins", async () => {
    const { approvals, relay, client, tunnel } = await throughProxy((socket) =>
      socket.pipe(socket),
    );
    await tunnel();
    approvals.begin(answering(false));
    relay.review();
    client.write('still here');
    const next = await Promise.race([once(client, 'data'), once(client, 'end')]);
    assert.equal(String(next), 'still here');
  });

  it('keeps a connection waiting for its answer after the call that showed the card has ended', async () => {
    const { approvals } = await throughProxy(() => undefined);
    let allow: (allowed: boolean) => void;
    const endLater = approvals.begin({
      ...answering(false),
      ask: () => new Promise((resolve) => (allow = resolve)),
    });
    const admitted = approvals.admit({ host: 'localhost', port: 1 });
    endLater();
    allow!(true);
    assert.equal(await admitted, true);
  });

  it('delivers all of an upload to a slow host that has already ended its side', async () => {
    const { relay } = await throughProxy(() => undefined);
    let received = '';
    let clientClosed: Promise<unknown>;
    // The host takes the bytes only after the client's connection has closed.
    const remote = new Duplex({
      read: () => remote.push(null),
      write: (data, _, done) =>
        void clientClosed.then(() => {
          if (!remote.destroyed) received += String(data);
          done();
        }),
    });
    const port = await serve((socket) => {
      clientClosed = once(socket, 'close');
      relay.join(socket, remote, { host: 'localhost', port });
    });
    net.connect(port, '127.0.0.1').end('the last bytes').resume();
    await new Promise((resolve) => remote.on('close', resolve));
    assert.equal(received, 'the last bytes');
  });

  it('passes on a reset, so that half a download does not look complete', async () => {
    const { client, tunnel } = await throughProxy((socket) =>
      socket.on('data', () => socket.resetAndDestroy()),
    );
    await tunnel();
    client.write('more');
    await assert.rejects(once(client, 'end'), /ECONNRESET/);
  });
});
