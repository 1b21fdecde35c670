// A mount needs a place, so a folder that a server must not create is created empty for it.
import fs from 'node:fs';

const holders = new Map<string, number>();

/** `among` may hold folders that were reserved for other servers. Returns the way to let go. */
export function reserve(missing: readonly string[], among: readonly string[]): () => void {
  for (const folder of missing) fs.mkdirSync(folder, { recursive: true });
  const held = [...missing, ...among.filter((folder) => holders.has(folder))];
  for (const folder of held) holders.set(folder, (holders.get(folder) ?? 0) + 1);
  return () => {
    for (const folder of held.splice(0)) {
      const left = (holders.get(folder) ?? 1) - 1;
      if (left > 0) holders.set(folder, left);
      else {
        holders.delete(folder);
        try {
          fs.rmdirSync(folder);
        } catch {
          // The user has put something in it.
        }
      }
    }
  };
}
