import * as vscode from 'vscode';
import type { Server } from '../mcp/server.ts';
import { isJsonObject } from '../base/json.ts';
import type { Attachment } from '../core/chat/events.ts';
import { changeAccess } from './servers/access.ts';
import { addServer } from './servers/entries/add.ts';
import { importServers } from './servers/entries/import.ts';
import { moveEntry } from './servers/entries/move-entry.ts';
import { removeServer } from './servers/entries/remove.ts';
import { markReadOnlyTools } from './servers/read-only.ts';
import { fileAttachment, problemsAttachment, selectionAttachments } from './panel/attachments.ts';
import { runByHand, type ToolAt } from './servers/run-tool.ts';
import { reviewGrants } from './servers/grants.ts';
import { browseChats, deleteChat, exportChat, renameChat, shownChat } from './panel/history.ts';
import { ModelChoice } from './models/choice.ts';
import { showError, type EditorContext } from './context.ts';
import { quoteServerName } from './dialogs/escape.ts';
import { askInput } from './dialogs/input.ts';
import {
  openResource,
  promptAttachment,
  resourceAttachment,
  type PromptAt,
  type ResourceAt,
} from './servers/resources.ts';
import { compactChat } from '../core/agent/context/compact-command.ts';
import { markTools } from '../core/permissions/switches.ts';
import { pickRoots } from './servers/roots.ts';
import { pickServer } from './servers/pick-server.ts';
import { saveSetting } from './settings.ts';
import { uriOf } from './panel/text-editor.ts';
import { fileAt } from '../core/tools/files/whole-file.ts';
import { revealEntry } from './servers/entries/reveal.ts';
import { decideOnTools, reviewChangedTools, showToolChange } from './servers/tool-review.ts';
import { openForms } from './dialogs/open-forms.ts';
import { BUILT_IN_SERVER } from '../mcp/config/server-config.ts';
import { openHome } from './servers/home.ts';
import { reopenInWsl } from './wsl.ts';
import { t } from '../base/l10n/translate.ts';

type Commands = Record<string, (...given: never[]) => unknown>;

/** Runs any command in package.json. */
export async function runCommand(editor: EditorContext, id: string, given: never[]): Promise<void> {
  const run = commandsOf(editor)[id.slice('rootbound.'.length)];
  if (!run) throw new Error(t('There is no command {id}.', { id }));
  await run(...given);
}

/** Returns the commands by their names in package.json, without the `rootbound.` prefix. */
export function commandsOf(editor: EditorContext): Commands {
  return { ...chatCommands(editor), ...serverCommands(editor) };
}

function chatCommands(editor: EditorContext): Commands {
  const { openChats, servers, draft, workspace, secrets } = editor;
  const choice = new ModelChoice(editor);
  const focus = (): Thenable<unknown> => vscode.commands.executeCommand('rootbound.chat.focus');
  const attach = async (...attachments: (Attachment | undefined)[]): Promise<void> => {
    draft.attach(...attachments.filter((attachment) => attachment !== undefined));
    await focus();
  };
  return {
    async newChat() {
      openChats.startNew();
      await focus();
    },
    stop: () => (openChats.agent.busy ? openChats.agent.stop() : openChats.stopAll()),
    async showActiveChat() {
      const { agents } = openChats;
      const active = agents.find(({ awaitsUser }) => awaitsUser) ?? agents.find(({ busy }) => busy);
      if (active && active !== openChats.agent) openChats.open(active.chat.log.file);
      if (openForms.waiting.length > 0) openForms.reopen();
      else await focus();
    },
    showHistory: async () => (await browseChats(openChats)) && focus(),
    compactChat: () => compactChat(openChats.agent),
    renameChat: () => renameChat(openChats, shownChat(openChats)),
    exportChat: () => exportChat(openChats, shownChat(openChats)),
    deleteChat: () => deleteChat(openChats, shownChat(openChats)),
    addToChat: async () => attach(...(await selectionAttachments(workspace, secrets))),
    /**
     * The explorer passes the clicked file and all the selected files, and an `@` suggestion passes
     * a path.
     */
    async addFileToChat(file: vscode.Uri | string, selected?: vscode.Uri[]) {
      const uri =
        typeof file === 'string' ? await uriOf(workspace, await fileAt(workspace, file)) : file;
      // A file that is refused is reported, and does not keep the others from being attached.
      for (const each of selected?.length ? selected : [uri])
        await fileAttachment(workspace, each)
          .then(attach)
          .catch((error: unknown) => showError(editor, error));
    },
    attachProblems: async () => attach(await problemsAttachment(workspace)),
    chooseModel: () => choice.choose(),
    setApiKey: () => choice.enterKey(),
    runTool: (at?: ToolAt) => runByHand(editor, at),
    reopenForm: () => openForms.reopen(true),
    cancelForm: (key?: 'escape') => (key ? openForms.escape() : openForms.cancel()),
    usePrompt: async (at: PromptAt) => attach(await promptAttachment(servers, at)),
    attachResource: async (at: ResourceAt) => attach(await resourceAttachment(servers, at)),
    openResource: (at: ResourceAt) => openResource(editor, at),
    toggleReadOnly: () => saveSetting('readOnly', !editor.settings().readOnly || undefined),
    openSettings: () =>
      vscode.commands.executeCommand('workbench.action.openSettings', '@ext:rootbound.rootbound'),
  };
}

