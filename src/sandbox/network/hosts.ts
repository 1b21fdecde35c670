// Host patterns, such as `*.example.com:443`, and the rules that are made of them.
import { isIP } from 'node:net';
import { joinWithOr, phrase, type Words } from '../../base/l10n/phrase.ts';

/** `host` is in the form that `canonicalHost` gives. */
export interface Target {
  host: string;
  port: number;
}

/** What a sandbox with a filtered network may connect to. */
export interface HostRules {
  /** A host has to be on each of these lists. With none, every host is allowed. */
  lists: string[][];
  /** Not even a grant allows these. */
  denied: string[];
  /** Whether a host that passes the lists also needs the user's approval. */
  ask: boolean;
}

const LOOPBACK = ['127.0.0.1', '[::1]'];

/**
 * Gives each host one spelling, so that `0x7f.1` or a capital letter cannot get past a rule. Returns
 * undefined for text that is no host.
 */
export function canonicalHost(text: string): string | undefined {
  const written = isIP(text) === 6 ? `[${text}]` : text;
  if (written.length > 254 || /[\s/\\@?#%]|:[^\]]*$/.test(written)) return undefined;
  const host = URL.parse(`http://${written}`)?.hostname.replace(/\.$/, '');
  if (!host || !/^([\w-]+(\.[\w-]+)*|\[.+\])$/.test(host)) return undefined;
  // An IPv4 address that is written as IPv6 leads to the same host.
  const [, high, low = ''] = /^\[::ffff:(\w+):(\w+)\]$/.exec(host) ?? [];
  if (high) return canonicalHost(`0x${high}${low.padStart(4, '0')}`);
  return LOOPBACK.includes(host) ? 'localhost' : host;
}

export function formatTarget({ host, port }: Target): string {
  return `${host}:${port}`;
}

/** A pattern without a port matches every port. People also write an origin, so a scheme is dropped. */
export function parsePattern(text: string): { host: string; port?: number } | undefined {
  const bare = text.trim().replace(/^[a-z]+:\/\/|\/$/gi, '');
  const [, written = bare, digits] = isIP(bare) ? [] : (/^(.*):(?:(\d+)|\*)$/.exec(bare) ?? []);
  const port = digits === undefined ? undefined : Number(digits);
  if (port !== undefined && (port < 1 || port > 65_535)) return undefined;
  if (written === '*') return { host: '*', port };
  const wildcard = written.startsWith('*.') ? '*.' : '';
  const host = canonicalHost(written.slice(wildcard.length));
  return host === undefined ? undefined : { host: wildcard + host, port };
}

/** `*.example.com` matches `a.b.example.com`, but not `example.com` itself. */
export function matchesHost(
  pattern: string,
  { host, port }: { host: string; port?: number },
): boolean {
  const wanted = parsePattern(pattern);
  if (!wanted || (wanted.port !== undefined && wanted.port !== port)) return false;
  return wanted.host.startsWith('*') ? host.endsWith(wanted.host.slice(1)) : host === wanted.host;
}

export function describeNetwork(network: boolean | HostRules): Words {
  if (typeof network === 'boolean') return network ? phrase('network on') : phrase('network off');
  const { lists, denied, ask } = network;
  const [narrowest = '', ...wider] = lists.map(([head = '', ...rest]) =>
    rest.reduce<Words>((first, second) => phrase('{first} and {second}', { first, second }), head),
  );
  const only = wider.reduce(
    (first, second) => phrase('{first}, within {second}', { first, second }),
    narrowest,
  );
  const open = ask ? phrase('network to the hosts that you allow') : phrase('network on');
  const listed = ask
    ? phrase('network only to {only} if you allow it', { only })
    : phrase('network only to {only} unless you grant more', { only });
  const clause = only ? listed : open;
  return denied.length > 0
    ? phrase('{clause} (never to {hosts})', { clause, hosts: joinWithOr(denied) })
    : clause;
}
