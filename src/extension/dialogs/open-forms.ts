// The editor has only one quick input, and hides a form when anything else opens there. It reports
// that in the same way as Escape. So Escape is bound to a command that cancels the form, and a form
// that is hidden in any other way waits to be reopened.
import * as vscode from 'vscode';
import { t } from '../../base/l10n/translate.ts';

/** The step that a form has reached. */
export interface FormStep {
  title: string;
  show(): void;
  cancel(): void;
}

class OpenForms {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;
  private visible: FormStep | undefined;
  /** The forms that wait to be reopened, with the latest last. */
  private hidden: FormStep[] = [];

  get waiting(): readonly FormStep[] {
    return this.hidden;
  }

  show(step: FormStep): void {
    this.update(step, this.without(step));
    step.show();
  }

  displaced(step: FormStep): void {
    this.update(this.visible === step ? undefined : this.visible, [...this.without(step), step]);
    const [reopen, cancel] = [t('Reopen'), t('Cancel')];
    void vscode.window
      .showInformationMessage(
        t('This form waits, with your answers: {title}', { title: step.title }),
        reopen,
        cancel,
      )
      .then((choice) => {
        // An extension cannot close its notification, so this one can outlast its form.
        const isOpen = this.hidden.includes(step) || this.visible === step;
        if (choice && !isOpen) sayNoneWaits();
        else if (choice === reopen) this.show(step);
        else if (choice === cancel) step.cancel();
      });
  }

  ended(step: FormStep): void {
    this.update(this.visible === step ? undefined : this.visible, this.without(step));
  }

  reopen(byUser = false): void {
    const step = this.hidden.at(-1);
    if (step) this.show(step);
    else if (byUser && !this.visible) sayNoneWaits();
  }

  /** Cancels the form that is showing, or else the one that waits. */
  cancel(): void {
    const step = this.visible ?? this.hidden.at(-1);
    if (step) step.cancel();
    else sayNoneWaits();
  }

  /**
   * Handles Escape. The key can arrive just after another quick input has replaced the form, and
   * then closes that input instead.
   */
  async escape(): Promise<void> {
    if (this.visible) this.visible.cancel();
    else await vscode.commands.executeCommand('workbench.action.closeQuickOpen');
  }

  private without(step: FormStep): FormStep[] {
    return this.hidden.filter((other) => other !== step);
  }

  private update(visible: FormStep | undefined, hidden: FormStep[]): void {
    const changed = hidden.length !== this.hidden.length;
    [this.visible, this.hidden] = [visible, hidden];
    void vscode.commands.executeCommand('setContext', 'rootbound.formOpen', visible !== undefined);
    if (changed) this.changed.fire();
  }
}

function sayNoneWaits(): void {
  void vscode.window.showInformationMessage(t('That form is no longer waiting.'));
}

export const openForms = new OpenForms();
