// Reads the lines of a chat response. Ollama's own client rounds long numbers, and skips a line
// that it cannot parse, which would leave a hole in the reply.
import { isJsonObject, parseJson } from '../../../base/json.ts';
import { Failure } from '../../chat/failure.ts';
import { phrase } from '../../../base/l10n/phrase.ts';
import { WordedError } from '../../../base/errors/errors.ts';

export async function* streamChat(response: Response): AsyncGenerator {
  if (!response.ok) {
    const text = await response.text();
    const body = parseJson(text);
    // A cloud model is used with the account that Ollama itself is signed in to, and not with a key.
    if (isJsonObject(body) && body.signin_url)
      throw new Failure(
        phrase('This model needs an account with Ollama. Run "ollama signin", then retry.'),
        'model',
      );
    const message = isJsonObject(body) && typeof body.error === 'string' ? body.error : text;
    const { status, statusText, headers } = response;
    throw Object.assign(new Error(message.trim() || statusText), { status, headers });
  }
  for await (const text of linesOf(response)) {
    if (!text.trim()) continue;
    const line = parseJson(text);
    if (!isJsonObject(line))
      throw new WordedError(phrase("its answer is not in this provider's format"));
    if (typeof line.error === 'string') throw new Error(line.error);
    yield line;
    if (line.done) return;
  }
  throw new WordedError(phrase('the connection closed before the reply was finished'));
}

async function* linesOf({ body }: Response): AsyncGenerator<string> {
  let unfinished = '';
  for await (const text of body?.pipeThrough(new TextDecoderStream()) ?? []) {
    const [first = '', ...rest] = text.split('\n');
    const lines = [unfinished + first, ...rest];
    unfinished = lines.pop() ?? '';
    yield* lines;
  }
  yield unfinished;
}
