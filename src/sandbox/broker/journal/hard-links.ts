// Finds a file's other names, which a write through one of them changes too.
import fs, { type Stats } from 'node:fs';
import { decodePath, encodePath, lstat } from '../../journal/file-names.ts';
import type { Coverage } from './coverage.ts';

/** Only a search of the folders finds them, so that is made once in an epoch, and only when needed. */
export class HardLinks {
  private names: Map<number, Set<string>> | undefined;

  constructor(private readonly coverage: Coverage) {}

  otherNamesOf(file: string, { ino, nlink }: Stats): string[] {
    if (nlink === 1) return [];
    if (!this.names) {
      this.names = new Map();
      for (const top of this.coverage.tops) this.search(top);
    }
    const known = [...(this.names.get(ino) ?? [])];
    return known.filter((name) => name !== file && lstat(name)?.ino === ino);
  }

  /** Call this for a name that a link or a rename has made. */
  add(file: string, { ino }: Stats): void {
    this.names?.set(ino, (this.names.get(ino) ?? new Set<string>()).add(file));
  }

  forget(): void {
    this.names = undefined;
  }

  private search(file: string): void {
    try {
      const stats = lstat(file);
      if (stats?.isFile() && stats.nlink > 1) this.add(file, stats);
      if (!stats?.isDirectory() || this.coverage.regenerableFolderOf(file, true)) return;
      for (const name of fs.readdirSync(encodePath(file), 'buffer'))
        this.search(`${file}/${decodePath(name)}`);
    } catch {
      // The sandbox cannot reach a name in a folder that cannot be listed, and neither can an undo.
    }
  }
}
