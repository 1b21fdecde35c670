import type { JSX } from 'preact';
import { escapeInvisible } from '../../../base/escape-invisible.ts';
import type { Receipt } from '../../../core/chat/events.ts';
import { Icon } from '../icon.tsx';
import { ReceiptView } from './receipt.tsx';
import { t } from '../../../base/l10n/translate.ts';

/** What a server has changed outside any call. */
export function IdleReceipt({ receipt }: { receipt: Receipt }): JSX.Element {
  const server = escapeInvisible(receipt.server ?? '');
  const text = receipt.recovered
    ? t('These changes, from when "{server}" ran, could be recorded only now.', { server })
    : receipt.files.every(({ by }) => by)
      ? t('These changed outside any call, while "{server}" ran.', { server })
      : receipt.closing
        ? t('"{server}" changed this as it stopped.', { server })
        : t('"{server}" changed this outside any call.', { server });
  return (
    <div class="undo">
      <p class="mark">
        <Icon name="history" />
        {text}
      </p>
      <ReceiptView receipt={receipt} undoLabel={t('Undo this')} />
    </div>
  );
}
