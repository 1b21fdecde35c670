// Decides which of the sandbox's changes the journal records.
import path from 'node:path';
import { isSecretFile } from '../../../base/secret-files.ts';
import { isWithin } from '../../journal/file-names.ts';
import { isRegenerable } from '../../journal/regenerable.ts';
import { changeableIn, type FilePolicy } from '../job.ts';

/** Make a new one for each epoch, because it remembers what each folder was when first asked. */
export class Coverage {
  readonly tops: string[];
  private readonly regenerable = new Map<string, string | undefined>();

  constructor(
    private readonly policy: FilePolicy,
    /** Tells whether the sandbox has created a path in this epoch. */
    private readonly isNew: (file: string) => boolean,
  ) {
    this.tops = changeableIn(policy);
  }

  /** The sandbox's private home is not the user's. */
  isUsers(file: string): boolean {
    return this.tops.some((top) => isWithin(top, file));
  }

  /** A folder that is new is recorded like any other, so that an undo can remove it. */
  regenerableFolderOf(file: string, isFolder: boolean): string | undefined {
    const folder = isFolder ? file : path.dirname(file);
    if (!this.regenerable.has(folder) && this.canBeRegenerable(folder))
      this.regenerable.set(
        folder,
        this.regenerableFolderOf(folder, false) ??
          (!this.isNew(folder) && isRegenerable(folder) ? folder : undefined),
      );
    return this.regenerable.get(folder);
  }

  /** Whether a later epoch would keep no copy of what is put at this path. */
  willBeRegenerable(file: string): boolean {
    if (!this.canBeRegenerable(file)) return false;
    return isRegenerable(file) || this.willBeRegenerable(path.dirname(file));
  }

  canBeRegenerable(folder: string): boolean {
    const isAbove = (top: string): boolean => isWithin(folder, top);
    return this.isUsers(folder) && ![...this.tops, ...this.policy.runnable.folders].some(isAbove);
  }

  forgetBelow(...renamed: string[]): void {
    for (const folder of this.regenerable.keys())
      if (renamed.some((top) => isWithin(top, folder))) this.regenerable.delete(folder);
  }

  /** The sandbox reaches a secret file of the user's only where the user has named it. */
  isSecret(file: string): boolean {
    const { shown, searched } = this.policy;
    if (shown.some((place) => isWithin(place, file))) return true;
    return !searched.some((top) => isWithin(top, file)) && isSecretFile(file);
  }
}
