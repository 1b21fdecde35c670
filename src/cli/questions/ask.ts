import { t } from '../../base/l10n/translate.ts';
import type { Chat } from '../../core/chat/chat.ts';
import { conflictText } from '../../core/chat/questions/conflict-text.ts';
import type { Answer, Question, QuestionOf } from '../../core/chat/questions/question.ts';
import type { Dialog } from '../terminal/dialog.ts';
import { askAccess, askCall, askHost, askLoss } from './calls.ts';
import { askCredentials, askForm, askInput } from './forms.ts';
import {
  askConsent,
  askPage,
  askPageDone,
  askReply,
  askSampling,
  askUnconfined,
} from './servers.ts';

/** Shows one of the core's questions in the terminal. */
export function askInTerminal(dialog: Dialog, question: Question, chat: Chat): Promise<Answer> {
  switch (question.type) {
    case 'call':
      return askCall(dialog, question, chat);
    case 'host':
      return askHost(dialog, question);
    case 'access':
      return askAccess(dialog, question);
    case 'loss':
      return askLoss(dialog, question);
    case 'form':
      return askForm(dialog, question.form);
    case 'input':
      return askInput(dialog, question);
    case 'credentials':
      return askCredentials(dialog, question.need);
    case 'consent':
      return askConsent(dialog, question);
    case 'unconfined':
      return askUnconfined(dialog, question);
    case 'sampling':
      return askSampling(dialog, question.request);
    case 'reply':
      return askReply(dialog, question);
    case 'openPage':
    case 'signIn':
      return askPage(dialog, question);
    case 'page':
      return askPageDone(dialog, question);
    case 'conflicts':
      return askConflicts(dialog, question);
    // Only the panel can send a message again.
    case 'resend':
      return Promise.resolve({ type: 'deny' });
  }
}

function askConflicts(dialog: Dialog, asked: QuestionOf<'conflicts'>): Promise<Answer> {
  const { question, lines, promise, anyway } = conflictText(asked);
  dialog.title(question);
  for (const line of lines) dialog.note(`- ${line}`);
  dialog.note(promise);
  return dialog.choose<Answer>(
    [anyway, { type: 'conflicts', overwrite: true }],
    [t('Cancel'), { type: 'deny' }],
    [[t('Keep These Files'), { type: 'conflicts', overwrite: false }]],
  );
}
