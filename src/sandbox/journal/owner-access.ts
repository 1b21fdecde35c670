// A call can take its owner's rights off a file or a folder, as `chmod -R 644` does. Its changes still
// have to be read, and the owner may always grant those rights again.
import fs from 'node:fs';
import { ancestorsOf } from '../../base/real-paths.ts';
import { encodePath, lstat } from './file-names.ts';

const [SEARCH, READ] = [0o100, 0o400];

/** Runs `use`, and if that is refused, once more while the owner has the rights that it needs. */
export function withOwnerAccess<T>(file: string, need: 'stat' | 'read', use: () => T): T {
  try {
    return use();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EACCES') throw error;
  }
  const changed: [Buffer, number][] = [];
  try {
    for (const each of [...ancestorsOf(file).reverse(), ...(need === 'read' ? [file] : [])]) {
      const [stats, right] = [lstat(each), each === file ? READ : SEARCH];
      if (!stats || stats.mode & right || stats.uid !== process.getuid?.()) continue;
      fs.chmodSync(encodePath(each), stats.mode | right);
      changed.push([encodePath(each), stats.mode]);
    }
    return use();
  } finally {
    for (const [each, mode] of changed.reverse()) fs.chmodSync(each, mode);
  }
}
