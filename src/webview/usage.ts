import type { ChatEvent, Usage } from '../extension/chat/events.ts';

export const NO_USAGE: Usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, cost: 0 };

/** A finished request that reports no usage, or has no price, makes the total cost unknown. */
export function withUsageOf(event: ChatEvent, total: Usage): Usage {
  const usage = 'usage' in event ? event.usage : undefined;
  if (!usage)
    return event.type === 'reply' && event.finish === 'complete'
      ? { ...total, cost: undefined }
      : total;
  return {
    input: total.input + usage.input,
    output: total.output + usage.output,
    cacheRead: total.cacheRead + usage.cacheRead,
    cacheWrite: total.cacheWrite + usage.cacheWrite,
    cost:
      total.cost === undefined || usage.cost === undefined ? undefined : total.cost + usage.cost,
  };
}
