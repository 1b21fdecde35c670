// Decides whether the rules let a sandbox connect to a host.
import { BlockList, isIP } from 'node:net';
import { matchesHost, parsePattern, type HostRules, type Target } from './hosts.ts';

const INWARD = new BlockList();
for (const range of [
  ...['0.0.0.0/8', '10.0.0.0/8', '100.64.0.0/10', '127.0.0.0/8', '169.254.0.0/16'],
  ...['172.16.0.0/12', '192.168.0.0/16', '224.0.0.0/3', '::/127', 'fc00::/6'],
]) {
  const [address = '', bits] = range.split('/');
  INWARD.addSubnet(address, Number(bits), address.includes(':') ? 'ipv6' : 'ipv4');
}

export function withoutBrackets(host: string): string {
  return host.replace(/^\[|\]$/g, '');
}

/** Whether this is the user's own machine, or an address in a private network. */
export function isInward(host: string): boolean {
  const address = withoutBrackets(host);
  const family = isIP(address);
  return family === 0 ? host === 'localhost' : INWARD.check(address, `ipv${family as 4 | 6}`);
}

/** A denial outranks a grant, and a grant outranks the lists. No wildcard allows an inward address. */
export function judgeHost(
  { lists, denied, ask }: HostRules,
  granted: readonly string[],
  target: Target,
): 'allow' | 'ask' | 'unlisted' | 'denied' {
  const allows = (pattern: string): boolean =>
    matchesHost(pattern, target) &&
    !(isInward(target.host) && parsePattern(pattern)?.host.startsWith('*'));
  if (denied.some((pattern) => matchesHost(pattern, target))) return 'denied';
  if (granted.some(allows)) return 'allow';
  if (!lists.every((list) => list.some(allows))) return 'unlisted';
  return ask ? 'ask' : 'allow';
}
