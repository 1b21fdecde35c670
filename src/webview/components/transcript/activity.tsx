import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Activity, Fragment } from '../../../core/chat/live.ts';
import { formatElapsed } from '../../format.ts';
import { Icon } from '../icon.tsx';
import { localize, t } from '../../../base/l10n/translate.ts';
import { sentence } from '../../../base/l10n/phrase.ts';

interface Props {
  activity: Activity;
  /** The kind of text that is streaming, if any. */
  streaming: Fragment['type'] | undefined;
}

export function ActivityLine({ activity, streaming }: Props): JSX.Element {
  const text = streaming === 'text' ? '' : streaming ? t('Thinking…') : textOf(activity);
  return (
    <div class="activity">
      {text && <Icon name="loading" />}
      <span role="status">{text}</span>
      {text && 'since' in activity && <Elapsed key={activity.since} since={activity.since} />}
      {activity.type === 'retry' && <Remaining until={activity.until} />}
    </div>
  );
}

function textOf(activity: Activity): string {
  switch (activity.type) {
    case 'idle':
    case 'tools':
      return '';
    case 'elsewhere':
      return t('Running in another window…');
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

/** A local model can take minutes, and a clock shows that nothing is stuck. */
function Elapsed({ since }: { since: number }): JSX.Element {
  const elapsed = useNow() - since;
  return <span class="aside">{elapsed >= 5000 && formatElapsed(elapsed)}</span>;
}

function Remaining({ until }: { until: number }): JSX.Element {
  const seconds = Math.max(1, Math.ceil((until - useNow()) / 1000));
  return (
    <span class="aside">
      {t('Trying again in {time}', { time: formatElapsed(1000 * seconds) })}
    </span>
  );
}

function useNow(): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 1000);
    return () => clearInterval(timer);
  }, []);
  return now;
}
