import type { ChatEvent } from './events.ts';
import { t } from '../../base/l10n/translate.ts';

const MAX_TITLE = 80;

/** Returns the name that the user gave a chat, or else the start of its first message. */
export function titleOf(events: readonly ChatEvent[]): string {
  const named = events.findLast((event) => event.type === 'title' || event.type === 'forked');
  if (named?.type === 'title') return named.text;
  // A branch is named after its own first message, which distinguishes it from the original.
  const own = events.slice(named ? events.lastIndexOf(named) : 0);
  const first = own.find((event) => event.type === 'user' || event.type === 'manual');
  const words =
    first?.type === 'manual' ? first.offer.tool : first?.text || first?.attachments?.[0]?.label;
  const title = (words ?? '').trim().slice(0, MAX_TITLE).replace(/\s+/g, ' ').toWellFormed();
  if (!named) return title;
  // The number comes first, because a narrow panel cuts off the end of a title.
  const { number } = named;
  return number
    ? t('Branch {number}: {title}', { number, title })
    : t('{title} (branch)', { title });
}
