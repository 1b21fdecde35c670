// Finds the paths of a large snapshot that a scan has to look at. Nearly all of a scan's time goes
// into lstat, so this spreads those calls over threads, as git does.
import { on } from 'node:events';
import os from 'node:os';
import path from 'node:path';
import { Worker } from 'node:worker_threads';
import type { Entry } from './snapshot-file.ts';
import type { Snapshot } from './snapshot.ts';

/** A snapshot with fewer paths is scanned before a thread would have started. */
export const MIN_PATHS_FOR_THREADS = 5000;
const MAX_THREADS = 4;
const BATCH = 1000;

/**
 * Gets a list for each folder, of its path and then its names, and answers with four numbers for
 * each name. They stay zero for a path that has gone.
 */
const THREAD = `
const { lstatSync } = require('node:fs');
const { parentPort } = require('node:worker_threads');
parentPort.on('message', ({ lists, count }) => {
  const stamps = new Float64Array(4 * count);
  let at = 0;
  for (const list of lists) {
    const [prefix, ...names] = list.split('\\0');
    for (const name of names) {
      try {
        const stats = lstatSync(prefix + name);
        stamps[at] = stats.ino;
        stamps[at + 1] = stats.size;
        stamps[at + 2] = stats.ctimeMs;
        stamps[at + 3] = stats.mtimeMs;
      } catch {}
      at += 4;
    }
  }
  parentPort.postMessage(stamps, [stamps.buffer]);
});`;

type Children = Map<string, Entry>;

/** For the children of each folder, the names of all but the copied files that are unchanged. */
export type Unsettled = Map<Children, string[]>;

interface Folder {
  prefix: string;
  children: Children;
}

export class StampThreads {
  private workers: Worker[] | undefined;

  /** Calls to this must not overlap. */
  async unsettledIn({ top, root }: Snapshot): Promise<Unsettled> {
    this.workers ??= Array.from(
      { length: Math.min(MAX_THREADS, os.availableParallelism()) },
      () => new Worker(THREAD, { eval: true, execArgv: [] }),
    );
    const unsettled: Unsettled = new Map();
    const batches = batchesOf(top, root.get(path.basename(top))?.children);
    try {
      await Promise.all(this.workers.map((worker) => work(worker, batches, unsettled)));
      return unsettled;
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  async close(): Promise<void> {
    const { workers = [] } = this;
    this.workers = undefined;
    await Promise.all(workers.map((worker) => worker.terminate()));
  }
}

async function work(worker: Worker, batches: Iterator<Folder[]>, into: Unsettled): Promise<void> {
  const sent: Folder[][] = [];
  const send = (): void => {
    const next = batches.next();
    if (next.done) return;
    worker.postMessage({
      lists: next.value.map(({ prefix, children }) => [prefix, ...children.keys()].join('\0')),
      count: next.value.reduce((sum, { children }) => sum + children.size, 0),
    });
    sent.push(next.value);
  };
  // A thread has a second batch waiting, so that it does not idle while its answer is read.
  send();
  send();
  if (sent.length === 0) return;
  for await (const [stamps] of on(worker, 'message') as AsyncIterable<[Float64Array]>) {
    send();
    compare(sent.shift() ?? [], stamps, into);
    if (sent.length === 0) return;
  }
}

function compare(batch: Folder[], stamps: Float64Array, into: Unsettled): void {
  let at = 0;
  for (const { children } of batch) {
    const names: string[] = [];
    children.forEach((entry, name) => {
      const settled =
        entry.offset !== undefined &&
        !entry.racy &&
        entry.ino === stamps[at] &&
        entry.size === stamps[at + 1] &&
        entry.ctimeMs === stamps[at + 2] &&
        entry.mtimeMs === stamps[at + 3];
      if (!settled) names.push(name);
      at += 4;
    });
    into.set(children, names);
  }
}

function* batchesOf(top: string, children: Children = new Map()): Generator<Folder[]> {
  const folders = [{ prefix: top + path.sep, children }];
  let [from, count] = [0, 0];
  for (const [index, { prefix, children: inside }] of folders.entries()) {
    inside.forEach((entry, name) => {
      if (entry.children)
        folders.push({ prefix: prefix + name + path.sep, children: entry.children });
    });
    count += inside.size;
    if (count < BATCH && index + 1 < folders.length) continue;
    yield folders.slice(from, index + 1);
    [from, count] = [index + 1, 0];
  }
}