function serverCommands(editor: EditorContext): Commands {
  const { context, openChats, servers, discovery, logs } = editor;
  const { secrets: vault, globalStorageUri } = context;
  const { signal } = new AbortController();
  const onOne =
    (act: (server: Server, name: string) => unknown) =>
    async (given: unknown): Promise<void> => {
      const server = await pickServer(servers, given);
      if (server) await act(server, server.config.name);
      await servers.refresh();
    };
  const namedBy = (given: unknown): Server | undefined =>
    servers.named(isJsonObject(given) ? given.server : given);
  const favourite =
    (marked: boolean) =>
    ({ server, tool }: ToolAt): Promise<void> => {
      const config = servers.named(server)?.config;
      if (config) markTools(editor.ledger, 'favourite', config, [tool], marked);
      return servers.refresh();
    };
  const restart = async (server: Server, name: string): Promise<void> => {
    await server.stop('idle');
    await servers.start(signal, { name });
  };

  return {
    addServer: () => addServer(servers, vault),
    importServers: () => importServers(servers, vault, globalStorageUri),
    removeServer: onOne((server) => removeServer(editor, server)),
    moveEntry: (given: unknown) => moveEntry(editor, given),
    editServer: onOne((_, name) => revealEntry(discovery, name)),
    startServers: () => servers.startAll(),
    startServer: onOne((server, name) =>
      // A server that runs already is only marked as the user's, so that it is not stopped when idle.
      server.state.type === 'ready' ? servers.start(signal, { name }) : restart(server, name),
    ),
    stopServer: onOne((server) => server.stop('stopped')),
    restartServer: onOne(restart),
    async restartServers() {
      await servers.reset(({ state }) => state.type !== 'withheld' || state.why !== 'stopped');
      await servers.start(signal);
    },
    signIn: onOne((_, name) => servers.ready(name, true)),
    signOut: onOne((server) => server.signOut()),
    enterInputs: onOne(async (server, name) => {
      if (server.config.inputs.length === 0)
        throw new Error(t('{name} has no inputs.', { name: quoteServerName(name) }));
      // A value that the editor gives is not asked for, since each start fetches it anew.
      for (const input of server.config.inputs.filter(({ source }) => !source)) {
        const value = await askInput(server.config, input, signal);
        if (value === undefined) return;
        await vault.store(input.slot, value);
      }
      await restart(server, name);
    }),
    chooseRoots: onOne((server) => pickRoots(editor.ledger, server)),
    changeAccess: (given: unknown) =>
      given === BUILT_IN_SERVER
        ? vscode.commands.executeCommand(
            'workbench.action.openSettings',
            'rootbound.commands.access',
          )
        : onOne((server) => changeAccess(editor.ledger, server))(given),
    reopenInWsl,
    openServerHome: onOne(openHome),
    reviewGrants: () => reviewGrants(editor, openChats.agent.chat.log.id),
    favouriteTool: favourite(true),
    unfavouriteTool: favourite(false),
    reviewChangedTools: (given: unknown) => reviewChangedTools(editor, namedBy(given)),
    acceptTools: (uri: vscode.Uri) => decideOnTools(editor, 'accept', uri),
    keepToolsWithheld: (uri: vscode.Uri) => decideOnTools(editor, 'keep', uri),
    acceptSomeTools: (uri: vscode.Uri) => decideOnTools(editor, 'choose', uri),
    stopPinning: (uri: vscode.Uri) => decideOnTools(editor, 'unpin', uri),
    showToolChange: onOne((server) => showToolChange(editor, server)),
    async markReadOnlyTools() {
      await servers.listAll();
      await markReadOnlyTools(servers.all);
    },
    showLog: (given: unknown) => logs.show(namedBy(given)?.config.name),
  };
}
