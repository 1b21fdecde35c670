// The confined servers that run with no journal, as on macOS. What changes in their folders between
// calls may be their work, so it is kept and reported, with its author unknown.
import { Recording } from './recording.ts';
import type { Snapshot } from './snapshot.ts';

/** Never rejects. */
export type Report = (recording: Recording, servers: string[]) => Promise<void>;

interface Watcher {
  server: string;
  snapshots: Snapshot[];
  report: Report;
}

export class Watchers {
  recording = new Recording('', '', []);
  private readonly all = new Set<Watcher>();

  get isEmpty(): boolean {
    return this.all.size === 0;
  }

  /** Returns the function that removes the watcher again. */
  add(watcher: Watcher): () => void {
    this.all.add(watcher);
    return () => this.all.delete(watcher);
  }

  covers(snapshot: Snapshot): boolean {
    return [...this.all].some(({ snapshots }) => snapshots.includes(snapshot));
  }

  async report(): Promise<void> {
    const { recording } = this;
    const all = [...this.all];
    if (recording.isEmpty) return;
    this.recording = new Recording('', '', []);
    await all[0]?.report(
      recording,
      all.map(({ server }) => server),
    );
  }
}
