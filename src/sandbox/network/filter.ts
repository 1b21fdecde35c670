// The only way out of a sandbox whose network is limited to some hosts. The sandbox itself blocks
// everything else, so a program that avoids the filter reaches nothing.
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import net, { type AddressInfo, type Server, type Socket } from 'node:net';
import { findBubblewrap } from '../availability.ts';
import type { Overlay } from '../process/command.ts';
import type { Machine } from '../machine.ts';
import { HostApprovals, type Requester } from './approvals.ts';
import { canonicalHost, formatTarget, type HostRules, type Target } from './hosts.ts';
import { httpProxy, targetOfProxyRequest } from './http-proxy.ts';
import { Names } from './names.ts';
import { NetworkNamespace } from './namespace.ts';
import { portsOfPatterns, SYSTEM_PORTS } from './ports.ts';
import { Relay } from './relay.ts';
import { phrase } from '../../base/l10n/phrase.ts';
import { WordedError } from '../../base/errors/errors.ts';

const MAX_CONNECTIONS = 1000;
/** This many more are kept open for a moment, to learn which hosts they were for. */
const MAX_OVERFLOW = 100;
const MAX_PORTS = 200;
const SILENT_CLIENT_MS = 1000;

/** What a sandbox has to be built with, so that its only way out is the filter. */
export interface WayIn {
  proxyPort: number;
  /** On Linux, the words that enter the filter's namespace, and the files that replace those in /etc. */
  enter: string[];
  settings: Overlay[];
}

/** A connection to a port on which nothing listened in the sandbox's network. */
interface Miss {
  address: string;
  port: number;
}

export class NetworkFilter {
  private proxyPort = 0;
  /** Whether programs that ignore the proxy variables are served too. */
  catchesAll = false;
  private namespace: NetworkNamespace | undefined;
  readonly approvals: HostApprovals;
  private readonly relay: Relay;
  private readonly names = new Names();
  private readonly ports = new Map<number, Promise<void>>();
  private readonly clients = new Set<Socket>();
  private readonly listeners: { close(): unknown }[] = [];
  private closed = false;
  private overflow = 0;
  private takeMisses = (): Miss[] => [];

  /** `idle` decides the connections that are made outside any call. */
  constructor(
    rules: HostRules,
    idle: Requester,
    private readonly machine: Machine,
  ) {
    this.approvals = new HostApprovals(rules, idle);
    this.relay = new Relay(this.approvals, machine.env);
  }

  /** `ports` are those that the program is likely to connect to. Rejects with the cause. */
  async open(ports: readonly number[]): Promise<void> {
    const { machine } = this;
    const proxy = httpProxy(this.relay);
    const serveProxy = (server: Server): void => {
      this.proxyPort = (server.address() as AddressInfo).port;
      const accept = (client: Socket): void => void proxy.emit('connection', client);
      this.serve(server, accept, (_, head) => targetOfProxyRequest(head));
    };
    if (machine.platform !== 'linux') {
      const server = net.createServer().listen(0, '127.0.0.1');
      await once(server, 'listening');
      return serveProxy(server);
    }

    const namespace = new NetworkNamespace(findBubblewrap(machine) ?? 'bwrap');
    this.namespace = namespace;
    const [server, nameServer] = await Promise.all([
      namespace.listen(0, '127.0.0.1'),
      namespace.bindNameServer(),
      this.catchPorts([...SYSTEM_PORTS, ...ports]),
    ]);
    if (!server) {
      namespace.close();
      throw new WordedError(
        (await namespace.ended).trim().slice(0, 300) || phrase('its helper did not start'),
      );
    }
    serveProxy(server);
    // Ubuntu's AppArmor profile for bubblewrap withholds the capability that low ports need.
    if (!nameServer) return;
    this.catchesAll = true;
    this.names.routed = namespace.routed;
    this.listeners.push(nameServer.on('error', () => undefined));
    nameServer.on('message', (query, { port, address }) => {
      const answer = this.names.answer(query);
      if (answer && port > 0) nameServer.send(answer, port, address);
    });
  }

  /** `store` gets the files that make the sandbox look up every name with the filter. */
  wayIn(store: string): WayIn {
    const files = {
      'resolv.conf': 'nameserver 127.0.0.1\n',
      hosts: `127.0.0.1 localhost ${os.hostname()}\n::1 localhost\n`,
      'nsswitch.conf': 'passwd: files\ngroup: files\nhosts: files dns\n',
    };
    const settings = Object.entries(this.namespace ? files : {}).map(([name, text]) => {
      const source = path.join(store, name);
      // Another running command may have the file mounted, so it is not rewritten without need.
      if (!fs.existsSync(source) || fs.readFileSync(source, 'utf8') !== text)
        fs.writeFileSync(source, text);
      return { source, target: `/etc/${name}` };
    });
    return { proxyPort: this.proxyPort, enter: this.namespace?.enter() ?? [], settings };
  }

