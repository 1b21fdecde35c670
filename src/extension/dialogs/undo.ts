// The modal dialogs that come before an undo.
import * as vscode from 'vscode';
import { localize, t } from '../../base/l10n/translate.ts';
import { conflictText } from '../../core/chat/questions/conflict-text.ts';
import type { AnswerTo, QuestionOf } from '../../core/chat/questions/question.ts';
import { clip, quoted } from './escape.ts';

const MAX_LISTED = 10;

export async function conflictsDialog(
  asked: QuestionOf<'conflicts'>,
): Promise<AnswerTo<'conflicts'>> {
  const { question, lines, promise, anyway } = conflictText(asked);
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
