import * as vscode from 'vscode';
import type { EditorSource } from '../../mcp/config/find-inputs.ts';

/** A setting's value is the user's own, so that a workspace cannot change what a server runs. */
export async function lookUp({ type, name, args }: EditorSource): Promise<unknown> {
  switch (type) {
    case 'command':
      return await vscode.commands.executeCommand(name, args);
    case 'config': {
      const values = vscode.workspace.getConfiguration().inspect(name);
      return values?.globalValue ?? values?.defaultValue;
    }
    case 'extensionInstallFolder':
      return vscode.extensions.getExtension(name)?.extensionPath;
  }
}
