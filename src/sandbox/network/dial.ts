// Opens the real connection to a host that is allowed, through the user's own proxy if they have one.
import { lookup } from 'node:dns/promises';
import { once } from 'node:events';
import http from 'node:http';
import net, { type Socket } from 'node:net';
import os from 'node:os';
import tls from 'node:tls';
import { canonicalHost, formatTarget, matchesHost, type Target } from './hosts.ts';
import { withoutBrackets } from './judge-host.ts';
import { phrase } from '../../base/l10n/phrase.ts';
import { WordedError } from '../../base/errors/errors.ts';

/** Resolves to a host's addresses, or to none if it has none. */
export async function addressesOf(host: string): Promise<string[]> {
  // RFC 6761 reserves these names for loopback, but not every resolver knows that.
  if (/(^|\.)localhost$/.test(host)) return ['127.0.0.1', '::1'];
  const found = await lookup(withoutBrackets(host), { all: true }).catch(() => []);
  return found.map(({ address }) => address);
}

/** A public address can be this machine's too, and then reaches the services that listen on all of them. */
export function isOwnAddress(host: string): boolean {
  return Object.values(os.networkInterfaces()).some((addresses) =>
    addresses?.some(({ address, internal }) => !internal && canonicalHost(address) === host),
  );
}

/** Connects only to the addresses that were checked, because a second look-up could give others. */
export async function dialDirectly(addresses: string[], port: number): Promise<Socket> {
  if (addresses.length === 0) throw new WordedError(phrase('its name was not found'));
  const all = addresses.map((address) => ({ address, family: net.isIP(address) }));
  const socket = net.connect({
    host: 'checked.invalid',
    port,
    noDelay: true,
    allowHalfOpen: true,
    autoSelectFamily: true,
    lookup: (_host, _options, done) => process.nextTick(done, null, all),
  });
  await once(socket, 'connect');
  return socket;
}

/** Reads the variables as curl does: a name in NO_PROXY also covers its subdomains. */
export function upstreamProxyFor(
  target: Target,
  plainHttp: boolean,
  env: NodeJS.ProcessEnv,
): URL | undefined {
  const read = (name: string): string => env[name] || env[name.toUpperCase()] || '';
  const proxy = read(plainHttp ? 'http_proxy' : 'https_proxy') || read('all_proxy');
  const isExempt = (entry: string): boolean => {
    const [address = '', bits] = entry.split('/');
    if (bits === undefined) {
      const name = entry.replace(/^\*?\./, '');
      return [name, `*.${name}`].some((pattern) => matchesHost(pattern, target));
    }
    if (!net.isIPv4(address) || !net.isIPv4(target.host) || !(Number(bits) <= 32)) return false;
    const range = new net.BlockList();
    range.addSubnet(address, Math.abs(parseInt(bits)) || 0);
    return range.check(target.host);
  };
  if (
    !proxy ||
    target.host === 'localhost' ||
    read('no_proxy')
      .split(/[\s,]+/)
      .some(isExempt)
  )
    return undefined;
  const url = URL.parse(proxy.includes('://') ? proxy : `http://${proxy}`);
  if (url && /^https?:$/.test(url.protocol) && canonicalHost(url.hostname)) return url;
  throw new WordedError(phrase('your proxy is not an HTTP proxy'));
}

/**
 * Starts a request on a connection that is already chosen. The editor replaces `http.request` with one
 * that ignores `createConnection` and connects by its own settings, so the class is used directly.
 */
export function requestOver(socket: Socket, options: http.RequestOptions): http.ClientRequest {
  return new http.ClientRequest({ ...options, createConnection: () => socket });
}

export function withTls(socket: Socket, host: string): Socket {
  const name = withoutBrackets(host);
  return tls.connect({ socket, host: name, ...(!net.isIP(name) && { servername: name }) });
}

/** Starts a request to the user's proxy, with the password that its address holds. */
export async function requestToProxy(
  proxy: URL,
  options: http.RequestOptions,
): Promise<http.ClientRequest> {
  const login = decodeURIComponent(`${proxy.username}:${proxy.password}`);
  const isSecure = proxy.protocol === 'https:';
  const port = Number(proxy.port || (isSecure ? 443 : 80));
  const socket = await dialDirectly(await addressesOf(proxy.hostname), port);
  const request = requestOver(isSecure ? withTls(socket, proxy.hostname) : socket, options);
  if (proxy.username)
    request.setHeader('proxy-authorization', `Basic ${Buffer.from(login).toString('base64')}`);
  return request;
}

export async function dialThrough(proxy: URL, target: Target): Promise<Socket> {
  const path = formatTarget(target);
  const request = await requestToProxy(proxy, { method: 'CONNECT', path, headers: { host: path } });
  const [response, socket, head] = (await once(request.end(), 'connect')) as [
    http.IncomingMessage,
    Socket,
    Buffer,
  ];
  if (response.statusCode !== 200) {
    socket.destroy();
    throw new WordedError(
      phrase('your proxy answered {status}', { status: response.statusCode ?? 0 }),
    );
  }
  socket.unshift(head);
  return socket;
}
