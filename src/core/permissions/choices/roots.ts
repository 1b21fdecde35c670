// Stores the folders to which the user has limited each server. This is a stored format. It is
// keyed by the server's name alone, so that no change to an entry widens what the server gets.
import * as z from 'zod/mini';
import type { ServerConfig } from '../../../mcp/config/server-config.ts';
import { isInside } from '../../../base/folders.ts';
import type { Scopes } from './scopes.ts';

/** A stored value that cannot be parsed gives the server no roots. */
const choice = z.catch(z.union([z.literal('all'), z.array(z.string())]), []);
/**
 * This value is present when the user has set one of their own servers to have no roots in any
 * workspace. It lists the folders for which they have chosen roots since.
 */
const exceptions = z.catch(z.optional(z.array(z.string())), []);

export class RootChoices {
  constructor(private readonly scopes: Scopes) {}

  /** Returns the server's chosen roots, or undefined when it gets every open folder. */
  of(server: string): string[] | undefined {
    const chosen = this.chosenHere(server);
    const allowed = exceptions.parse(this.scopes.everywhere(`no-roots.v1:${server}`));
    if (!allowed) return chosen;
    const folders = this.scopes.folders().filter((folder) => allowed.includes(folder));
    return chosen?.filter((root) => folders.some((folder) => isInside(folder, root))) ?? folders;
  }

  choose({ name, proposal }: ServerConfig, paths: string[] | 'all'): void {
    const { scopes } = this;
    const key = `no-roots.v1:${name}`;
    const allowed = exceptions.parse(scopes.everywhere(key));
    scopes.saveHere(`roots.v1:${name}`, paths);
    if (paths === 'all') scopes.saveEverywhere(key, undefined);
    else if (paths.length === 0 && !proposal) scopes.saveEverywhere(key, []);
    else if (allowed) scopes.saveEverywhere(key, [...new Set([...allowed, ...scopes.folders()])]);
  }

  syncScopes(server: string): void {
    this.scopes.carry(`roots.v1:${server}`, this.chosenHere(server));
  }

  /** Once a server is narrowed, a folder that is added later is not among its roots. */
  private chosenHere(server: string): string[] | undefined {
    const kept = [...this.scopes.here(`roots.v1:${server}`)].map(
      ([folder, value]) => [folder, choice.parse(value)] as const,
    );
    if (kept.every(([, paths]) => paths === 'all')) return undefined;
    const roots = kept.flatMap(([folder, paths]) =>
      paths === 'all' ? [folder] : paths.filter((root) => isInside(folder, root)),
    );
    return [...new Set(roots)];
  }
}
