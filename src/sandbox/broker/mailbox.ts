// The extension host's end of the folder in which a broker leaves what it has held back and seen.
import fs from 'node:fs';
import path from 'node:path';
import { digestOf } from '../../base/digest.ts';
import { statOf } from '../../base/real-paths.ts';
import { MAX_HELD_BYTES, type HeldRecord } from './job.ts';

/** A file is written in several steps, so changes are reported after this much quiet. */
const QUIET_MS = 500;

/** A change to a runnable file that has not reached the disk. `bytes` is absent if there are too many. */
export type HeldChange = { file: string } & (
  | { type: 'file'; bytes: Buffer | undefined; mode: number }
  | { type: 'link'; target: string }
  | { type: 'deleted' }
);

export class Mailbox {
  readonly held: string;
  readonly connections: string;
  private readonly folder: string;
  /** The state in which each change was last collected, by the name of its record. */
  private readonly collected = new Map<string, string>();
  private stopWatching: (() => void) | undefined;

  constructor(store: string) {
    this.folder = fs.mkdtempSync(path.join(store, 'broker-'));
    this.held = path.join(this.folder, 'held');
    this.connections = path.join(this.folder, 'connections');
    fs.mkdirSync(this.held);
    fs.writeFileSync(this.connections, '');
  }

  /** Returns the changes that are new since the last time. */
  collectHeld(): HeldChange[] {
    const names = statOf(this.held) ? fs.readdirSync(this.held) : [];
    return names
      .filter((name) => name.endsWith('.json'))
      .flatMap((name) => this.changeIn(name) ?? [])
      .sort((a, b) => (a.file < b.file ? -1 : 1));
  }

  /** Ends the change to a file, so that the sandbox sees the real one again. */
  dropHeld(file: string): void {
    const copy = path.join(this.held, digestOf(file));
    for (const each of [`${copy}.json`, copy]) fs.rmSync(each, { force: true });
  }

  onHeld(listener: () => void): void {
    let timer: NodeJS.Timeout | undefined;
    const changed = (): void => {
      clearTimeout(timer);
      timer = setTimeout(listener, QUIET_MS).unref();
    };
    const watcher = fs.watch(this.held, { persistent: false }, changed).on('error', changed);
    this.stopWatching = () => (clearTimeout(timer), watcher.close());
  }

  /** Returns the connections since the last time whose port was never open in the sandbox's network. */
  takeUnanswered(): { address: string; port: number }[] {
    if (!statOf(this.connections)?.size) return [];
    const lines = new Set(fs.readFileSync(this.connections, 'utf8').split('\n'));
    fs.truncateSync(this.connections);
    return [...lines].flatMap((line) => {
      const [state, port = '', address = ''] = line.split(' ');
      return state === 'closed' && !lines.has(`open ${port}`) ? { address, port: +port } : [];
    });
  }

  close(): void {
    this.stopWatching?.();
    fs.rmSync(this.folder, { recursive: true, force: true, maxRetries: 3 });
  }

  private changeIn(name: string): HeldChange | undefined {
    const [record, copy] = [
      path.join(this.held, name),
      path.join(this.held, path.parse(name).name),
    ];
    try {
      const stats = statOf(copy);
      const state = [statOf(record)?.ctimeMs, stats?.ctimeMs, stats?.size].join();
      if (this.collected.get(name) === state) return undefined;
      const change = JSON.parse(fs.readFileSync(record, 'utf8')) as HeldRecord;
      if (change.type !== 'file') return (this.collected.set(name, state), change);
      if (!stats) return undefined;
      const isReadable = stats.size <= MAX_HELD_BYTES && stats.mode & 0o400;
      const bytes = isReadable ? fs.readFileSync(copy) : undefined;
      this.collected.set(name, state);
      return { ...change, bytes, mode: stats.mode & 0o777 };
    } catch {
      // The sandbox has just replaced or removed the change, and the next look sees the outcome.
      return undefined;
    }
  }
}
