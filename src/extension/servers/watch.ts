import * as vscode from 'vscode';
import type { Core } from '../../core/core.ts';
import { onSettingsChange } from '../settings.ts';

/** Keeps the servers in step with the settings, the config files, the folders and trust. */
export function watchServers({ servers, discovery }: Core): vscode.Disposable {
  const refresh = (): void => void servers.refresh();
  const touched = (uri: vscode.Uri): void => {
    if (discovery.dependsOn(uri.fsPath)) refresh();
    if (uri.scheme === 'file') void servers.fileChanged(uri.fsPath);
  };
  const watcher = vscode.workspace.createFileSystemWatcher('**');

  // A server restarts to lose sight of a new socket, or of a secret file that it has made itself.
  watcher.onDidCreate(({ fsPath }) => {
    for (const server of servers.all) server.fileCreated(fsPath);
  });

  refresh();
  return vscode.Disposable.from(
    watcher,
    watcher.onDidCreate(touched),
    watcher.onDidChange(touched),
    watcher.onDidDelete(touched),
    // The watcher sees nothing outside the workspace, or in a folder that the settings exclude.
    vscode.workspace.onDidSaveTextDocument(({ uri }) => touched(uri)),
    onSettingsChange(refresh),
    vscode.workspace.onDidChangeWorkspaceFolders(refresh),
    // Until now, the servers that run have had another working directory.
    vscode.workspace.onDidGrantWorkspaceTrust(() =>
      servers
        .reset(({ state }) => state.type !== 'withheld' || state.why === 'untrusted')
        .then(refresh),
    ),
  );
}
