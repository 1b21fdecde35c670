import { createHash } from 'node:crypto';
import os from 'node:os';
import path from 'node:path';
import * as vscode from 'vscode';
import { readConfigFile } from '../../mcp/config-file.ts';
import { describeAccess } from '../../mcp/access.ts';
import { merge, readSettings, type Configuration, type ServerConfig } from '../../mcp/config.ts';
import type { Connection } from '../../mcp/connection.ts';
import { isSecretFile } from '../../mcp/sandbox/secret-files.ts';
import type { Proposal, Servers, Source } from '../../mcp/servers.ts';
import type { Variables } from '../../mcp/variables.ts';
import { messageOf } from '../chat/failure.ts';
import { withGrants } from '../guard/granted.ts';
import type { Grants } from '../guard/grants.ts';
import type { Memory } from '../guard/memory.ts';
import { changeAccess } from './access.ts';
import { nameOf, plain, quoted } from './plain.ts';
import { rootsOf } from './roots.ts';
import { onSettingsChange, userSetting } from './settings.ts';
import { editorWorkspace } from './workspace.ts';

const CONFIG_FILE = '.vscode/mcp.json';

/** The user's settings come first, so a workspace cannot put its own server behind a known name. */
export async function readConfiguration(): Promise<Configuration> {
  const folders = editorWorkspace.folders();
  const variables = { folder: folders[0]?.path, folders, home: os.homedir(), env: process.env };
  const files = folders.map(({ name, path }) =>
    readFile(path, folders.length > 1 ? `${name}/${CONFIG_FILE}` : CONFIG_FILE, {
      ...variables,
      folder: path,
    }),
  );
  return merge([readSettings(userSetting('servers'), variables), ...(await Promise.all(files))]);
}

async function readFile(
  folder: string,
  label: string,
  variables: Variables,
): Promise<Configuration> {
  const uri = vscode.Uri.file(path.join(folder, CONFIG_FILE));
  try {
    const text = await vscode.workspace.decode(await vscode.workspace.fs.readFile(uri), { uri });
    return readConfigFile(label, text, variables);
  } catch (error) {
    const absent =
      error instanceof vscode.FileSystemError && /^FileNot(Found|ADirectory)$/.test(error.code);
    return { servers: [], problems: absent ? [] : [`Cannot read ${label}: ${messageOf(error)}`] };
  }
}

export function serverSource(memory: Memory, grants: Grants): Source {
  return {
    async read() {
      const { servers, problems } = await readConfiguration();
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
export function watchServers(servers: Servers): vscode.Disposable {
  const refresh = (): void => void servers.refresh();
  const watcher = vscode.workspace.createFileSystemWatcher(`**/${CONFIG_FILE}`);
  // A sandbox hides only the secret files that were there when it started.
  const files = vscode.workspace.createFileSystemWatcher('**', false, true, true);
  files.onDidCreate(({ fsPath }) => {
    if (!isSecretFile(path.basename(fsPath)) || /node_modules|site-packages/.test(fsPath)) return;
    for (const { state } of servers.all) if (state.type === 'ready') state.confinement?.expire();
  });
  refresh();
  return vscode.Disposable.from(
    files,
    watcher,
    watcher.onDidCreate(refresh),
    watcher.onDidChange(refresh),
    watcher.onDidDelete(refresh),
    onSettingsChange(refresh),
    vscode.workspace.onDidChangeWorkspaceFolders(refresh),
    vscode.workspace.onDidGrantWorkspaceTrust(() =>
      servers.reset(({ state }) => state.type === 'withheld'),
    ),
  );
}

/** The server that a command was given by name, or else the one that the user picks. */
export async function pickServer(
  servers: Servers,
  given: unknown,
): Promise<Connection | undefined> {
  await servers.refresh();
  if (servers.all.length === 0)
    throw new Error('There are no servers. Add them to .vscode/mcp.json or to rootbound.servers.');
  const named = servers.all.find(({ config }) => config.name === given);
  const items = servers.all.map((connection) => ({
    label: plain(connection.config.name),
    connection,
  }));
  return (
    named ?? (await vscode.window.showQuickPick(items, { title: 'Which server?' }))?.connection
  );
}
