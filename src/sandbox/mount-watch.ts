// A sandbox is planned from the files that exist when it starts. This module notices the ones that
// come later and that only a new plan hides, such as a socket, or a secret file that the sandbox made.
import fs from 'node:fs';
import path from 'node:path';
import { isSearchedFor, isSecretEntry } from './protected-paths.ts';
import { isInsideAny } from '../base/folders.ts';
import { ancestorsOf, realPath, statOf } from '../base/real-paths.ts';
import type { SandboxPlan } from './plan.ts';

export class MountWatch {
  /** The inode and creation time of each protected path when the sandbox was last started. */
  private stamps = new Map<string, string | undefined>();
  private readonly reported = new Set<string>();

  constructor(private readonly plan: SandboxPlan) {}

  /**
   * Call this as a sandbox starts. Returns the plan without the hidden paths that have been deleted
   * since it was made.
   */
  beforeStart(): SandboxPlan {
    const { hidden } = this.plan;
    this.stamps = new Map(hidden.map((file) => [file, stampOf(file)]));
    return { ...this.plan, hidden: hidden.filter((file) => this.stamps.get(file) !== undefined) };
  }

  /** Call this for each new file that the editor reports. Returns whether it has to be hidden. */
  fileCreated(file: string): boolean {
    const stats = statOf(file);
    const entry = { name: path.basename(file), isDirectory: () => stats?.isDirectory() ?? false };
    if (!stats?.isSocket() && !isSecretEntry(path.dirname(file), entry)) return false;
    const real = path.join(realPath(path.dirname(file)) ?? '', entry.name);
    if (!isSearchedFor(this.plan.searched, real)) return false;
    this.reported.add(real);
    return true;
  }

  /** Returns a path that should be hidden and is not, if there is one. */
  unprotected(): string | undefined {
    const { searched, awaited, hidden, shown } = this.plan;
    const atTheTop = searched.flatMap((folder) =>
      secretsAtTheTop(folder).map((name) => path.join(folder, name)),
    );
    const replaced = [...this.stamps].filter(([file, stamp]) => stampOf(file) !== stamp);
    const covered = new Set([...hidden, ...shown]);
    const secrets = [...atTheTop, ...this.reported]
      .flatMap((file) => realPath(file) ?? [])
      .filter((file) => isInsideAny(searched, file))
      .filter((file) => ![file, ...ancestorsOf(file)].some((place) => covered.has(place)));
    return [...replaced.map(([file]) => file), ...secrets, ...awaited].find(statOf);
  }
}

/**
 * Identifies a file by its inode and creation time. The inode alone is not enough, because a new
 * file often gets the one that was just freed.
 */
export function stampOf(file: string): string | undefined {
  const stats = statOf(file);
  return stats && `${stats.ino} ${stats.birthtimeMs}`;
}

function secretsAtTheTop(folder: string): string[] {
  try {
    return fs
      .readdirSync(folder, { withFileTypes: true })
      .filter((entry) => isSecretEntry(folder, entry))
      .map(({ name }) => name);
  } catch {
    return [];
  }
}
