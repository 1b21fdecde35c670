import * as vscode from 'vscode';
import type { Live } from '../chat/live.ts';

/** Shows that something waits for the user while the panel is hidden. */
export class Attention {
  /** One notification stands for everything that waits, until nothing does. */
  private notified = false;

  update(view: vscode.WebviewView | undefined, { length: count }: Live['questions']): void {
    const hidden = !view?.visible;
    // Setting the badge to undefined does not always clear it.
    if (view) view.badge = { value: hidden ? count : 0, tooltip: `${count} waiting for you` };
    if (count === 0 || !hidden) this.notified = false;
    else if (!this.notified) {
      this.notified = true;
      void vscode.window
        .showInformationMessage('Rootbound is waiting for your answer.', 'Show')
        .then((choice) => {
          if (choice) void vscode.commands.executeCommand('rootbound.chat.focus');
        });
    }
  }
}
