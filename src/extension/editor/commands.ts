import * as vscode from 'vscode';
import type { Servers } from '../../mcp/servers.ts';
import type { Conversation } from '../agent/conversation.ts';
import type { ModelChoice } from './model-choice.ts';

export interface Commanded {
  conversation: Conversation;
  servers: Servers;
  choice: ModelChoice;
  output: vscode.OutputChannel;
}

/** Every command in package.json. */
export function registerCommands({
  conversation,
  servers,
  choice,
  output,
}: Commanded): vscode.Disposable {
  const commands: Record<string, () => unknown> = {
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
