// Reads the response to a request for a reply. The SDK's reader takes several promises for each
// event, which slows a reply of many small ones.
import { APIError, type Anthropic } from '@anthropic-ai/sdk';
import { createParser } from 'eventsource-parser';
import { messageOf, WordedError } from '../../../base/errors/errors.ts';
import { isJsonObject, parseJson } from '../../../base/json.ts';
import { phrase } from '../../../base/l10n/phrase.ts';

/** Rejects with the SDK's own error, whether that came as an HTTP status or inside the stream. */
export async function readEvents(
  response: Response,
  onEvent: (event: Anthropic.RawMessageStreamEvent) => void,
): Promise<void> {
  const { ok, status, headers } = response;
  if (!ok) throw errorOf(status, await response.text().catch(messageOf), headers);
  const parser = createParser({
    onEvent({ event: name, data }) {
      if (name === 'error') throw errorOf(undefined, data, headers);
      if (name === undefined || name === 'ping' || !data) return;
      const event = parseJson(data);
      if (!isJsonObject(event))
        throw new WordedError(phrase("its answer is not in this provider's format"));
      onEvent(event as unknown as Anthropic.RawMessageStreamEvent);
    },
  });
  const decoder = new TextDecoder();
  let text = '';
  for await (const bytes of response.body ?? [])
    parser.feed((text = decoder.decode(bytes, { stream: true })));
  // The parser holds a last carriage return back, in case a line feed follows.
  if (text.endsWith('\r')) parser.feed('\n');
}

function errorOf(status: number | undefined, text: string, headers: Headers): APIError {
  const body = parseJson(text);
  return isJsonObject(body)
    ? new APIError(status, body, undefined, headers)
    : new APIError(status, undefined, text, headers);
}
