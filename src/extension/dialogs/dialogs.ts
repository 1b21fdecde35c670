import * as vscode from 'vscode';
import { untilAborted } from '../../base/abort.ts';
import type { Host, Vault } from '../../mcp/host.ts';
import type { RequestDialogs } from '../../core/agent/server-questions.ts';
import { openInBrowser, externalAddress } from './browser.ts';
import { textSetting } from '../settings.ts';
import type { VirtualFiles } from '../virtual-files.ts';

export interface NativeDialogs extends RequestDialogs, Pick<Host, 'input' | 'browser'> {
  enqueue<T>(signal: AbortSignal, dialog: () => PromiseLike<T>): Promise<T>;
  /**
   * Shows a dialog that the user has asked for. It opens at once, and servers' later dialogs wait
   * for it.
   */
  showNow<T>(dialog: () => Promise<T>): Promise<T>;
  /** Reports whether a queued dialog waits for the user, such as a consent or a server's input. */
  onDidChangeWaiting: vscode.Event<boolean>;
}

/** Dialogs are queued, because a second quick input would dismiss the first. */
export function nativeDialogs(vault: Vault, virtualFiles: VirtualFiles): NativeDialogs {
  let last: Promise<unknown> = Promise.resolve();
  const waiting = new vscode.EventEmitter<boolean>();
  function enqueue<T>(signal: AbortSignal, dialog: () => PromiseLike<T>): Promise<T> {
    const answer = last.then(() => {
      signal.throwIfAborted();
      waiting.fire(true);
      // An extension cannot close a modal dialog, so an answer that comes after an abort is dropped
      // instead.
      return untilAborted(dialog(), signal);
    });
    last = answer.catch(() => undefined).then(() => waiting.fire(false));
    return untilAborted(answer, signal);
  }

  return {
    enqueue,
    onDidChangeWaiting: waiting.event,
    showNow(dialog) {
      const answer = dialog();
      last = Promise.allSettled([last, answer]);
      return answer;
    },
    fillForm: (form, signal) =>
      enqueue(signal, async () => (await import('./form.ts')).fillForm(form, signal, virtualFiles)),
    async input(server, input, signal) {
      const storedValue = (): PromiseLike<string | undefined> => vault.get(input.slot);
      // The stored value is checked again after the wait, because another server with the same
      // input may be asking for it now.
      return (
        (await storedValue()) ??
        enqueue(
          signal,
          async () =>
            (await storedValue()) ??
            (await import('./input.ts')).askInput(vault, server, input, signal),
        )
      );
    },

    browser: {
      route: externalAddress,
      signIn: async (page, signal) =>
        (await enqueue(signal, async () => (await import('./modals.ts')).signInDialog(page))) &&
        untilAborted(openInBrowser(page.url), signal),
      askCredentials: (need, signal) =>
        enqueue(signal, async () =>
          (await import('./credentials.ts')).askCredentials(need, signal),
        ),
    },

    async confirmSampling(request, signal) {
      if (textSetting('sampling.approval') === 'inline') return 'review';
      const choice = await enqueue(signal, async () =>
        (await import('./modals.ts')).samplingDialog(request),
      );
      if (choice === 'review') await vscode.commands.executeCommand('rootbound.chat.focus');
      return choice;
    },
    async openPage(page, signal) {
      const action = await enqueue(signal, async () =>
        (await import('./modals.ts')).pageDialog(page),
      );
      if (action !== 'accept') return action;
      return (await untilAborted(openInBrowser(page.url), signal)) ? 'accept' : 'cancel';
    },
  };
}
