import * as vscode from 'vscode';
import {
  viewMessage,
  type Delta,
  type HostMessage,
  type ViewMessage,
} from '../../webview/protocol.ts';
import { textOf } from '../chat/events.ts';
import { messageOf } from '../chat/failure.ts';
import { Attention } from './attention.ts';
import type { Commanded } from './commands.ts';
import { pageOf } from './page.ts';
import { plain } from './plain.ts';
import { statusOf } from './status.ts';
import { act, suggestionsFor, type Action } from './suggestions.ts';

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
  signIn: 'rootbound.signIn',
  add: 'rootbound.addServer',
  import: 'rootbound.importServers',
};

/** Shows the conversation in the sidebar. The page holds no state that a snapshot cannot restore. */
export class Panel implements vscode.WebviewViewProvider {
  private view: vscode.WebviewView | undefined;
  private pending: Delta[] = [];
  private sequence = 0;
  private readonly attention = new Attention();

  private suggested: { typed: string; actions: Action[] } = { typed: '', actions: [] };

  constructor(private readonly parts: Commanded) {
    parts.conversation.listen((change) => {
      if (change.type === 'opened') this.sendSnapshot();
      else this.queue(change);
      if (change.type === 'live' || change.type === 'opened') this.callForAttention();
    });
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    const assets = vscode.Uri.joinPath(this.parts.context.extensionUri, 'dist', 'webview');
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
    this.queue(this.status());
  }

  private status(): Delta {
    const { secrets, servers, draft } = this.parts;
    return { type: 'status', status: secrets.redactAll(statusOf(servers, draft)) };
  }

  private async handle(message: ViewMessage): Promise<void> {
    const {
      conversation: { agent },
      choice,
      draft,
      servers,
      documents,
    } = this.parts;
    switch (message.type) {
      case 'ready':
        return this.sendSnapshot();
      case 'send': {
        const attachments = [...draft.attachments];
        const turn = agent.send(message.text, attachments);
        draft.detach(...attachments);
        return turn;
      }
      case 'detach':
        return draft.detach(draft.attachments[message.index]);
      case 'preview': {
        const { label = '', parts = [] } = draft.attachments[message.index] ?? {};
        return documents.show(label, 'attached', textOf(parts));
      }
      case 'resource':
        return vscode.commands.executeCommand('rootbound.openResource', message);
      case 'suggest': {
        const { typed } = message;
        this.suggested = { typed, actions: await suggestionsFor(typed, servers) };
        return this.queue({ type: 'suggestions', typed, suggestions: this.suggested.actions });
      }
      case 'choose': {
        const action = this.suggested.actions[message.index];
        return action && act(action);
      }
      case 'resume':
        return agent.resume();
      case 'stop':
        return agent.stop();
      case 'answer':
        return agent.chat.answer(message.question, message.answer);
      case 'command':
        return vscode.commands.executeCommand(COMMANDS[message.name], message.server);
      case 'look':
        return this.queue({ type: 'offerings', offerings: await choice.offer() });
      case 'take':
        return choice.take(message.model);
    }
  }

  private callForAttention(): void {
    this.attention.update(this.view, this.parts.conversation.agent.chat.live.questions);
  }

  private sendSnapshot(): void {
    const { events, draft, live } = this.parts.conversation.agent.chat;
    this.pending = [];
    this.post({
      type: 'snapshot',
      sequence: ++this.sequence,
      deltas: [
        ...events.map((event): Delta => ({ type: 'event', event })),
        ...draft.map((fragment): Delta => ({ type: 'fragment', fragment })),
        { type: 'live', live },
        this.status(),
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
