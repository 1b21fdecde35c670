import * as vscode from 'vscode';
import type { Servers } from '../../mcp/servers.ts';
import type { Conversation } from '../agent/conversation.ts';
import { askForKey } from './keys.ts';

export interface Commanded {
  conversation: Conversation;
  servers: Servers;
  secrets: vscode.SecretStorage;
  output: vscode.OutputChannel;
}

/** Every command in package.json. */
export function registerCommands({
  conversation,
  servers,
  secrets,
  output,
}: Commanded): vscode.Disposable {
  const commands: Record<string, () => unknown> = {
    async newChat() {
      await conversation.startNew();
      await vscode.commands.executeCommand('rootbound.chat.focus');
    },
    stop: () => conversation.agent.stop(),
    async setApiKey() {
      const last = conversation.agent.chat.events.findLast((event) => event.type === 'end')?.ending;
      const wanted = last?.reason === 'failed' && last.remedy === 'key';
      if ((await askForKey(secrets)) && wanted) await conversation.agent.resume();
    },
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
