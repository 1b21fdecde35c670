import type { JSX } from 'preact';
import { escapeInvisible } from '../../../base/escape-invisible.ts';
import { Choice, respond, type Asked } from '../cards.tsx';
import { Icon } from '../icon.tsx';
import { Name, Sentence } from '../sentence.tsx';
import { localize, t } from '../../../base/l10n/translate.ts';

/** Asks before a change to a file of which no copy can be made. */
export function LossCard({ id, server, tool, path, folder, cause }: Asked<'loss'>): JSX.Element {
  const isServer = server !== 'workspace';
  return (
    <section class="card" aria-label={t('Approve a change that cannot be undone')}>
      <h3>
        <Sentence
          text={t('Let {server} change {path}?')}
          server={<Name>{escapeInvisible(isServer ? server : (tool ?? ''))}</Name>}
          path={<Name>{escapeInvisible(path)}</Name>}
        />
      </h3>
      <p class="notice" role="alert">
        <Icon name="warning" />
        {t('This change cannot be undone, because {why}.', {
          why: escapeInvisible(localize(cause)),
        })}
      </p>
      <p class="hint">
        {tool === undefined && `${t('No call is running.')} `}
        {isServer
          ? t('Allow holds until the server stops. After Deny, the file is read-only to it.')
          : t('Allow holds for this call. After Deny, the file is read-only to it.')}
      </p>
      <Choice question={id} answer={{ type: 'loss' }} />
      {folder !== undefined && (
        <div class="actions more">
          <button class="link" onClick={() => respond(id, { type: 'loss', folder: true })}>
            {folder === '.'
              ? t('Allow for the whole workspace')
              : t('Allow for all of {folder}', { folder: escapeInvisible(`${folder}/`) })}
          </button>
        </div>
      )}
    </section>
  );
}
