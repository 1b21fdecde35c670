import path from 'node:path';
import type { Chat } from '../chat/chat.ts';
import type { ChatEvent, EventOf } from '../chat/events.ts';
import { titleOf } from '../chat/title.ts';
import type { Actor } from './actor.ts';

/**
 * Gives a branch, whose log begins as a copy of the original's, a title that is not among `titles`,
 * and the trace, undos and file versions of the calls that it has copied.
 */
export async function startBranch(
  { chat, env }: Actor,
  original: Chat,
  message: EventOf<'user'>,
  titles: readonly string[],
): Promise<void> {
  const dropped = original.events.slice(chat.log.length);
  const from = path.basename(original.log.file);
  const forked = { type: 'forked', from, number: 1 } satisfies ChatEvent;
  while (titles.includes(titleOf([forked, message]))) forked.number++;
  chat.append(forked);
  const calls = chat.events.flatMap((event) =>
    event.type === 'run' || event.type === 'receipt' ? [event.call] : [],
  );
  chat.trace.inherit(original.trace, new Set(calls));
  for (const event of undosOf(calls, dropped)) chat.append(event);
  if (chat.events.some((event) => 'manifest' in event && event.manifest)) {
    const changes = await env.changes();
    await changes.storeOf(chat.log.id).inherit(changes.storeOf(original.log.id));
  }
}

/** The events of the undos that are about these calls. A branch needs them, as the disk reflects them. */
function undosOf(calls: readonly string[], events: readonly ChatEvent[]): ChatEvent[] {
  const ids = new Set<string>();
  return events.filter((event) => {
    if (event.type === 'undo' && event.calls.some((call) => calls.includes(call)))
      ids.add(event.id);
    return (event.type === 'undo' || event.type === 'undone') && ids.has(event.id);
  });
}
