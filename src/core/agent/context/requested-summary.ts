import { phrase } from '../../../base/l10n/phrase.ts';
import type { Chat } from '../../chat/chat.ts';
import type { ChatEvent, Ending } from '../../chat/events.ts';
import { Failure } from '../../chat/failure.ts';
import { userMessage, type Model } from '../../models/model.ts';
import { sizeOf } from '../../models/tokens.ts';
import { calibration } from './compaction.ts';
import { viewOf } from './messages.ts';
import { summarise } from './summary.ts';

export const NOTHING_TO_SUMMARISE = phrase('This chat has nothing new to summarise.');

/**
 * Does the work of a `/compact` turn. The model's view changes only with the one event at the end, so
 * a failure or Stop leaves it as it was.
 */
export async function summariseOnRequest(
  chat: Chat,
  model: Model,
  keep: string,
  signal: AbortSignal,
): Promise<Ending> {
  const { exchanges, refused } = viewOf(chat.events, model.window);
  // A message that was refused as too large is left out, as it is once a new message follows.
  const seen = exchanges.at(-1) === refused ? exchanges.slice(0, -1) : exchanges;
  const messages = seen.flatMap((exchange) => exchange.messages);
  if (messages.length === 0) throw new Failure(NOTHING_TO_SUMMARISE);

  const through = chat.log.length;
  const ratio = calibration(chat.events, model.name);
  const text = await summarise(chat, model, messages, model.window / ratio, signal, { keep });
  const { system = '', tools = [] } = chat.events.findLast((event) => event.type === 'setup') ?? {};
  const estimate = Math.round(sizeOf({ system, tools, messages: [userMessage(text)] }) * ratio);
  chat.append({ type: 'summary', text, through, requested: true, estimate });
  return followsPlan(chat.events) ? { reason: 'answered', plan: true } : { reason: 'answered' };
}

/** Only the last turn has the button that carries out a plan, so a summary has to take it over. */
function followsPlan(events: readonly ChatEvent[]): boolean {
  const begun = events.findLastIndex(({ type }) => type === 'user' || type === 'resume');
  return events
    .slice(begun + 1)
    .some(
      (event) => event.type === 'end' && event.ending.reason === 'answered' && event.ending.plan,
    );
}
