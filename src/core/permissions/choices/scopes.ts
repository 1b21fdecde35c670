// Decides where a restriction is stored. The editor's workspace state changes when a folder is
// added or the workspace is saved, so a restriction is stored with each open folder, or for every
// workspace.
import { isDeepStrictEqual } from 'node:util';
import type { Store } from '../../storage/store.ts';

export class Scopes {
  constructor(
    private readonly files: Store,
    private readonly workspace: Store,
    readonly folders: () => string[],
  ) {}

  everywhere(key: string): unknown {
    return this.files.get(key);
  }

  saveEverywhere(key: string, value: unknown): void {
    void this.files.update(key, value);
  }

  /**
   * Returns the key's value for each open folder. If no open folder has one, the value in the
   * workspace state is used for all of them.
   */
  here(key: string): Map<string, unknown> {
    const kept = this.keptWithFolders(key);
    const fallback = kept.size === 0 ? this.workspace.get(key) : undefined;
    if (fallback === undefined) return kept;
    const folders = this.folders();
    return new Map((folders.length > 0 ? folders : ['']).map((folder) => [folder, fallback]));
  }

  saveHere(key: string, value: unknown): void {
    for (const folder of this.folders()) void this.files.update(keyIn(folder, key), value);
    void this.workspace.update(key, value);
  }

  /**
   * Copies a value between the folders and the workspace state, to whichever lacks it. The value
   * then survives both opening these folders in a new workspace and removing the folder for which
   * it was set.
   */
  carry(key: string, merged: unknown): void {
    const own = this.workspace.get(key);
    if (this.keptWithFolders(key).size === 0) {
      if (own !== undefined && this.folders().length > 0) this.saveHere(key, own);
    } else if (!isDeepStrictEqual(own, merged)) void this.workspace.update(key, merged);
  }

  private keptWithFolders(key: string): Map<string, unknown> {
    const all = this.folders().map(
      (folder) => [folder, this.files.get(keyIn(folder, key))] as const,
    );
    return new Map(all.filter(([, value]) => value !== undefined));
  }
}

function keyIn(folder: string, key: string): string {
  return JSON.stringify([key, folder]);
}
