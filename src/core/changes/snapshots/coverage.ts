// Decides which paths a snapshot copies, and which it only watches for changes.
import type { Stats } from 'node:fs';
import path from 'node:path';
import { isSecretFile } from '../../../base/secret-files.ts';
import { isRegenerable } from '../../../sandbox/journal/regenerable.ts';
import type { Gap } from '../../../sandbox/journal/version.ts';
import { isSecretEntry } from '../../../sandbox/protected-paths.ts';

export class Coverage {
  constructor(
    private readonly top: string,
    /** Rootbound's own storage, which lies inside the workspace when the home folder is open. */
    private readonly storage: string,
  ) {}

  /** The gap that follows from a path's name and type alone. */
  gapOf(file: string, stats: Stats): Gap | undefined {
    if (file === this.storage) return 'ignored';
    const entry = { name: path.basename(file), isDirectory: () => stats.isDirectory() };
    if (file === this.top && !stats.isDirectory() && isSecretFile(file)) return 'secret';
    return isSecretEntry(path.dirname(file), entry) ? 'secret' : undefined;
  }

  /**
   * This is asked only of a folder that is new to the snapshot. A folder that is covered stays so,
   * or a call could hide its changes by marking it as a cache.
   */
  skipsFolder(folder: string): boolean {
    return folder !== this.top && isRegenerable(folder);
  }
}
