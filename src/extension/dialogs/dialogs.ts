import type { Answer, Question } from '../../core/chat/questions/question.ts';
import type { EditorContext } from '../context.ts';
import { acceptUnconfined } from '../servers/access.ts';
import { askConsent } from '../servers/consent.ts';
import { askCredentials } from './credentials.ts';
import { fillForm } from './form.ts';
import { askInput } from './input.ts';
import { pageDialog, samplingDialog, signInDialog } from './modals.ts';
import { conflictsDialog, resendDialog } from './undo.ts';

/** Shows a question in one of the editor's own dialogs. */
export async function showDialog(
  editor: EditorContext,
  question: Question,
  signal: AbortSignal,
): Promise<Answer | 'card'> {
  // The question may have been withdrawn while this file was loading.
  signal.throwIfAborted();
  switch (question.type) {
    case 'sampling':
      return samplingDialog(question.request, signal);
    case 'openPage':
      return pageDialog(question.page, signal);
    case 'signIn':
      return signInDialog(question.page, signal);
    case 'conflicts':
      return conflictsDialog(question);
    case 'resend':
      return resendDialog(question);
    case 'form': {
      const result = await fillForm(question.form, signal);
      return result.action === 'accept'
        ? { type: 'form', content: result.content }
        : { type: 'deny', cancelled: result.action === 'cancel' };
    }
    case 'credentials': {
      const credentials = await askCredentials(question.need, signal);
      return credentials ? { type: 'credentials', credentials } : { type: 'deny' };
    }
    case 'input': {
      const value = await askInput(question.server, question.input, signal);
      return value === undefined ? { type: 'deny' } : { type: 'input', value };
    }
    case 'consent': {
      const choice = await askConsent(editor, question.server, question.changed);
      return choice === 'declined'
        ? { type: 'deny' }
        : { type: 'consent', again: choice === 'again' };
    }
    case 'unconfined': {
      const starts = await acceptUnconfined(question.server, question.why, editor.commandMachine);
      return { type: starts ? 'unconfined' : 'deny' };
    }
    case 'call':
    case 'host':
    case 'access':
    case 'loss':
    case 'reply':
    case 'page':
      return 'card';
  }
}
