import type { JsonObject } from '../../base/json.ts';
import type { Chat } from '../../core/chat/chat.ts';
import { offersIn, type EventOf, type OfferedTool } from '../../core/chat/events.ts';

export interface AskedCall {
  /** The name by which rules know the tool, as `<server>/<tool>`. */
  name: string;
  offer: OfferedTool | undefined;
  args: JsonObject;
  decision: EventOf<'decision'> | undefined;
}

export function askedCall(chat: Chat, id: string): AskedCall {
  const { name = '', args = {} } = chat.callOf(id) ?? {};
  const offer = chat.events.flatMap(offersIn).findLast((each) => each.name === name);
  const decision = chat.events
    .filter((event) => event.type === 'decision')
    .findLast(({ call }) => call === id);
  return { name: offer ? `${offer.server}/${offer.tool}` : name, offer, args, decision };
}
