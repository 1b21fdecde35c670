// Caches a server's era and listing, so that it need not start until it is used, and then needs no probe.
import fs from 'node:fs';
import path from 'node:path';
import type { ServerConfig } from './config/server-config.ts';
import { digestOf } from '../base/digest.ts';
import { parseJson } from '../base/json.ts';
import type { Era, Listing } from './host.ts';

export interface CachedListing {
  era: Era;
  listing: Listing;
}

function fileOf(storage: string, { identity }: ServerConfig): string {
  return path.join(storage, identity, 'known.v1.json');
}

function launchDigest({ launch, protocol }: ServerConfig): string {
  return digestOf(protocol ? [launch, protocol] : launch);
}

function listsIn({ tools, prompts, resources, templates }: Listing): unknown[][] {
  return [tools, prompts, resources, templates];
}

/** Returns undefined if the cache cannot be read, or was written for another launch. */
export function loadListing(storage: string, config: ServerConfig): CachedListing | undefined {
  try {
    const cached = parseJson(fs.readFileSync(fileOf(storage, config), 'utf8')) as CachedListing & {
      launch: string;
    };
    const isWhole = listsIn(cached.listing).every((list) => Array.isArray(list));
    return isWhole && cached.launch === launchDigest(config) ? cached : undefined;
  } catch {
    return undefined;
  }
}

export function saveListing(
  storage: string,
  config: ServerConfig,
  cached: CachedListing | undefined,
): void {
  const file = fileOf(storage, config);
  try {
    if (!cached) return fs.rmSync(file, { force: true });
    fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
    fs.writeFileSync(file, JSON.stringify({ ...cached, launch: launchDigest(config) }));
  } catch {
    // A failed write only makes the next start slower.
  }
}
