// Sends Node's HTTP requests through the user's proxy, as the editor does for an extension. Node's own
// support for the proxy variables is missing from version 20.
import http from 'node:http';
import https from 'node:https';
import type { Socket } from 'node:net';
import { Agent, type AgentConnectOpts } from 'agent-base';
import { HttpProxyAgent } from 'http-proxy-agent';
import { causeIn, withWords } from '../../base/errors/errors.ts';
import { phrase } from '../../base/l10n/phrase.ts';
import { dialThrough, upstreamProxyFor, withTls } from '../../sandbox/network/dial.ts';
import { canonicalHost } from '../../sandbox/network/hosts.ts';

/** These are the options of Node's global agents. */
const POOLED = { keepAlive: true, timeout: 5000 };

export function useProxyVariables(): void {
  http.globalAgent = new RoutingAgent('http:', new http.Agent(POOLED));
  // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- Node takes any agent whose protocol is https.
  https.globalAgent = new RoutingAgent('https:', new https.Agent(POOLED));
}

/**
 * Chooses a proxy and opens a tunnel as the network filter does, so that the variables mean the same
 * to both. https-proxy-agent would check the certificate of an IP address against "localhost".
 */
class RoutingAgent extends Agent {
  constructor(
    protocol: 'http:' | 'https:',
    private readonly direct: http.Agent,
  ) {
    super(POOLED);
    this.protocol = protocol;
  }

  async connect(
    request: http.ClientRequest,
    { host = '', port }: AgentConnectOpts,
  ): Promise<http.Agent | Socket> {
    const isPlain = this.protocol === 'http:';
    const target = { host: canonicalHost(host) ?? host, port };
    const proxy = upstreamProxyFor(target, isPlain, process.env);
    if (!proxy) return this.direct;
    request.prependOnceListener('error', (error) => {
      const first = error instanceof AggregateError ? (error.errors[0] as Error) : error;
      withWords(
        first,
        phrase('{cause} (proxy: {host})', { cause: causeIn(first), host: proxy.host }),
      );
    });
    // Most proxies open no tunnel for plain HTTP, and want the request itself.
    return isPlain ? new HttpProxyAgent(proxy) : withTls(await dialThrough(proxy, target), host);
  }
}
