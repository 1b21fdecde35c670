import * as vscode from 'vscode';
import type { Agent } from '../../core/agent/agent.ts';
import type { QuestionQueue } from '../../core/chat/questions/question-queue.ts';
import { t } from '../../base/l10n/translate.ts';

const SHOW = 'rootbound.showActiveChat';

/** Shows, outside the panel, that a chat runs or waits for the user. */
export class Attention implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem(
    'rootbound.turn',
    vscode.StatusBarAlignment.Right,
  );
  private state: 'idle' | 'runs' | 'waits' = 'idle';
  private running = false;
  /**
   * Only one notification is shown for all waiting questions, until none is left or the panel is
   * visible.
   */
  private notified = false;

  update(
    view: vscode.WebviewView | undefined,
    agents: readonly Agent[],
    { pending }: QuestionQueue,
  ): void {
    const count = pending.filter(({ isCard }) => isCard).length;
    const running = agents.some(
      ({ chat }) => !['idle', 'elsewhere'].includes(chat.live.activity.type),
    );
    this.showState(pending.length > 0 ? 'waits' : running ? 'runs' : 'idle');
    if (running !== this.running)
      void vscode.commands.executeCommand('setContext', 'rootbound.running', running);
    this.running = running;

    const hidden = !view?.visible;
    // Setting the badge to undefined does not always clear it.
    if (view)
      view.badge = { value: hidden ? count : 0, tooltip: t('{count} waiting for you', { count }) };
    if (count === 0 || !hidden) this.notified = false;
    else if (!this.notified) {
      this.notified = true;
      void vscode.window
        .showInformationMessage(t('Rootbound is waiting for your answer.'), t('Show'))
        .then((choice) => {
          if (choice) void vscode.commands.executeCommand(SHOW);
        });
    }
  }

  dispose(): void {
    this.item.dispose();
  }

  private showState(state: Attention['state']): void {
    if (state === this.state) return;
    this.state = state;
    const { item } = this;
    if (state === 'idle') return item.hide();
    item.name = 'Rootbound';
    item.command = SHOW;
    item.tooltip = t('Show the chat');
    item.text =
      state === 'waits'
        ? `$(bell-dot) ${t('Rootbound waits for you')}`
        : `$(loading~spin) ${t('Rootbound is working')}`;
    item.backgroundColor =
      state === 'waits' ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
    item.show();
  }
}
