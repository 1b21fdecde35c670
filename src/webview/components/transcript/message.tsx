import type { JSX } from 'preact';
import { useContext, useState } from 'preact/hooks';
import type { EventOf } from '../../../core/chat/events.ts';
import { languageOf } from '../../format.ts';
import { ask, persisted, usePersistedState } from '../../host.ts';
import { keyOf } from '../../keys.ts';
import { Attachments, SentContext } from '../attachments.tsx';
import { TextField } from '../cards.tsx';
import { ChatId } from '../chat-id.ts';
import { Icon, IconButton } from '../icon.tsx';
import { t } from '../../../base/l10n/translate.ts';
import { Link } from '../link.tsx';

interface Props {
  message: EventOf<'user'> & { index: number };
}

/** What the user wrote. An edit is sent in a branch, and this chat stays as it is. */
export function UserMessage({
  message: { text, attachments = [], context, index },
}: Props): JSX.Element {
  const key = `${useContext(ChatId)} ${index}`;
  const [edited, edit] = usePersistedState<string | undefined>(key, undefined);
  // Escape only puts the edit aside, because it is also the key that cancels an IME conversion, and
  // is easily pressed once too often.
  const [isAside, setAside] = usePersistedState<true | undefined>(`${key} aside`, undefined);
  const [isSending, setSending] = useState(false);
  if (edited === undefined || isAside) {
    const open = (): void => {
      edit(edited ?? text);
      setAside(undefined);
    };
    return (
      <>
        <div class="said" data-row={index}>
          <IconButton icon="edit" label={t('Edit and resend')} onClick={open} />
          <div class="user" lang={languageOf(text)}>
            {text}
            <Attachments attachments={attachments} message={index} />
          </div>
        </div>
        <SentContext {...context} />
      </>
    );
  }
  const empty = !edited.trim() && attachments.length === 0;
  // The text leaves the box only when it is in the branch's log, so a cancelled resend loses nothing.
  const resend = (): void => {
    if (isSending) return;
    setSending(true);
    void ask({ type: 'resend', message: index, text: edited.trim() }).then((logged) => {
      setSending(false);
      if (logged && persisted(key) === edited) edit(undefined);
    });
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (keyOf(event) === 'Escape') setAside(true);
    if (keyOf(event) !== 'Enter' || event.shiftKey) return;
    event.preventDefault();
    if (!empty) resend();
  };
  return (
    <div class="card">
      <TextField label={t('Edit and resend')} value={edited} onInput={edit} onKeyDown={onKeyDown} />
      <Attachments attachments={attachments} message={index} />
      <p class="hint">{t('It goes on in a branch. This chat stays as it is.')}</p>
      <div class="actions">
        <button disabled={empty} aria-disabled={isSending} onClick={resend}>
          {t('Resend')}
        </button>
        <button class="secondary" onClick={() => edit(undefined)}>
          {t('Cancel')}
        </button>
      </div>
    </div>
  );
}

export function BranchMark({ from }: { from: string }): JSX.Element {
  return (
    <p class="mark">
      <Icon name="git-branch" />
      {t('Branched here.')}
      <Link message={{ type: 'openChat', name: from }}>{t('Open the original')}</Link>
    </p>
  );
}