  /** The variables that send a program to the proxy. */
  get env(): Record<string, string> {
    const proxy = `http://127.0.0.1:${this.proxyPort}`;
    // On Linux the sandbox has a loopback of its own, on which a program can reach its own servers.
    const direct = this.namespace ? 'localhost,127.0.0.1,::1' : '';
    const lower = { http_proxy: proxy, https_proxy: proxy, no_proxy: direct };
    return {
      ...lower,
      ...Object.fromEntries(Object.entries(lower).map(([name, to]) => [name.toUpperCase(), to])),
      ...(!this.catchesAll && { NODE_USE_ENV_PROXY: '1' }),
    };
  }

  /** Attributes the connections that are made during `work` to one call. */
  async during<T>(
    requester: Requester,
    ports: readonly number[],
    work: () => Promise<T>,
  ): Promise<T> {
    this.reportMisses();
    const end = this.approvals.begin(requester);
    try {
      this.relay.review();
      await this.catchPorts(ports);
      return await work();
    } finally {
      this.reportMisses();
      end();
      this.relay.review();
    }
  }

  learnOfMissesFrom(take: () => Miss[]): void {
    this.takeMisses = take;
  }

  /** Call this when a grant may have been revoked. */
  review(): void {
    this.relay.review();
  }

  close(): void {
    this.closed = true;
    this.approvals.close();
    for (const listener of this.listeners.splice(0)) listener.close();
    for (const client of this.clients) client.destroy();
    this.namespace?.close();
  }

  private async catchPorts(ports: readonly number[]): Promise<void> {
    const { rules, granted } = this.approvals;
    const wanted = [...portsOfPatterns([...rules.lists.flat(), ...granted]), ...ports];
    for (const port of wanted)
      if (!this.ports.has(port) && this.ports.size < MAX_PORTS)
        this.ports.set(port, this.catchPort(port));
    await Promise.all(this.ports.values());
  }

  private async catchPort(port: number): Promise<void> {
    const server = await this.namespace?.listen(port);
    if (!server) return;
    const targetOf = ({ localAddress = '' }: Socket): Target | undefined =>
      this.targetAt({ address: localAddress, port });
    const accept = (client: Socket): void => {
      const target = targetOf(client);
      if (!target) return resetOnceHeard(client);
      this.relay.dial(target).then(
        (remote) => this.relay.join(client, remote, target),
        () => resetOnceHeard(client),
      );
    };
    this.serve(server, accept, targetOf);
  }

  private targetAt({ address, port }: Miss): Target | undefined {
    const canonical = canonicalHost(address);
    const host = canonical && (this.names.nameAt(canonical) ?? canonical);
    return host ? { host: host === '0.0.0.0' ? 'localhost' : host, port } : undefined;
  }

  private reportMisses(): void {
    const why = phrase('nothing in the sandbox listens on that port');
    for (const target of this.takeMisses().flatMap((miss) => this.targetAt(miss) ?? [])) {
      const host = formatTarget(target);
      const isDenied = this.approvals.judge(target) === 'denied';
      this.approvals.report({ host, outcome: 'refused', why, ...(!isDenied && { needs: host }) });
    }
  }

  private turnAway(client: Socket, targetOf: (head: string) => Target | undefined): void {
    if (this.overflow >= MAX_OVERFLOW) return void client.destroy();
    this.overflow++;
    client.on('error', () => undefined).on('close', () => this.overflow--);
    resetOnceHeard(client, (head) => {
      const target = targetOf(head);
      const why = phrase('over {limit} connections were open', { limit: MAX_CONNECTIONS });
      if (target) this.approvals.report({ host: formatTarget(target), outcome: 'refused', why });
    });
  }

  private serve(
    server: Server,
    handle: (client: Socket) => void,
    targetOf: (client: Socket, head: string) => Target | undefined,
  ): void {
    if (this.closed) return void server.close();
    this.listeners.push(server.on('error', () => undefined));
    server.on('connection', (client) => {
      if (this.clients.size >= MAX_CONNECTIONS)
        return this.turnAway(client, (head) => targetOf(client, head));
      this.clients.add(client);
      client.allowHalfOpen = true;
      client.setNoDelay().on('error', () => undefined);
      client.on('close', () => this.clients.delete(client));
      handle(client);
    });
  }
}

/**
 * Resets a connection after its first bytes. Node's first `fetch` waits for ever if its connection
 * ends before it has sent the request. A client that expects the server to speak first is reset later.
 */
function resetOnceHeard(client: Socket, onHeard?: (head: string) => void): void {
  const timer = setTimeout(reset, SILENT_CLIENT_MS);
  client.once('data', reset).once('close', () => clearTimeout(timer));

  function reset(head?: Buffer): void {
    if (client.destroyed) return;
    onHeard?.(head?.toString('latin1') ?? '');
    client.resetAndDestroy();
  }
}
