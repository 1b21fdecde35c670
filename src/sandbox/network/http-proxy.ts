// The proxy that a sandbox's HTTP_PROXY and HTTPS_PROXY name. Unlike a caught connection, a request
// to it can be for any port.
import http from 'node:http';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { messageOf } from '../../base/errors/errors.ts';
import { dialDirectly, requestOver, requestToProxy, withTls } from './dial.ts';
import { canonicalHost, parsePattern, type Target } from './hosts.ts';
import { Refused, type Relay } from './relay.ts';

/**
 * These headers are about one connection, and are not passed on. Trailers are not either, and Node
 * throws if a message that is not chunked announces them.
 */
const HOP_BY_HOP = /^(connection|keep-alive|trailer|proxy-.*)$/i;

/** The server does not listen. It is handed its connections. */
export function httpProxy(relay: Relay): http.Server {
  // A request may wait for the user for any length of time.
  const server = http.createServer({ requestTimeout: 0 }, (request, response) => {
    forward(relay, request, response).catch((error: unknown) => {
      if (response.headersSent) response.destroy();
      else response.writeHead(statusOf(error)).end(`Rootbound: ${messageOf(error)}.\n`);
    });
  });
  const tunnel = (
    client: Duplex,
    target: Target | undefined,
    begin: (remote: Socket, target: Target) => Socket,
  ): void => {
    if (!target) return void client.end('HTTP/1.1 400 Bad Request\r\n\r\n');
    relay.dial(target).then(
      (remote) => relay.join(client, begin(remote, target), target),
      (error: unknown) =>
        client.end(`HTTP/1.1 ${statusOf(error)} Not connected by Rootbound\r\n\r\n`),
    );
  };
  server.on('connect', ({ url = '' }, client, head) =>
    tunnel(client, targetOfAuthority(url), (remote) => {
      client.write('HTTP/1.1 200 Connection Established\r\n\r\n');
      client.unshift(head);
      return remote;
    }),
  );
  // After an upgrade, such as to WebSocket, the connection is no longer HTTP, so it is a tunnel too.
  return server.on('upgrade', (request, client, head) => {
    const url = URL.parse(request.url ?? '');
    tunnel(client, targetOfUrl(url), (plain, { host }) => {
      const remote = isSecure(url) ? withTls(plain, host) : plain;
      remote.write(upgradeHeadOf(request, `${url?.pathname ?? ''}${url?.search ?? ''}`), 'latin1');
      client.unshift(head);
      return remote;
    });
  });
}

/** Reads the target from the first bytes of a request to the proxy. */
export function targetOfProxyRequest(head: string): Target | undefined {
  const [method, address = ''] = head.split(' ', 2);
  return method === 'CONNECT' ? targetOfAuthority(address) : targetOfUrl(URL.parse(address));
}

function upgradeHeadOf({ method = 'GET', rawHeaders }: http.IncomingMessage, path: string): string {
  const headers = Object.entries({ ...endToEnd(rawHeaders), Connection: 'Upgrade' });
  const lines = headers.flatMap(([name, value]) =>
    [value].flat().map((each) => `${name}: ${each}`),
  );
  return [`${method} ${path} HTTP/1.1`, ...lines, '', ''].join('\r\n');
}

async function forward(
  relay: Relay,
  request: http.IncomingMessage,
  response: http.ServerResponse,
): Promise<void> {
  const url = URL.parse(request.url ?? '');
  const target = targetOfUrl(url);
  if (!url || !target) throw new Refused('that is not a request for a proxy');
  const options = { method: request.method, headers: endToEnd(request.rawHeaders) };
  const over = (socket: Socket): http.ClientRequest =>
    requestOver(socket, { ...options, path: url.pathname + url.search });

  const outgoing = isSecure(url)
    ? over(withTls(await relay.dial(target), target.host))
    : await relay.reach(target, true, async (route) =>
        'proxy' in route
          ? requestToProxy(route.proxy, { ...options, path: url.href })
          : over(await dialDirectly(route.addresses, target.port)),
      );
  const answer = await new Promise<http.IncomingMessage>((resolve, reject) => {
    outgoing.on('response', resolve).on('error', reject);
    if (response.closed) outgoing.destroy();
    else relay.track(response, target);
    response.on('close', () => outgoing.destroy());
    request.pipe(outgoing);
  });
  response.writeHead(answer.statusCode ?? 502, endToEnd(answer.rawHeaders));
  answer.on('error', () => response.destroy()).pipe(response);
}

/** Some versions of axios send even an https address to the proxy, and leave TLS to it. */
function isSecure(url: URL | null): boolean {
  return url?.protocol === 'https:' || url?.protocol === 'wss:';
}

function targetOfUrl(url: URL | null): Target | undefined {
  return url ? targetOf(url.hostname, Number(url.port || (isSecure(url) ? 443 : 80))) : undefined;
}

function targetOfAuthority(authority: string): Target | undefined {
  const { host = '', port = 0 } = parsePattern(authority) ?? {};
  return targetOf(host, port);
}

function targetOf(written: string, port: number): Target | undefined {
  const host = canonicalHost(written);
  return host && port > 0 ? { host, port } : undefined;
}

function endToEnd(raw: string[]): Record<string, string | string[]> {
  const headers = new Map<string, string | string[]>();
  for (let at = 0; at < raw.length; at += 2) {
    const [name = '', value = ''] = raw.slice(at, at + 2);
    const earlier = headers.get(name);
    if (!HOP_BY_HOP.test(name)) headers.set(name, earlier ? [earlier, value].flat() : value);
  }
  return Object.fromEntries(headers);
}

function statusOf(error: unknown): number {
  return error instanceof Refused ? 403 : 502;
}
