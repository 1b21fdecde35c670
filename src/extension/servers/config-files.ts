import os from 'node:os';
import path from 'node:path';
import * as vscode from 'vscode';
import {
  CONFIG_FILES,
  merge,
  readSettings,
  type Configuration,
  type Problem,
} from '../../mcp/config/server-config.ts';
import { messageOf } from '../../base/errors/errors.ts';
import type { Variables } from '../../mcp/config/variables.ts';
import { userSetting } from '../settings.ts';
import { editorWorkspace } from '../workspace.ts';
import { localize, phrase } from '../../base/l10n/translate.ts';

export interface ConfigFile {
  label: string;
  folder: string;
  uri: vscode.Uri;
}

/** Every place where a workspace can define servers, in order of precedence. */
export function configFiles(): ConfigFile[] {
  const folders = editorWorkspace.folders();
  return folders.flatMap(({ name, path: folder }) =>
    CONFIG_FILES.map((file) => ({
      label: folders.length > 1 ? `${name}/${file}` : file,
      folder,
      uri: vscode.Uri.file(path.join(folder, file)),
    })),
  );
}

/** Resolves to undefined when the file does not exist. */
export async function textIn(uri: vscode.Uri): Promise<string | undefined> {
  try {
    return await vscode.workspace.decode(await vscode.workspace.fs.readFile(uri), { uri });
  } catch (error) {
    if (error instanceof vscode.FileSystemError && /^FileNot(Found|ADirectory)$/.test(error.code))
      return undefined;
    throw error;
  }
}

/** Reads the servers' entries, and marks each mistake at its line. */
export class ConfigFiles implements vscode.Disposable {
  private readonly diagnostics = vscode.languages.createDiagnosticCollection('rootbound');
  private sources: Configuration[] = [];

  /**
   * The user's settings come first, so a workspace cannot put its own server behind a known name.
   */
  async read(): Promise<Configuration> {
    const folders = editorWorkspace.folders();
    const variables = { folder: folders[0]?.path, folders, home: os.homedir(), env: process.env };
    const files = configFiles();
    this.sources = [
      readSettings(userSetting('servers'), variables),
      ...(await Promise.all(files.map((file) => readFile(file, variables)))),
    ];
    const merged = merge(await Promise.all(this.sources.map(withEnvFilesRead)));

    this.diagnostics.clear();
    for (const { label, uri } of files)
      this.diagnostics.set(
        uri,
        merged.problems.filter(({ file }) => file === label).map(diagnosticOf),
      );
    return merged;
  }

  /**
   * Whether a change at this URI can affect the configuration. A file's parent counts too, because
   * the editor may report only the folder when one is created, moved or deleted.
   */
  dependsOn({ fsPath }: vscode.Uri): boolean {
    const files = [
      ...configFiles().map(({ uri }) => uri.fsPath),
      ...this.sources.flatMap(({ servers }) => servers.flatMap(({ envFile }) => envFile ?? [])),
    ];
    return files.some((file) => file === fsPath || path.dirname(file) === fsPath);
  }

  /** Opens a server's entry. */
  async reveal(name: string): Promise<void> {
    const { revealEntry } = await import('./entries/reveal.ts');
    await revealEntry(name, this.sources, configFiles());
  }

  dispose(): void {
    this.diagnostics.dispose();
  }
}

async function readFile(
  { label, folder, uri }: ConfigFile,
  variables: Variables,
): Promise<Configuration> {
  try {
    const text = await textIn(uri);
    if (!text) return { servers: [], problems: [] };
    const { readConfigFile } = await import('../../mcp/config/config-file.ts');
    const workspaceSetting = (name: string): string | undefined => {
      const values = vscode.workspace.getConfiguration('', uri).inspect(name);
      const value = values?.workspaceFolderValue ?? values?.workspaceValue;
      return typeof value === 'object' ? undefined : (value as string | undefined)?.toString();
    };
    return readConfigFile(label, text, { ...variables, folder, workspaceSetting });
  } catch (error) {
    return {
      servers: [],
      problems: [
        { file: label, message: phrase('not read: {cause}', { cause: messageOf(error) }) },
      ],
    };
  }
}

async function withEnvFilesRead(source: Configuration): Promise<Configuration> {
  if (!source.servers.some(({ envFile }) => envFile)) return source;
  const { withEnvFiles } = await import('../../mcp/config/env-file.ts');
  return withEnvFiles(source, (bytes, file) => editorWorkspace.decode(bytes, file));
}

function diagnosticOf({ line = 1, message }: Problem): vscode.Diagnostic {
  const shown = localize(`${message}.`);
  const sentence = shown.charAt(0).toUpperCase() + shown.slice(1);
  const diagnostic = new vscode.Diagnostic(new vscode.Range(line - 1, 0, line - 1, 1000), sentence);
  diagnostic.source = 'Rootbound';
  return diagnostic;
}
