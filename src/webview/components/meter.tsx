import type { JSX } from 'preact';
import { formatCost, formatCount } from '../format.ts';
import type { State } from '../reducer.ts';

/** How full the window is, and what the chat has used so far. */
export function Meter({ usage, context }: Pick<State, 'usage' | 'context'>): JSX.Element | null {
  const { used, window } = context;
  if (used === 0) return null;
  const percent = window && Math.min(100, Math.ceil((100 * used) / window));
  const exact = (count: number): string => count.toLocaleString('en');
  return (
    <span class="meter">
      {window && (
        <span class="context" title={`Context window: ${exact(used)} of ${exact(window)} tokens`}>
          <svg viewBox="0 0 12 12" role="img" aria-label="Context window">
            <circle cx="6" cy="6" r="4.5" />
            <circle cx="6" cy="6" r="4.5" pathLength={100} stroke-dasharray={`${percent} 100`} />
          </svg>
          {percent}%
        </span>
      )}
      {usage.input > 0 && (
        <span
          class="tokens"
          title={`${exact(usage.input)} tokens in, ${exact(usage.cacheRead)} of them cached; ${exact(usage.output)} out`}
        >
          ↑{formatCount(usage.input)} ↓{formatCount(usage.output)}
        </span>
      )}
      <span class="cost" title="The cost of this chat. Prices can be set in rootbound.models.">
        {usage.cost === undefined ? 'cost unknown' : formatCost(usage.cost)}
      </span>
    </span>
  );
}
