// Puts a chat's typed reasons and endings into words, with the next steps that a terminal has.
import { phrase, sentence } from '../../base/l10n/phrase.ts';
import { localize, t } from '../../base/l10n/translate.ts';
import { formatCost, formatCount } from '../../base/text/format.ts';
import type { ChangedFile, Ending, Remedy } from '../../core/chat/events.ts';
import type { Activity, Retry } from '../../core/chat/live.ts';
import { describeGap } from '../../core/chat/receipt-text.ts';
import { ownSettingsFile } from '../platform/settings.ts';

export function describeActivity(activity: Activity): string {
  switch (activity.type) {
    case 'idle':
    case 'tools':
    case 'elsewhere':
      return '';
    case 'servers':
      return activity.names.length > 0
        ? t('Waiting for {names} to start…', { names: activity.names.join(', ') })
        : t('Getting ready…');
    case 'loading':
      return t('Loading the model…');
    case 'model':
      return t('Waiting for the model…');
    case 'retry':
      return localize(sentence(activity.why));
    case 'summary':
      return t('Summarising the conversation…');
  }
}

export function describeRetry({ why, until }: Retry): string {
  const seconds = Math.ceil((until - Date.now()) / 1000);
  return localize(phrase('{why}. Trying again in {seconds} s.', { why, seconds }));
}

/** Returns an empty text for an ending that needs no words. */
export function describeEnding(ending: Ending): string {
  const paused = (why: string): string => `${why} ${t('rootbound run --continue goes on.')}`;
  switch (ending.reason) {
    case 'answered':
    case 'steered':
      return '';
    case 'failed':
      return localize(ending.phrase ?? ending.message);
    case 'cap':
      return paused(t('Paused at the limit of {count} steps.', { count: ending.steps }));
    case 'tokens':
      return paused(
        t('Paused at the limit of {limit} tokens in one turn.', {
          limit: formatCount(ending.limit),
        }),
      );
    case 'cost':
      return paused(
        t('Paused at the limit of {limit} for this chat.', { limit: formatCost(ending.limit) }),
      );
    case 'repeat':
      return paused(
        t('Paused, because the same call of {tool} had the same result three times.', {
          tool: ending.tool,
        }),
      );
    case 'length':
      return paused(t('The reply was cut off at its length limit.'));
    case 'interrupted':
      return paused(t('This turn was interrupted.'));
    case 'stopped':
      return t('Stopped.');
    case 'refusal':
      return t('The model refused to answer. Rephrase, or start a new chat.');
  }
}

/** Says what takes the place of the panel's button. The other remedies come up as questions. */
export function describeRemedy(remedy: Remedy | undefined): string | undefined {
  switch (remedy) {
    case 'key':
      return t('Set ROOTBOUND_API_KEY to the key.');
    case 'model':
      return t('--model chooses another model.');
    case 'settings':
      return t('The settings of the command line are in {file}.', { file: ownSettingsFile() });
    case 'log':
      return t("--verbose shows the servers' logs.");
    case 'access':
      return t('"access" in a server\'s entry, or rootbound.commands.access, can allow more.');
    default:
      return undefined;
  }
}

export function describeChange({
  kind,
  path,
  from,
  added,
  removed,
  count,
  by,
  gap,
}: ChangedFile): string {
  const name = from ? `${from} → ${path}` : path;
  const verb = {
    created: t('created'),
    changed: t('changed'),
    deleted: t('deleted'),
    renamed: t('renamed'),
  }[kind];
  return [
    `${verb}: ${gap ? localize(describeGap(name, gap)) : name}`,
    added && `+${added}`,
    removed && `-${removed}`,
    count && `(${count === 1 ? t('1 file') : t('{count} files', { count })})`,
    gap && gap !== 'regenerable' && t('This cannot be undone.'),
    by === 'unknown' && t('It is not known who changed this.'),
  ]
    .filter(Boolean)
    .join(' ');
}
