import * as vscode from 'vscode';
import { Servers } from '../mcp/servers.ts';
import { Conversation } from './agent/conversation.ts';
import { clientFeatures } from './agent/features.ts';
import { unconfinedConsent } from './editor/access.ts';
import { registerCommands } from './editor/commands.ts';
import { Documents } from './editor/documents.ts';
import { modelAccess } from './editor/keys.ts';
import { ModelChoice } from './editor/model-choice.ts';
import { editorFetch } from './editor/network.ts';
import { Panel } from './editor/panel.ts';
import { nativePrompts } from './editor/prompts.ts';
import { serverSource, watchServers } from './editor/servers.ts';
import { agentSettings, onSettingsChange } from './editor/settings.ts';
import { statusOf } from './editor/status.ts';
import { chatFolder, editorWorkspace as workspace, machineOf } from './editor/workspace.ts';
import { Grants } from './guard/grants.ts';
import { Pins } from './guard/pins.ts';
import { Secrets } from './guard/secrets.ts';
import { Models } from './models/models.ts';

let shutDown: (() => Promise<unknown>) | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const { secrets: keys, workspaceState: memory } = context;
  const output = vscode.window.createOutputChannel('Rootbound');
  const models = new Models(modelAccess(keys));
  const grants = new Grants(memory);
  const secrets = new Secrets();
  const pins = new Pins({ workspace: memory, user: context.globalState }, grants);
  const documents = new Documents();
  const shared = { workspace, models, grants, pins, secrets, settings: agentSettings };

  const servers: Servers = new Servers(
    {
      version: (context.extension.packageJSON as { version: string }).version,
      features: clientFeatures(shared, nativePrompts(), () => conversation.agent),
      machine: machineOf(context),
      acceptUnconfined: unconfinedConsent(grants),
      keepSecret: (value) => secrets.add(value),
      fetch: editorFetch,
      log: (server, line) => output.appendLine(`[${server}] ${secrets.redact(line)}`),
    },
    serverSource(memory, grants),
    () => panel.statusChanged(),
  );
  const conversation = new Conversation(chatFolder(context), { ...shared, servers });
  const choice = new ModelChoice(models, keys, conversation);
  const panel = new Panel(context.extensionUri, conversation, choice, () =>
    secrets.redactAll(statusOf(servers)),
  );

  context.subscriptions.push(
    output,
    vscode.window.registerWebviewViewProvider('rootbound.chat', panel),
    registerCommands({ ...shared, conversation, servers, choice, memory, documents, output }),
    documents.register(),
    watchServers(servers),
    onSettingsChange(() => panel.statusChanged()),
  );
  shutDown = () => Promise.allSettled([conversation.close(), servers.close()]);
}

export async function deactivate(): Promise<void> {
  await shutDown?.();
}
