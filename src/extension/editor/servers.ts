import { createHash } from 'node:crypto';
import path from 'node:path';
import * as vscode from 'vscode';
import { describeAccess } from '../../mcp/access.ts';
import type { ServerConfig } from '../../mcp/config.ts';
import type { Connection } from '../../mcp/connection.ts';
import { isJsonObject } from '../../mcp/json.ts';
import { isSecretFile } from '../../mcp/sandbox/secret-files.ts';
import type { Proposal, Servers, Source } from '../../mcp/servers.ts';
import { withGrants } from '../guard/granted.ts';
import type { Grants } from '../guard/grants.ts';
import type { Memory } from '../guard/memory.ts';
import { changeAccess } from './access.ts';
import type { ConfigFiles } from './config-files.ts';
import { nameOf, plain, quoted } from './plain.ts';
import { rootsOf } from './roots.ts';
import { onSettingsChange } from './settings.ts';

export function serverSource(files: ConfigFiles, memory: Memory, grants: Grants): Source {
  return {
    async read() {
      const { servers, problems } = await files.read();
      return { servers: servers.map((server) => withGrants(server, grants)), problems };
    },
    roots: (name) => rootsOf(memory, name),
    consent: (server, proposal) => consent(memory, grants, server, proposal),
  };
}

async function consent(
  memory: Memory,
  grants: Grants,
  server: ServerConfig,
  proposal: Proposal,
): ReturnType<Source['consent']> {
  if (!vscode.workspace.isTrusted) return 'untrusted';
  const { file, summary } = proposal;
  const key = `consent.v1:${server.name}`;
  const digest = createHash('sha256').update(summary).digest('hex');
  const remembered = memory.get(key);
  if (remembered === digest) return 'start';

  const local = server.launch.type === 'stdio';
  const detail = [
    remembered ? `Its entry in ${file} has changed to:` : `${file} defines it as:`,
    quoted(summary),
    ...(local ? [`Access: ${describeAccess(server.access)}.`] : []),
    'You will be asked again if the entry changes.',
  ];
  const choice = await vscode.window.showWarningMessage(
    `Start the MCP server ${nameOf(server.name)} from this workspace?`,
    { modal: true, detail: detail.join('\n\n') },
    ...(local ? ['Start', 'Change Access…'] : ['Start']),
  );
  if (!choice) return 'declined';
  if (choice !== 'Start') {
    await changeAccess(grants, server);
    return consent(memory, grants, withGrants(server, grants), proposal);
  }
  await memory.update(key, digest);
  return 'start';
}

/** Keeps the servers in step with the settings, the config files, the folders and trust. */
export function watchServers(servers: Servers, files: ConfigFiles): vscode.Disposable {
  const refresh = (): void => void servers.refresh();
  const touched = (uri: vscode.Uri): void => {
    if (files.dependsOn(uri)) refresh();
  };
  const watcher = vscode.workspace.createFileSystemWatcher('**');

  // A sandbox hides only the secret files that were there when it started.
  watcher.onDidCreate(({ fsPath }) => {
    if (!isSecretFile(path.basename(fsPath)) || /node_modules|site-packages/.test(fsPath)) return;
    for (const { state } of servers.all) if (state.type === 'ready') state.confinement?.expire();
  });

  refresh();
  return vscode.Disposable.from(
    watcher,
    watcher.onDidCreate(touched),
    watcher.onDidChange(touched),
    watcher.onDidDelete(touched),
    onSettingsChange(refresh),
    vscode.workspace.onDidChangeWorkspaceFolders(refresh),
    vscode.workspace.onDidGrantWorkspaceTrust(() =>
      servers.reset(({ state }) => state.type === 'withheld' && state.why === 'untrusted'),
    ),
  );
}

/** The server that a command was given by name or from the tree, or else the one that the user picks. */
export async function pickServer(
  servers: Servers,
  given: unknown,
): Promise<Connection | undefined> {
  await servers.refresh();
  if (servers.all.length === 0)
    throw new Error('There are no servers. Use Add Server or Import Servers.');
  const named = servers.named(isJsonObject(given) ? given.server : given);
  const items = servers.all.map((connection) => ({
    label: plain(connection.config.name),
    connection,
  }));
  return (
    named ?? (await vscode.window.showQuickPick(items, { title: 'Which server?' }))?.connection
  );
}
