// Finds the servers' entries: in the user's settings, and in the config files of each open folder.
import fs from 'node:fs/promises';
import path from 'node:path';
import { WordedError, causeIn } from '../../base/errors/errors.ts';
import { lastResult } from '../../base/memoize.ts';
import { phrase } from '../../base/l10n/phrase.ts';
import { CONFIG_FILES, merge, readSettings } from '../../mcp/config/server-config.ts';
import type { Configuration, Problem } from '../../mcp/config/server-config.ts';
import type { Variables } from '../../mcp/config/variables.ts';
import type { Machine } from '../../sandbox/machine.ts';
import type { Workspace } from '../tools/files/workspace.ts';

export interface ConfigFile {
  /** The name by which messages and proposals refer to the file. */
  label: string;
  folder: string;
  path: string;
}

export interface DiscoveryHost {
  workspace: Workspace;
  system: Pick<Machine, 'home' | 'env'>;
  settings: () => { servers: unknown };
  /** Gives the workspace's own value of an editor's setting, for a `${config:…}` in its files. */
  workspaceSetting?: (name: string, file: string) => string | undefined;
  /** The servers of files that the user vouches for. They come before all others. */
  vouched?: Configuration[];
  /** Called after each reading, with all the mistakes that were found. */
  onProblems?: (problems: Problem[]) => void;
}

/** Every place where a workspace can define servers, in order of precedence. */
export function configFilesOf(workspace: Workspace): ConfigFile[] {
  const folders = workspace.folders();
  return folders.flatMap(({ name, path: folder }) =>
    CONFIG_FILES.map((file) => ({
      label: folders.length > 1 ? `${name}/${file}` : file,
      folder,
      path: path.join(folder, file),
    })),
  );
}

/** Resolves to undefined when the file does not exist. */
export async function configText(workspace: Workspace, file: string): Promise<string | undefined> {
  try {
    // A repository can link this name to a pipe or a device, whose reading might never end.
    if (!(await fs.stat(file)).isFile()) throw new WordedError(phrase('it is not a regular file'));
    return await workspace.decode(await fs.readFile(file), file);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || code === 'ENOTDIR') return undefined;
    throw error;
  }
}

export class Discovery {
  private sources: Configuration[] = [];
  /** Every message reads the configuration, so each source is parsed only when it has changed. */
  private readonly parsed = new Map<string, ReturnType<typeof lastResult<Configuration>>>();

  constructor(private readonly host: DiscoveryHost) {}

  /** The user's settings come first, so a workspace cannot put its own server behind a known name. */
  async read(): Promise<Configuration> {
    const { workspace, system, settings, onProblems, vouched = [] } = this.host;
    const folders = workspace.folders();
    const variables = { folder: folders[0]?.path, folders, home: system.home, env: system.env };
    const files = configFilesOf(workspace);
    const proposed = await Promise.all(files.map((file) => this.readFile(file, variables)));
    const { servers } = settings();
    const own = this.parseOnce('', [servers, variables], () => readSettings(servers, variables));
    this.sources = [...vouched, own, ...proposed];
    const merged = merge(await Promise.all(this.sources.map((each) => this.withEnvFiles(each))));
    onProblems?.(merged.problems);
    return merged;
  }

  /**
   * Whether a change at this path can affect the configuration. A file's parent counts too, because
   * a watcher may report only the folder when one is created, moved or deleted.
   */
  dependsOn(changed: string): boolean {
    return [
      ...configFilesOf(this.host.workspace).map((file) => file.path),
      ...this.sources.flatMap(({ servers }) => servers.flatMap(({ envFile }) => envFile ?? [])),
    ].some((file) => file === changed || path.dirname(file) === changed);
  }

  /** Returns where a server's entry begins, or undefined if it is in the user's settings. */
  locate(name: string): { path: string; line: number } | undefined {
    const source = this.sources.find(({ servers }) => servers.some((each) => each.name === name));
    const label = source?.servers[0]?.proposal?.file;
    const file = configFilesOf(this.host.workspace).find((each) => each.label === label);
    return file && { path: file.path, line: source?.lines?.get(name) ?? 1 };
  }

  private async readFile(file: ConfigFile, variables: Variables): Promise<Configuration> {
    try {
      const text = await configText(this.host.workspace, file.path);
      if (!text) return { servers: [], problems: [] };
      const { readConfigFile } = await import('../../mcp/config/config-file.ts');
      const parse = (): Configuration =>
        readConfigFile(file.label, text, {
          ...variables,
          folder: file.folder,
          workspaceSetting: (name) => {
            // A setting can change while the file stays the same.
            this.parsed.delete(file.path);
            return this.host.workspaceSetting?.(name, file.path);
          },
        });
      return this.parseOnce(file.path, [text, variables], parse);
    } catch (error) {
      const message = phrase('not read: {cause}', { cause: causeIn(error) });
      return { servers: [], problems: [{ file: file.label, message }] };
    }
  }

  private parseOnce(source: string, inputs: unknown, parse: () => Configuration): Configuration {
    const cache = this.parsed.get(source) ?? lastResult();
    this.parsed.set(source, cache);
    return cache([JSON.stringify(inputs)], parse);
  }

  private async withEnvFiles(source: Configuration): Promise<Configuration> {
    if (!source.servers.some(({ envFile }) => envFile)) return source;
    const { withEnvFiles } = await import('../../mcp/config/env-file.ts');
    const { workspace } = this.host;
    return withEnvFiles(
      source,
      (bytes, file) => workspace.decode(bytes, file),
      workspace.folders(),
    );
  }
}
