// Searches folders for the paths that a sandbox protects. Every server and command shares what has
// been listed, so a later search only checks that each folder is unchanged.
import fs from 'node:fs';
import path from 'node:path';
import pLimit from 'p-limit';
import { untilAborted } from '../base/abort.ts';
import { statOf } from '../base/real-paths.ts';
import { TimeSlices } from '../base/time-slices.ts';
import { inodesOf, isRunnableName, isSecretEntry, UNSEARCHED } from './protected-paths.ts';
import { phrase } from '../base/l10n/phrase.ts';
import { WordedError } from '../base/errors/errors.ts';

const MAX_FOLDERS = 500_000;
/** A folder that changed this recently could change again and keep its time, even on FAT. */
const SETTLE_MS = 2000;
const MAX_CACHED_ROOTS = 20;

export interface ProtectedPaths {
  hidden: string[];
  runnable: string[];
  /**
   * Folders that could not be read. They are hidden too, because a server could lock a folder
   * during the search and unlock it afterwards.
   */
  locked: string[];
}

interface Listing {
  ino: number;
  /** This is NaN for a folder that had only just changed, so that it is listed again. */
  ctimeMs: number;
  hidden?: string[];
  runnable?: string[];
  folders?: Map<string, Listing | undefined>;
}

const listings = new Map<string, Listing | undefined>();
const oneAtATime = pLimit(1);
/** The searches that have not begun, by their roots. Whoever asks meanwhile shares the result. */
const queued = new Map<string, Promise<ProtectedPaths>>();

/** `before` holds the inodes of the paths that were hidden at the last start. */
export async function findProtectedPaths(
  roots: readonly string[],
  before: readonly number[],
  signal: AbortSignal,
): Promise<ProtectedPaths> {
  const searchAll = async (everywhere: boolean): Promise<ProtectedPaths> => {
    const all = await untilAborted(
      Promise.all(roots.map((root) => searchRoot(root, everywhere))),
      signal,
    );
    const joined = (kind: keyof ProtectedPaths): string[] => all.flatMap((found) => found[kind]);
    return { hidden: joined('hidden'), runnable: joined('runnable'), locked: joined('locked') };
  };
  const found = await searchAll(false);
  const lost = new Set<unknown>(before);
  for (const inode of inodesOf([...found.hidden, ...found.locked])) lost.delete(inode);
  if (lost.size === 0) return found;
  // The server may have moved a secret's folder to where the usual search does not go.
  const { hidden, locked } = await searchAll(true);
  return {
    ...found,
    locked,
    hidden: [...found.hidden, ...hidden.filter((file) => lost.has(statOf(file)?.ino))],
  };
}

/** Links are reported like files, and never followed. `everywhere` includes `UNSEARCHED` folders. */
function searchRoot(root: string, everywhere: boolean): Promise<ProtectedPaths> {
  const key = JSON.stringify([root, everywhere]);
  const result =
    queued.get(key) ?? oneAtATime(() => (queued.delete(key), search(root, everywhere)));
  queued.set(key, result);
  return result;
}

async function search(root: string, everywhere: boolean): Promise<ProtectedPaths> {
  const found: ProtectedPaths = { hidden: [], runnable: [], locked: [] };
  const slices = new TimeSlices();
  const top = new Map([[root, listings.get(root)]]);
  const pending = [{ prefix: '', folders: top }];
  let count = 0;
  for (let next = pending.pop(); next; next = pending.pop()) {
    for (const [name, known] of next.folders) {
      if (!everywhere && next.folders !== top && UNSEARCHED.includes(name)) continue;
      if (++count > MAX_FOLDERS && !everywhere)
        throw new WordedError(
          phrase('its roots have over {limit} folders to search for secrets. Narrow them.', {
            limit: MAX_FOLDERS,
          }),
        );
      if (slices.over) await slices.pause();
      const folder = next.prefix + name;
      const listing = listingOf(folder, known);
      next.folders.set(name, listing);
      if (!listing) found.locked.push(folder);
      for (const kind of ['hidden', 'runnable'] as const)
        for (const file of listing?.[kind] ?? []) found[kind].push(path.join(folder, file));
      if (listing?.folders) pending.push({ prefix: folder + path.sep, folders: listing.folders });
    }
  }
  if (listings.size >= MAX_CACHED_ROOTS && !listings.has(root)) listings.clear();
  listings.set(root, top.get(root));
  return found;
}

function listingOf(folder: string, known: Listing | undefined): Listing | undefined {
  const stats = statOf(folder);
  if (!stats) return undefined;
  const { ino, ctimeMs } = stats;
  if (known?.ino === ino && known.ctimeMs === ctimeMs) return known;
  const listing: Listing = { ino, ctimeMs: ctimeMs > Date.now() - SETTLE_MS ? NaN : ctimeMs };
  try {
    // Reading `folder/.` also fails for a folder that can be listed but not entered.
    for (const entry of fs.readdirSync(`${folder}/.`, { withFileTypes: true })) {
      const { name } = entry;
      // A socket is hidden, because it gives access to the process that listens on it.
      if (isSecretEntry(folder, entry) || entry.isSocket()) (listing.hidden ??= []).push(name);
      else {
        if (isRunnableName(name)) (listing.runnable ??= []).push(name);
        if (entry.isDirectory())
          (listing.folders ??= new Map()).set(name, known?.folders?.get(name));
      }
    }
    return listing;
  } catch {
    return undefined;
  }
}
