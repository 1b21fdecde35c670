import * as vscode from 'vscode';
import {
  viewMessage,
  type Delta,
  type HostMessage,
  type Status,
  type ViewMessage,
} from '../../webview/protocol.ts';
import type { Conversation } from '../agent/conversation.ts';
import { messageOf } from '../chat/failure.ts';
import { Attention } from './attention.ts';
import type { ModelChoice } from './model-choice.ts';
import { pageOf } from './page.ts';
import { plain } from './plain.ts';

/** Deltas are sent together about once a frame. */
const BATCH_MS = 16;

const COMMANDS = {
  key: 'rootbound.setApiKey',
  model: 'rootbound.chooseModel',
  settings: 'rootbound.openSettings',
  log: 'rootbound.showLog',
  roots: 'rootbound.chooseRoots',
  access: 'rootbound.changeAccess',
  tools: 'rootbound.reviewChangedTools',
  readOnly: 'rootbound.toggleReadOnly',
  grants: 'rootbound.reviewGrants',
  restart: 'rootbound.restartServers',
};

/** Shows the conversation in the sidebar. The page holds no state that a snapshot cannot restore. */
export class Panel implements vscode.WebviewViewProvider {
  private view: vscode.WebviewView | undefined;
  private pending: Delta[] = [];
  private sequence = 0;
  private readonly attention = new Attention();

  constructor(
    private readonly extension: vscode.Uri,
    private readonly conversation: Conversation,
    private readonly choice: ModelChoice,
    private readonly status: () => Status,
  ) {
    conversation.listen((change) => {
      if (change.type === 'opened') this.sendSnapshot();
      else this.queue(change);
      if (change.type === 'live' || change.type === 'opened') this.callForAttention();
    });
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    const assets = vscode.Uri.joinPath(this.extension, 'dist', 'webview');
    this.view = view;
    view.webview.options = {
      enableScripts: true,
      enableForms: false,
      localResourceRoots: [assets],
    };
    view.webview.onDidReceiveMessage((message: unknown) => {
      const parsed = viewMessage.safeParse(message);
      if (!parsed.success) return;
      this.handle(parsed.data).catch((error: unknown) =>
        vscode.window.showErrorMessage(plain(messageOf(error))),
      );
    });
    view.onDidChangeVisibility(() => this.callForAttention());
    view.onDidDispose(() => {
      if (this.view === view) this.view = undefined;
    });
    view.webview.html = pageOf(view.webview, assets);
  }

  statusChanged(): void {
    this.queue({ type: 'status', status: this.status() });
  }

  private async handle(message: ViewMessage): Promise<void> {
    const { agent } = this.conversation;
    switch (message.type) {
      case 'ready':
        return this.sendSnapshot();
      case 'send':
        return agent.send(message.text);
      case 'resume':
        return agent.resume();
      case 'stop':
        return agent.stop();
      case 'answer':
        return agent.chat.answer(message.question, message.answer);
      case 'command':
        return vscode.commands.executeCommand(COMMANDS[message.name], message.server);
      case 'look':
        return this.queue({ type: 'offerings', offerings: await this.choice.offer() });
      case 'take':
        return this.choice.take(message.model);
    }
  }

  private callForAttention(): void {
    this.attention.update(this.view, this.conversation.agent.chat.live.questions);
  }

  private sendSnapshot(): void {
    const { events, draft, live } = this.conversation.agent.chat;
    this.pending = [];
    this.post({
      type: 'snapshot',
      sequence: ++this.sequence,
      deltas: [
        ...events.map((event): Delta => ({ type: 'event', event })),
        ...draft.map((fragment): Delta => ({ type: 'fragment', fragment })),
        { type: 'live', live },
        { type: 'status', status: this.status() },
      ],
    });
  }

  private queue(delta: Delta): void {
    // A hidden page is destroyed, and asks for a snapshot when it is shown again.
    if (!this.view?.visible || this.pending.push(delta) > 1) return;
    setTimeout(() => {
      const deltas = this.pending.splice(0);
      if (deltas.length > 0) this.post({ type: 'deltas', sequence: ++this.sequence, deltas });
    }, BATCH_MS);
  }

  private post(message: HostMessage): void {
    void this.view?.webview.postMessage(message);
  }
}
