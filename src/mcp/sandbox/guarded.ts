// The places inside a root that a server must not read, or must not write.
import fs from 'node:fs/promises';
import path from 'node:path';
import { isSecretFile, SECRET_FOLDERS } from './secret-files.ts';

/** Whatever git or an editor would run on the user's behalf. */
export const READ_ONLY = ['.git', '.vscode', '.cursor', '.husky', '.mcp.json'];

/** Other people's code, whose test keys and certificates are not the user's secrets. */
const UNSEARCHED = ['node_modules', 'site-packages', '__pycache__'];
const MAX_FOLDERS = 100_000;

export interface Guarded {
  hidden: string[];
  readOnly: string[];
}

/** Links are reported like files, and never followed. */
export async function guardedIn(root: string, signal: AbortSignal): Promise<Guarded> {
  const found: Guarded = { hidden: [], readOnly: [] };
  let count = 0;
  async function search(folder: string): Promise<void> {
    signal.throwIfAborted();
    if (++count > MAX_FOLDERS)
      throw new Error(
        `${root} has over ${MAX_FOLDERS} folders to search for secrets. Narrow the server's roots.`,
      );
    const below: Promise<void>[] = [];
    for (const entry of await fs.readdir(folder, { withFileTypes: true }).catch(() => [])) {
      const { name } = entry;
      const file = path.join(folder, name);
      const secret = entry.isDirectory() ? SECRET_FOLDERS.includes(name) : isSecretFile(name);
      // A socket is a way to whatever listens on it.
      if (secret || entry.isSocket()) found.hidden.push(file);
      else {
        if (READ_ONLY.includes(name) || name.endsWith('.code-workspace')) found.readOnly.push(file);
        if (entry.isDirectory() && name !== '.git' && !UNSEARCHED.includes(name))
          below.push(search(file));
      }
    }
    await Promise.all(below);
  }
  await search(root);
  return found;
}
