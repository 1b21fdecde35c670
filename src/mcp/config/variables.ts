import path from 'node:path';
import type { Folder } from '../../base/folders.ts';
import { phrase, type Words } from '../../base/l10n/phrase.ts';
import { WordedError } from '../../base/errors/errors.ts';

export interface Variables {
  /** The folder that `${workspaceFolder}` means. */
  folder: string | undefined;
  folders: readonly Folder[];
  home: string;
  env: Readonly<Record<string, string | undefined>>;
  /** Returns the value that the workspace itself gives a setting. The user's own entries have none. */
  workspaceSetting?: (name: string) => string | undefined;
}

/** Matches the references that are left in place until the server starts. See inputs.ts. */
export const DEFERRED = /\$\{(?:input|command|config|extensionInstallFolder):[^{}"]+\}/g;

/**
 * Expands `${…}` as VS Code and Claude Code write it. A bare `$NAME` is left as it is. So is a
 * `${NAME}` that the editor's environment lacks, if `isServersOwn` says that the server sets it.
 */
export function expand(
  text: string,
  variables: Variables,
  isServersOwn: (name: string) => boolean = () => false,
): string {
  return text.replace(/\$\{([^{}]+)\}/g, (whole, name: string) => {
    const value = valueOf(name, variables) ?? (isServersOwn(name) ? whole : undefined);
    if (value === undefined)
      throw new WordedError(
        phrase('{reference} {clause}', { reference: whole, clause: whyMissing(name) }),
      );
    return value;
  });
}

function valueOf(name: string, { workspaceSetting, ...variables }: Variables): string | undefined {
  const { folder, folders, home, env } = variables;
  const [kind = '', argument] = name.split(/:(?!-)(.+)/s);
  const setting = kind === 'config' && argument ? workspaceSetting?.(argument) : undefined;
  if (setting !== undefined) return expand(setting, variables);
  if (`\${${name}}`.match(DEFERRED)) return `\${${name}}`;
  if (/^(workspace(Folder(Basename)?|Root(FolderName)?)|cwd)$/.test(kind)) {
    const named = argument ? folders.find(({ name }) => name === argument)?.path : folder;
    return named && /name$/i.test(kind) ? path.basename(named) : named;
  }
  if (name === 'userHome') return home;
  if (name === 'pathSeparator' || name === '/') return path.sep;
  // As in VS Code, an unset `${env:NAME}` is empty.
  if (kind === 'env' && argument) return env[argument] ?? '';

  const [, variable, fallback] = /^(\w+)(?::-(.*))?$/s.exec(name) ?? [];
  if (variable === undefined) return undefined;
  return fallback === undefined ? env[variable] : env[variable] || fallback;
}

function whyMissing(name: string): Words {
  if (/^(workspace|cwd)/.test(name)) return phrase('names no open folder');
  if (/^\w+$/.test(name)) return phrase("is not set in the editor's environment");
  return phrase('is not a variable that Rootbound can expand; use {form}', { form: '${env:NAME}' });
}
