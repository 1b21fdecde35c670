// The modal dialogs that come before an undo.
import * as vscode from 'vscode';
import { localize, t } from '../../base/l10n/translate.ts';
import type { AnswerTo, QuestionOf } from '../../core/chat/questions/question.ts';
import { clip, quoted } from './escape.ts';

const MAX_LISTED = 10;

export async function conflictsDialog({
  conflicts,
  redo,
}: QuestionOf<'conflicts'>): Promise<AnswerTo<'conflicts'>> {
  const lines = conflicts.map(({ path: name, why }) => {
    const file = clip(name, 80);
    return {
      changed: t('{file} has changed since', { file }),
      unsaved: t('{file} has unsaved edits, which stay in its editor', { file }),
      partial: t('{file} may hold the only copy of something that the call destroyed', { file }),
      author: t('{file} may have been changed by you or another program', { file }),
    }[why];
  });
  const [question, promise, anyway] = redo
    ? [
        t('Redo would replace changes that were made in other ways.'),
        t('Whatever is replaced is kept, and Undo again brings it back.'),
        t('Redo Anyway'),
      ]
    : [
        t('Undo would replace changes that were made in other ways.'),
        t('Whatever is replaced is kept, and Redo brings it back.'),
        t('Undo Anyway'),
      ];
  const choice = await vscode.window.showWarningMessage(
    question,
    { modal: true, detail: `${listOf(lines)}\n\n${promise}` },
    { title: t('Keep These Files'), overwrite: false },
    { title: anyway, overwrite: true },
  );
  return choice ? { type: 'conflicts', overwrite: choice.overwrite } : { type: 'deny' };
}

export async function resendDialog({
  paths,
  lasting,
}: QuestionOf<'resend'>): Promise<AnswerTo<'resend'>> {
  const detail = [
    listOf(paths),
    lasting.length > 0 && `${t('This cannot be undone:')}\n${listOf(lasting.map(localize))}`,
  ];
  const choice = await vscode.window.showWarningMessage(
    t('The turns that you leave behind changed files. Undo that first?'),
    { modal: true, detail: detail.filter(Boolean).join('\n\n') },
    { title: t('Undo and Resend'), undo: true },
    { title: t('Keep and Resend'), undo: false },
  );
  return choice ? { type: 'resend', undo: choice.undo } : { type: 'deny' };
}

function listOf(lines: readonly string[]): string {
  const more =
    lines.length > MAX_LISTED
      ? `\n${t('and {count} more', { count: lines.length - MAX_LISTED })}`
      : '';
  const shown = lines.slice(0, MAX_LISTED).map((line) => clip(line.replace(/\s+/g, ' '), 200));
  return quoted(shown.join('\n')) + more;
}
