import type { JSX } from 'preact';
import { escapeInvisible } from '../../../base/escape-invisible.ts';
import type { Diff } from '../../../core/chat/live.ts';
import { plural, languageOf } from '../../format.ts';
import { t } from '../../../base/l10n/translate.ts';

const KINDS: Record<string, string> = { '+': 'added', '-': 'removed', '@': 'hunk' };

export function DiffView({ diff: { path, lines, omitted } }: { diff: Diff }): JSX.Element {
  return (
    <>
      <h4>{escapeInvisible(path)}</h4>
      <pre class="diff" tabIndex={0} aria-label={t('Diff')} lang={languageOf(lines.join(''))}>
        {lines.map((line, index) => (
          <div key={index} data-kind={KINDS[line.charAt(0)]}>
            {line.startsWith('@')
              ? t('Line {line}', { line: line.slice(1) })
              : escapeInvisible(line)}
          </div>
        ))}
        {lines.length === 0 && <div data-kind="hunk">{t('No line changes.')}</div>}
        {omitted > 0 && (
          <div data-kind="hunk">{plural(omitted, t('1 more line'), t('{count} more lines'))}</div>
        )}
      </pre>
    </>
  );
}
