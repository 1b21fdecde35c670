import * as vscode from 'vscode';
import type { Servers } from '../../mcp/servers.ts';
import type { Conversation } from '../agent/conversation.ts';
import type { Grants } from '../guard/grants.ts';
import type { Memory } from '../guard/memory.ts';
import { reviewGrants } from './grants.ts';
import type { ModelChoice } from './model-choice.ts';
import { chooseRoots } from './roots.ts';
import { pickServer } from './servers.ts';

export interface Commanded {
  conversation: Conversation;
  servers: Servers;
  choice: ModelChoice;
  grants: Grants;
  memory: Memory;
  output: vscode.OutputChannel;
}

/** Every command in package.json. */
export function registerCommands({
  conversation,
  servers,
  choice,
  grants,
  memory,
  output,
}: Commanded): vscode.Disposable {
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
    reviewGrants: () => reviewGrants(grants, conversation.agent.chat.log.id),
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
