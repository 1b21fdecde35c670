// Keeps the store within its limits.
import fs from 'node:fs/promises';
import path from 'node:path';
import { isAlive } from '../../base/is-alive.ts';
import { parseJson } from '../../base/json.ts';
import { DAY_MS, MEGABYTE, type UndoLimits } from './limits.ts';
import type { OpenMark } from './snapshots/recorder.ts';

/** How long the snapshot of a call that a crash cut short waits for its chat to be opened again. */
const RECOVERY_MS = 7 * DAY_MS;

interface Stored {
  file: string;
  size: number;
  usedAt: number;
}

/**
 * Deletes the versions that are too old, and then the oldest until the rest fit. Those of the last day
 * never make room for newer ones. Resolves to their size.
 */
export async function pruneVersions(folder: string, limits: UndoLimits): Promise<number> {
  const all: Stored[] = [];
  for (const chat of await namesIn(folder))
    for (const stored of await filesIn(path.join(folder, chat))) all.push(stored);
  let [room, recentBytes] = [limits.maxStoreMegabytes * MEGABYTE, 0];
  for (const { file, size, usedAt } of all.sort((a, b) => b.usedAt - a.usedAt)) {
    const age = Date.now() - usedAt;
    room -= size;
    if (age > limits.keepDays * DAY_MS || (room < 0 && age > DAY_MS))
      await fs.rm(file, { force: true });
    else if (age <= DAY_MS) recentBytes += size;
  }
  return recentBytes;
}

/** Deletes the epochs that a crash has left, once they are too old to be undone. */
export async function pruneJournals(folder: string, { keepDays }: UndoLimits): Promise<void> {
  for (const workspace of await namesIn(folder))
    for (const { file, usedAt } of await filesIn(path.join(folder, workspace)))
      if (usedAt < Date.now() - keepDays * DAY_MS && !isAlive(parseInt(path.basename(file))))
        await fs.rm(file, { recursive: true, force: true });
}

/** Deletes the snapshots of processes that have ended, except those that a recovery still needs. */
export async function pruneSnapshots(folder: string): Promise<void> {
  const all = await filesIn(folder);
  const needed = new Set<string>();
  for (const { file, usedAt } of all.filter(({ file }) => file.endsWith('.open'))) {
    const marks = parseJson(await fs.readFile(file, 'utf8').catch(() => '')) ?? [];
    if (usedAt < Date.now() - RECOVERY_MS) await fs.rm(file, { force: true });
    else for (const { name } of marks as OpenMark[]) needed.add(name);
  }
  for (const { file } of all.filter(({ file }) => !file.endsWith('.open'))) {
    const [name = ''] = path.basename(file).split('.');
    if (!needed.has(name) && !isAlive(parseInt(name))) await fs.rm(file, { force: true });
  }
}

async function filesIn(folder: string): Promise<Stored[]> {
  const files: Stored[] = [];
  for (const name of await namesIn(folder)) {
    const file = path.join(folder, name);
    const stats = await fs.stat(file).catch(() => undefined);
    if (stats) files.push({ file, size: stats.size, usedAt: stats.mtimeMs });
  }
  return files;
}

function namesIn(folder: string): Promise<string[]> {
  return fs.readdir(folder).catch(() => []);
}
