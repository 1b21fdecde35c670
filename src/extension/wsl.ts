// Reopens the window in WSL, where servers and commands can be confined.
import * as vscode from 'vscode';

const EXTENSION = 'ms-vscode-remote.remote-wsl';

export async function reopenInWsl(): Promise<void> {
  if (!vscode.extensions.getExtension(EXTENSION))
    await vscode.commands.executeCommand('workbench.extensions.installExtension', EXTENSION);
  try {
    await vscode.commands.executeCommand('remote-wsl.reopenInWSL');
  } catch (error) {
    // The window closes when this succeeds, which cancels the command.
    if ((error as Error).name !== 'Canceled') throw error;
  }
}
