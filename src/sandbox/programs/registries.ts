// The hosts that an installer may reach without asking: those of the registries that it is set to use.
import path from 'node:path';
import { httpFetch } from '../../base/http-fetch.ts';
import { addressesOf } from '../network/dial.ts';
import { canonicalHost, formatTarget, type Target } from '../network/hosts.ts';
import type { Command } from '../process/command.ts';
import { splitOptions } from '../process/split-options.ts';

const VARIABLES = /^(npm_config_(@.+:)?registry|UV_(DEFAULT_INDEX|(EXTRA_)?INDEX(_URL)?))$/i;
const OPTIONS = /^(--(@.+:)?registry|--(default-|extra-)?index(-url)?|-i)$/;
const REPLACES_INDEX = /^(UV_DEFAULT_INDEX|UV_INDEX_URL|--default-index|--index-url|-i)$/;
const ADDRESS = /https?:\/\/[^\s"'<>]+/g;
const LOOKUP_LIMIT_MS = 15_000;

/**
 * Resolves to host patterns. `ask` runs the installer with other arguments and no network, and resolves
 * to its output, since only the installer knows its default registry.
 */
export async function registryHosts(
  { command, args, env }: Command,
  ask: (args: string[]) => Promise<string>,
): Promise<string[]> {
  const words = splitOptions(args);
  const settings = [
    ...Object.entries(env).filter(([name]) => VARIABLES.test(name)),
    ...words.flatMap((word, at) => (OPTIONS.test(word) ? [[word, words[at + 1] ?? '']] : [])),
  ];
  const addressesIn = (pairs: string[][]): string[] =>
    pairs.flatMap(([, value = '']) => value.match(ADDRESS) ?? []);
  const registries = addressesIn(settings);

  const name = path.basename(command);
  if (name === 'npx' || name === 'npm') {
    const question = ['config', 'get', 'registry'];
    if (!settings.some(([key = '']) => /^(npm_config_|--)registry$/i.test(key))) {
      const answer = await ask(name === 'npm' ? question : ['--call', `npm ${question.join(' ')}`]);
      registries.push(...(answer.match(ADDRESS) ?? []));
    }
  } else {
    if (!settings.some(([key = '']) => REPLACES_INDEX.test(key))) {
      const help = await ask(name === 'uv' ? ['run', '--help'] : ['--help']);
      registries.push(...(/--default-index[^]{0,200}/.exec(help)?.[0].match(ADDRESS) ?? []));
    }
    registries.push(...(await Promise.all(registries.map(downloadAddressOf))).flat());
  }
  const targets = [...new Set(registries)].flatMap(targetOf);
  return (await Promise.all(targets.map(withAddresses))).flat().map(formatTarget);
}

/** A Python index keeps its files on another host, which the page of any package names. */
async function downloadAddressOf(index: string): Promise<string[]> {
  try {
    const signal = AbortSignal.timeout(LOOKUP_LIMIT_MS);
    const page = await httpFetch(`${index.replace(/\/$/, '')}/wheel/`, { signal });
    return /https?:\/\/[^\s"'<>]+\.whl/.exec(await page.text())?.slice(0, 1) ?? [];
  } catch {
    // The user is then asked about that host.
    return [];
  }
}

function targetOf(address: string): Target[] {
  const url = URL.parse(address);
  const host = url && canonicalHost(url.hostname);
  return host ? [{ host, port: Number(url.port || (url.protocol === 'https:' ? 443 : 80)) }] : [];
}

/** A company's registry is often at a private address, which the filter allows only by itself. */
async function withAddresses(target: Target): Promise<Target[]> {
  const hosts = (await addressesOf(target.host)).flatMap((address) => canonicalHost(address) ?? []);
  return [target, ...hosts.map((host) => ({ ...target, host }))];
}
