import * as vscode from 'vscode';
import { Servers } from '../mcp/servers.ts';
import { Conversation } from './agent/conversation.ts';
import { clientFeatures } from './agent/features.ts';
import { Draft } from './chat/draft.ts';
import { unconfinedConsent } from './editor/access.ts';
import { ConfigFiles } from './editor/config-files.ts';
import { Documents } from './editor/documents.ts';
import { modelHost } from './editor/keys.ts';
import { editorFetch } from './editor/network.ts';
import { Panel } from './editor/panel.ts';
import { complain, type Parts } from './editor/parts.ts';
import { nativePrompts } from './editor/prompts.ts';
import { ServerLogs } from './editor/server-logs.ts';
import { ServerTree } from './editor/server-tree.ts';
import { serverSource, watchServers } from './editor/servers.ts';
import { agentSettings, onSettingsChange } from './editor/settings.ts';
import { chatFolder, editorWorkspace as workspace, machineOf } from './editor/workspace.ts';
import { Grants } from './guard/grants.ts';
import { Marks } from './guard/marks.ts';
import { Pins } from './guard/pins.ts';
import { Secrets } from './guard/secrets.ts';
import { Models } from './models/models.ts';

interface Manifest {
  version: string;
  contributes: { commands: { command: string }[] };
}

let shutDown: (() => Promise<unknown>) | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const { secrets: vault, workspaceState: memory } = context;
  const manifest = context.extension.packageJSON as Manifest;
  const models = new Models(modelHost(vault));
  const grants = new Grants(memory);
  const secrets = new Secrets();
  const pins = new Pins({ workspace: memory, user: context.globalState }, grants);
  const marks = new Marks(memory);
  const shared = { workspace, models, grants, pins, marks, secrets, settings: agentSettings };

  const prompts = nativePrompts(vault);
  const files = new ConfigFiles();
  const documents = new Documents();
  const logs = new ServerLogs(secrets);
  const servers: Servers = new Servers(
    {
      version: manifest.version,
      features: clientFeatures(shared, prompts, (id) => conversation.agentOf(id)),
      machine: machineOf(context),
      vault,
      browser: prompts.browser,
      input: prompts.input,
      acceptUnconfined: unconfinedConsent(grants),
      keepSecret: (value) => secrets.add(value),
      fetch: editorFetch,
      log: logs.append,
    },
    serverSource(files, { memory, grants, documents, prompts }),
    () => {
      panel.statusChanged();
      tree.refresh();
    },
  );

  const around = { ...shared, servers };
  const conversation = new Conversation(chatFolder(context), around);
  const draft = new Draft(
    chatFolder(context),
    (value) => secrets.redactAll(value),
    () => panel.statusChanged(),
  );

  const parts = {
    ...around,
    context,
    conversation,
    draft,
    prompts,
    memory,
    files,
    documents,
    logs,
  };
  const panel: Panel = new Panel(parts);
  const tree = new ServerTree(around);

  context.subscriptions.push(
    logs,
    files,
    panel.register(),
    tree.register(),
    ...manifest.contributes.commands.map(({ command }) => register(command, parts)),
    documents.register(),
    watchServers(servers, files),
    onSettingsChange(() => panel.statusChanged()),
  );
  shutDown = () => Promise.allSettled([conversation.stopAll('interrupted'), servers.close()]);
}

export async function deactivate(): Promise<void> {
  await shutDown?.();
}

/** The commands' code is loaded when the first of them runs. */
function register(id: string, parts: Parts): vscode.Disposable {
  return vscode.commands.registerCommand(id, (...given: never[]) =>
    import('./editor/commands.ts')
      .then(({ runCommand }) => runCommand(parts, id, given))
      .catch((error: unknown) => complain(parts, error)),
  );
}
