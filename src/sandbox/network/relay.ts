// Carries a sandbox's connections to the hosts that it is allowed.
import { Socket } from 'node:net';
import type { Duplex, Writable } from 'node:stream';
import { WordedError, causeIn } from '../../base/errors/errors.ts';
import type { HostApprovals } from './approvals.ts';
import { addressesOf, dialDirectly, dialThrough, isOwnAddress, upstreamProxyFor } from './dial.ts';
import { canonicalHost, formatTarget, type Target } from './hosts.ts';
import { isInward } from './judge-host.ts';
import { phrase } from '../../base/l10n/phrase.ts';

export class Refused extends WordedError {}

export type Route = { proxy: URL } | { addresses: string[] };

export class Relay {
  private readonly open = new Map<Writable, Target>();

  constructor(
    private readonly approvals: HostApprovals,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  /** Decides a connection, and has `connect` make it. Rejects with `Refused` if it is not allowed. */
  async reach<T>(
    target: Target,
    plainHttp: boolean,
    connect: (route: Route) => Promise<T>,
  ): Promise<T> {
    const { approvals } = this;
    const host = formatTarget(target);
    if (!(await approvals.admit(target)))
      throw new Refused(phrase('{host} is not allowed', { host }));
    approvals.report({ host, outcome: 'unreachable', why: phrase('no answer yet') });
    const addresses = await this.allowedAddressesOf(target);
    try {
      const proxy = upstreamProxyFor(target, plainHttp, this.env);
      const connection = await connect(proxy ? { proxy } : { addresses });
      approvals.report({ host, outcome: 'contacted' });
      return connection;
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      approvals.report({ host, outcome: 'unreachable', why: code ?? causeIn(error) });
      throw error;
    }
  }

  dial(target: Target): Promise<Socket> {
    return this.reach(target, target.port === 80, (route) =>
      'proxy' in route
        ? dialThrough(route.proxy, target)
        : dialDirectly(route.addresses, target.port),
    );
  }

  join(client: Duplex, remote: Duplex, target: Target): void {
    if (client.destroyed) return void remote.destroy();
    this.track(client, target);
    // A plain close would make half a download look complete.
    remote.on('error', () =>
      client instanceof Socket && client.writable ? client.resetAndDestroy() : client.destroy(),
    );
    // After a clean end, the client's last bytes may still be on their way to a slow host.
    client.on('close', () =>
      client.readableEnded && remote.readableEnded ? remote.end() : remote.destroy(),
    );
    // A connection that is kept alive serves later calls too, and each has to show it.
    const contact = { host: formatTarget(target), outcome: 'contacted' } as const;
    client.on('data', () => this.approvals.report(contact));
    client.pipe(remote).pipe(client);
  }

  /** Has `review` end the stream once its target is no longer allowed. */
  track(stream: Writable, target: Target): void {
    this.open.set(stream, target);
    stream.on('close', () => this.open.delete(stream));
  }

  /** Ends the connections that are no longer allowed, such as one that was allowed for one call. */
  review(): void {
    for (const [client, target] of this.open)
      if (this.approvals.judge(target) !== 'allow') client.destroy();
  }

  /** Whoever owns a name decides where it leads, so an inward address has to be allowed itself. */
  private async allowedAddressesOf(target: Target): Promise<string[]> {
    const all = await addressesOf(target.host);
    const targetAt = (address: string): Target => ({
      host: canonicalHost(address) ?? 'localhost',
      port: target.port,
    });
    const barred = all.map(targetAt).find((other) => {
      const verdict = this.approvals.judge(other);
      if (other.host === target.host) return false;
      return (
        verdict === 'denied' ||
        ((isInward(other.host) || isOwnAddress(other.host)) && verdict !== 'allow')
      );
    });
    if (!barred) return all;
    const [host, address] = [formatTarget(target), formatTarget(barred)];
    const denied = this.approvals.judge(barred) === 'denied';
    const why = denied
      ? phrase('it leads to the denied address {host}', { host: barred.host })
      : phrase('it leads to the private address {host}', { host: barred.host });
    this.approvals.report({ host, outcome: 'refused', why, ...(!denied && { needs: address }) });
    throw new Refused(phrase('{host} is not allowed, because {why}', { host, why }));
  }
}
