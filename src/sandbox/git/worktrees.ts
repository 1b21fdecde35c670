import fs from 'node:fs';
import path from 'node:path';
import { isInsideAny } from '../../base/folders.ts';
import { statOf } from '../../base/real-paths.ts';
import { pointedTo, type Repository } from './repository.ts';

/**
 * Returns the records of the linked worktrees whose folders a sandbox does not have. It has to get these
 * read-only, or `git worktree prune` and `git gc` would take those worktrees for deleted.
 */
export function worktreesOutside({ common }: Repository, folders: readonly string[]): string[] {
  const records = path.join(common, 'worktrees');
  return (statOf(records)?.isDirectory() ? fs.readdirSync(records) : [])
    .map((name) => path.join(records, name))
    .filter((record) => {
      const entry = pointedTo(path.join(record, 'gitdir'), /(.+)/);
      return entry !== undefined && statOf(entry) && !isInsideAny(folders, entry);
    });
}
