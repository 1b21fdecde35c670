import type { ChatEvent, EventOf } from './events.ts';

export type Queue = readonly EventOf<'queued'>[];

/** The messages that wait for their turn after this event. A branch leaves them to its original. */
export function queueAfter(queue: Queue, event: ChatEvent): Queue {
  if (event.type === 'queued') return [...queue, event];
  if (event.type === 'unqueued') return queue.filter(({ id }) => id !== event.id);
  return event.type === 'forked' ? [] : queue;
}
