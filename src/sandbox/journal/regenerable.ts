// The folders that their tools can build again, and of which undo therefore keeps no copy.
import path from 'node:path';
import { exists } from './file-names.ts';

/** The first marks a virtual environment, and the second a cache, as https://bford.info/cachedir says. */
export const MARKERS = ['pyvenv.cfg', 'CACHEDIR.TAG'];

export function isRegenerable(folder: string): boolean {
  return (
    path.basename(folder) === 'node_modules' ||
    MARKERS.some((name) => exists(path.join(folder, name)))
  );
}
