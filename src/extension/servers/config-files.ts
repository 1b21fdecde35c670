// The editor's side of config discovery: its folders, its workspace settings and its Problems view.
import * as vscode from 'vscode';
import { sentence } from '../../base/l10n/phrase.ts';
import { localize } from '../../base/l10n/translate.ts';
import { configFilesOf, configText, type ConfigFile } from '../../core/servers/discovery.ts';
import type { Problem } from '../../mcp/config/server-config.ts';
import { editorWorkspace } from '../workspace.ts';

export function configFiles(): ConfigFile[] {
  return configFilesOf(editorWorkspace);
}

export function textIn(file: string): Promise<string | undefined> {
  return configText(editorWorkspace, file);
}

export function workspaceSetting(name: string, file: string): string | undefined {
  const values = vscode.workspace.getConfiguration('', vscode.Uri.file(file)).inspect(name);
  const value = values?.workspaceFolderValue ?? values?.workspaceValue;
  return typeof value === 'object' ? undefined : (value as string | undefined)?.toString();
}

/** Marks each mistake at its line. */
export function markProblems(diagnostics: vscode.DiagnosticCollection, problems: Problem[]): void {
  diagnostics.clear();
  for (const { label, path } of configFiles())
    diagnostics.set(
      vscode.Uri.file(path),
      problems.filter(({ file }) => file === label).map(diagnosticOf),
    );
}

function diagnosticOf({ line = 1, message }: Problem): vscode.Diagnostic {
  const shown = localize(sentence(message));
  const text = shown.charAt(0).toUpperCase() + shown.slice(1);
  const diagnostic = new vscode.Diagnostic(new vscode.Range(line - 1, 0, line - 1, 1000), text);
  diagnostic.source = 'Rootbound';
  return diagnostic;
}
