import * as z from 'zod/mini';
import { messageOf, rootCause } from '../../mcp/errors.ts';
import { Failure } from '../chat/failure.ts';

/** The request is larger than the model's window. */
export class Overflow extends Failure {}

/** The provider does not accept the signature of an earlier reply. */
export class BrokenSeal extends Failure {}

export interface Culprit {
  /** Who failed, such as `Ollama at 127.0.0.1:11434`. */
  host: string;
  model: string;
  /** What to do when nothing answers, and when the model is not there. */
  ifDown: string;
  ifMissing: string;
}

const OVERFLOW =
  /prompt is too long|request_too_large|exceeds? (the |a )?(available |maximum |model's )*(context|token limit|number of tokens)|maximum context length|context (length|size|window).{0,40}(exceeded|of only)|greater than the context length|too large for model/i;

/** Each client has its own names for the status and the endpoint's words. */
const answered = z.catch(
  z.object({
    status: z.catch(z.optional(z.number()), undefined),
    status_code: z.optional(z.number()),
    apiMessage: z.nullish(z.string()),
    error: z.catch(
      z.optional(z.object({ message: z.string(), code: z.optional(z.unknown()) })),
      undefined,
    ),
  }),
  {},
);

function answerIn(error: unknown): { status: number | undefined; said: string } {
  const { status, status_code, apiMessage, error: body } = answered.parse(error);
  // OpenRouter puts the status inside a stream that began with a 200.
  const inner = typeof body?.code === 'number' ? body.code : undefined;
  return {
    status: status ?? status_code ?? inner,
    said: apiMessage ?? body?.message ?? innermost(error),
  };
}

/** The ability, if any, for want of which an endpoint refused a request. */
export function lackIn(error: unknown): 'tools' | 'images' | undefined {
  const { said } = answerIn(error);
  if (
    /not support (tools|function)|support tool use|--enable-auto-tool-choice|requires --jinja/i.test(
      said,
    )
  )
    return 'tools';
  const blind =
    /not support (image|vision)|image.{0,20} (not|only) supported|support image input|not a multimodal model/i;
  return blind.test(said) ? 'images' : undefined;
}

/** Words a provider's error for the user. */
export function requestFailure(
  error: unknown,
  { host, model, ifDown, ifMissing }: Culprit,
): Failure {
  if (error instanceof Failure) return error;
  const { status, said } = answerIn(error);
  const detail = said.slice(0, 600).replace(/\.$/, '');

  if (status === 413 || (status !== 429 && OVERFLOW.test(said))) return new Overflow(detail);
  if (status === undefined) {
    return /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|E(HOST|NET)UNREACH|certificate/.test(detail)
      ? new Failure(`Cannot reach ${host}: ${detail}. ${ifDown}`, 'settings')
      : new Failure(`The reply from ${host} broke off: ${detail}. Retry when you are ready.`);
  }
  const answer = `(HTTP ${status}: ${detail})`;
  if (status === 400 && /signature/i.test(said))
    return new BrokenSeal(`${host} refused the request ${answer}. Start a new chat.`);
  if (status === 401)
    return new Failure(`${host} rejected the API key ${answer}. Enter a valid key.`, 'key');
  if (status === 403)
    return new Failure(`${host} refused access ${answer}. Check what your key may use.`, 'key');
  if (status === 404)
    return new Failure(`${host} does not know ${model} ${answer}. ${ifMissing}`, 'model');
  if (status === 429)
    return new Failure(`${host} is limiting your requests ${answer}. Wait, then retry.`);
  if (status >= 500) return new Failure(`${host} failed ${answer}. Retry in a moment.`);
  return new Failure(
    `${host} refused the request ${answer}. Retry, or choose another model.`,
    'model',
  );
}

export function innermost(error: unknown): string {
  const cause = rootCause(error);
  return cause instanceof Error && cause.name === 'ZodError'
    ? "its answer is not in this provider's format"
    : messageOf(cause);
}
