// The words of the question that comes before an undo or a redo replaces other changes.
import { t } from '../../../base/l10n/translate.ts';
import { clip } from '../../../base/text/quote.ts';
import type { QuestionOf } from './question.ts';

/** `lines` has one sentence for each file, and `anyway` is the label of the answer that replaces them. */
export function conflictText({ conflicts, redo }: QuestionOf<'conflicts'>): Record<
  'question' | 'promise' | 'anyway',
  string
> & {
  lines: string[];
} {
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
  return { question, lines, promise, anyway };
}
