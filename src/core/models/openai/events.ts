// Reads a streamed response. The SDK's reader hides whether the stream's end marker came, and finds
// nothing in a response that was not streamed.
import { createParser } from 'eventsource-parser';
import { APIError } from 'openai';
import { isJsonObject, parseJson } from '../../../base/json.ts';
import { phrase } from '../../../base/l10n/phrase.ts';
import { WordedError } from '../../../base/errors/errors.ts';

/** The marker that ends a stream. It also follows a whole response, which is its only event. */
export const DONE = '[DONE]';

export async function* eventsOf(response: Response): AsyncGenerator {
  const eventOf = (data: string): unknown => {
    if (data.startsWith(DONE)) return DONE;
    const event = parseJson(data);
    if (!isJsonObject(event))
      throw new WordedError(phrase("its answer is not in this provider's format"));
    if (event.error) throw new APIError(undefined, event.error, undefined, response.headers);
    return event;
  };
  const pending: string[] = [];
  const parser = createParser({ onEvent: ({ data }) => data.trim() && pending.push(data) });
  // The body itself says whether it is a stream, because gateways mislabel both kinds.
  let whole: string | false | undefined;
  for await (const text of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
    if (whole === undefined && text.trim()) whole = text.trimStart().startsWith('{') && '';
    if (typeof whole === 'string') whole += text;
    else parser.feed(text);
    for (const data of pending.splice(0)) yield eventOf(data);
  }
  if (whole) return yield* [eventOf(whole), DONE];
  // The last event often lacks its blank line. If it was cut short, it is left out.
  parser.feed('\n\n');
  for (const data of pending) if (data === DONE || parseJson(data)) yield eventOf(data);
}
