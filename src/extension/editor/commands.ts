import * as vscode from 'vscode';
import type { Conversation } from '../agent/conversation.ts';
import type { Surroundings } from '../agent/surroundings.ts';
import type { Memory } from '../guard/memory.ts';
import { changeAccess } from './access.ts';
import type { Documents } from './documents.ts';
import { reviewGrants } from './grants.ts';
import type { ModelChoice } from './model-choice.ts';
import { chooseRoots } from './roots.ts';
import { pickServer } from './servers.ts';
import { saveSetting } from './settings.ts';
import { markReadOnlyTools, reviewChangedTools } from './tool-review.ts';

export interface Commanded extends Surroundings {
  conversation: Conversation;
  choice: ModelChoice;
  memory: Memory;
  documents: Documents;
  output: vscode.OutputChannel;
}

/** Every command in package.json. */
export function registerCommands(parts: Commanded): vscode.Disposable {
  const { conversation, servers, choice, grants, memory, documents, output } = parts;
  const commands: Record<string, (server?: unknown) => unknown> = {
    async newChat() {
      await conversation.startNew();
      await vscode.commands.executeCommand('rootbound.chat.focus');
    },
    stop: () => conversation.agent.stop(),
    chooseModel: () => choice.choose(),
    setApiKey: () => choice.enterKey(),
    async restartServers() {
      await servers.reset();
      await servers.start(new AbortController().signal);
    },
    async chooseRoots(given) {
      const server = await pickServer(servers, given);
      if (server) await chooseRoots(memory, server.config.name);
      await servers.refresh();
    },
    async changeAccess(given) {
      const server = await pickServer(servers, given);
      if (server && (await changeAccess(grants, server.config))) await servers.refresh();
    },
    async reviewGrants() {
      const revoked = await reviewGrants(grants, conversation.agent.chat.log.id);
      await servers.reset(({ config }) =>
        revoked.some(({ type, identity }) => type === 'unconfined' && identity === config.identity),
      );
      await servers.refresh();
    },
    reviewChangedTools: () => reviewChangedTools(parts, documents),
    toggleReadOnly: () => saveSetting('readOnly', !parts.settings().readOnly || undefined),
    async markReadOnlyTools() {
      await servers.start(new AbortController().signal);
      await Promise.all(servers.starting.map((server) => server.start()));
      await markReadOnlyTools(servers.all);
    },
    showLog: () => output.show(true),
    openSettings: () =>
      vscode.commands.executeCommand('workbench.action.openSettings', '@ext:rootbound.rootbound'),
  };
  return vscode.Disposable.from(
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`rootbound.${name}`, run),
    ),
  );
}
