// The folders in which brokers keep their journals. A name has the id of the extension host, so that
// another window can tell when it is left over, and says whose changes it holds.
import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync } from 'node:fs';
import fs from 'node:fs/promises';
import path from 'node:path';
import { digestOf } from '../../base/digest.ts';
import { statOf } from '../../base/real-paths.ts';
import { mainFileOf } from '../../sandbox/journal/databases.ts';
import { changeIn, CHANGES, PENDING } from '../../sandbox/journal/epoch.ts';
import type { FileChange } from '../../sandbox/journal/version.ts';
import { isAlive } from '../../base/is-alive.ts';
import { holdersOf } from './holders.ts';
import { isEffective } from './manifest.ts';
import { readJsonLines, type VersionStore } from './version-store.ts';
import { phrase } from '../../base/l10n/phrase.ts';
import { WordedError } from '../../base/errors/errors.ts';
import { sealIfPending, type EndedEpoch } from '../../sandbox/journal/client.ts';

const SERVER = 'server-';
/** The name of an epoch's folder has this much of a server's name. */
const NAME_LENGTH = 30;

export function ownerOfCall(chat: string, call: string): string {
  return `call-${digestOf([chat, call]).slice(0, 32)}`;
}

export function ownerOfServer(server: string): string {
  return SERVER + Buffer.from(server.slice(0, NAME_LENGTH)).toString('base64url');
}

export function serverOf(owner: string): string | undefined {
  return owner.startsWith(SERVER)
    ? Buffer.from(owner.slice(SERVER.length), 'base64url').toString()
    : undefined;
}

export function newEpochFolder(journals: string, owner: string): string {
  return path.join(journals, `${process.pid}.${owner}.${randomUUID()}`);
}

export type Epoch = Pick<EndedEpoch, 'folder' | 'isDoubtful'>;

/** Moves a sealed epoch's copies into a chat's store, and resolves to its changes after the `earlier` ones. */
export async function takeEpoch(
  { folder, isDoubtful }: Epoch,
  store: VersionStore,
  earlier: FileChange[] = [],
): Promise<FileChange[]> {
  if (statOf(path.join(folder, PENDING)) ?? !statOf(path.join(folder, CHANGES)))
    throw new WordedError(
      phrase('the disk is full. Make room, and they are listed at the next call'),
    );
  const first = earlier.reduce((last, { phase = 0 }) => Math.max(last, phase + 1), 0);
  const by = isDoubtful ? 'unknown' : undefined;
  // A database's row has all of its files, changed or not.
  const changed = new Set<string>();
  const changes = await readJsonLines(path.join(folder, CHANGES), (line) => {
    const change = changeIn(line);
    if (!change) return undefined;
    if (isEffective(change)) changed.add(mainFileOf(change.file) ?? change.file);
    return Object.assign(change, { by: change.by ?? by, phase: first + (change.phase ?? 0) });
  });
  const kept = changes.filter(({ file }) => changed.has(mainFileOf(file) ?? file));
  await markShared(kept.filter((change) => change.stillOpen && isEffective(change)));
  if (kept.length > 0) await store.adopt(kept, folder);
  return earlier.concat(kept);
}

/** A broker learns of another writer only when that closes the file. */
async function markShared(open: readonly FileChange[]): Promise<void> {
  if (open.length === 0) return;
  const files = new Map(open.map((change) => [change.file, change]));
  for (const { file, writes, isConfined } of await holdersOf((each) => files.has(each))) {
    const change = files.get(file);
    if (change && writes && !isConfined) change.by ??= 'both';
  }
}

/** Takes over and seals the epochs of windows that have gone. The rename keeps two windows from taking the same. */
export async function claimLeftovers(
  journals: string,
  brokerScript: string,
  isWanted: (owner: string) => boolean,
): Promise<(Epoch & { owner: string })[]> {
  const claimed = [];
  // Every call that writes waits for this short list, and a trip to another thread costs more.
  for (const name of existsSync(journals) ? readdirSync(journals) : []) {
    const [pid = '', owner = ''] = name.split('.');
    if (isAlive(Number(pid)) || !isWanted(owner)) continue;
    const folder = newEpochFolder(journals, owner);
    const isOurs = await fs.rename(path.join(journals, name), folder).then(
      () => true,
      () => false,
    );
    if (isOurs)
      claimed.push({ folder, owner, isDoubtful: await sealIfPending(folder, brokerScript) });
  }
  return claimed;
}

/** Leaves an epoch that cannot be recorded now, as on a full disk, to be claimed later. */
export async function putOffEpoch(folder: string, server: string): Promise<void> {
  const name = `none.${ownerOfServer(server)}.${randomUUID()}`;
  await fs.rename(folder, path.join(path.dirname(folder), name)).catch(() => undefined);
}

export async function removeEpoch(folder: string): Promise<void> {
  await fs.rm(folder, { recursive: true, force: true }).catch(() => undefined);
}
