import type { JSX } from 'preact';
import type { Meter } from '../../../core/chat/meter.ts';
import { formatCost, formatCount, formatExact } from '../../format.ts';
import { t } from '../../../base/l10n/translate.ts';

/** How full the window is, and what the chat has used so far. */
export function MeterView({ usage, used, window }: Meter): JSX.Element | null {
  if (used === 0) return null;
  const percent = window && Math.min(100, Math.ceil((100 * used) / window));

  return (
    <span class="meter">
      {window && (
        <span
          class="context"
          title={t('Context window: {used} of {window} tokens', {
            used: formatExact(used),
            window: formatExact(window),
          })}
        >
          <svg viewBox="0 0 12 12" role="img" aria-label={t('Context window')}>
            <circle cx="6" cy="6" r="4.5" />
            <circle cx="6" cy="6" r="4.5" pathLength={100} stroke-dasharray={`${percent} 100`} />
          </svg>
          {percent}%
        </span>
      )}
      {usage.input > 0 && (
        <span
          class="tokens"
          title={t('{input} tokens in, {cacheRead} of them cached; {output} out', {
            input: formatExact(usage.input),
            cacheRead: formatExact(usage.cacheRead),
            output: formatExact(usage.output),
          })}
        >
          ↑{formatCount(usage.input)} ↓{formatCount(usage.output)}
        </span>
      )}
      <span class="cost" title={t('The cost of this chat. Prices can be set in rootbound.models.')}>
        {usage.cost === undefined ? t('cost unknown') : formatCost(usage.cost)}
      </span>
    </span>
  );
}
