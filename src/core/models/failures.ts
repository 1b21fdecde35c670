import * as patterns from '../../base/errors/patterns.ts';
import { Failure } from '../chat/failure.ts';
import type { Feature } from './model.ts';
import { isOutOfCredit, isOverflow, parseError } from './request-error.ts';
import { asClause, phrase, words, type Words } from '../../base/l10n/phrase.ts';

/** The request is larger than the model's window. */
export class Overflow extends Failure {}

/** The provider does not accept the signature of an earlier reply. */
export class BrokenSeal extends Failure {}

export interface FailureContext {
  /** The endpoint as the user knows it, such as `Ollama at 127.0.0.1:11434`. */
  host: Words;
  model: Words;
  /** Advice for when the endpoint cannot be reached, and for when it does not have the model. */
  ifDown: Words;
  ifMissing: Words;
}

/** The endpoint has no Responses API. */
export class NoResponsesApi extends Error {}

/** The error text for each refused feature, in the order in which the features are given up. */
const LACKS: [Feature, RegExp][] = [
  ['chatCompletions', patterns.NEEDS_RESPONSES_API],
  ['reasoningOutput', patterns.REASONING_OUTPUT_UNSUPPORTED],
  ['streamOptions', patterns.STREAM_OPTIONS_UNSUPPORTED],
  ['cacheControl', patterns.CACHE_CONTROL_UNSUPPORTED],
  ['maxTokens', patterns.NEEDS_MAX_COMPLETION_TOKENS],
  ['anyRoleOrder', patterns.ROLE_ORDER_REFUSED],
  ['anyCallId', patterns.CALL_ID_REFUSED],
  ['omittedReasoning', patterns.REASONING_REQUIRED],
  ['reasoningWithTools', patterns.TOOLS_NEED_REASONING_OFF],
  ['tools', patterns.TOOLS_UNSUPPORTED],
  ['images', patterns.IMAGES_UNSUPPORTED],
  ['decoding', patterns.IMAGE_UNDECODABLE],
];

/** Returns the features that an endpoint may have refused a request for. */
export function refusedFeatures(error: unknown): Feature[] {
  if (error instanceof NoResponsesApi) return ['responses'];
  const { textWithCode } = parseError(error);
  return LACKS.flatMap(([lack, pattern]) => (pattern.test(textWithCode) ? [lack] : []));
}

/** Turns a provider's error into a `Failure` with a message for the user. */
export function requestFailure(
  error: unknown,
  { host, model, ifDown, ifMissing }: FailureContext,
): Failure {
  if (error instanceof Failure) return error;
  const parsed = parseError(error);
  const { status, textWithCode } = parsed;
  const detail = asClause(parsed.text, 600);

  if (isOverflow(parsed)) return new Overflow(detail);
  if (status === undefined) {
    return patterns.ENDPOINT_UNREACHABLE.test(textWithCode)
      ? new Failure(
          phrase('Cannot reach {host}: {cause}. {advice}', { host, cause: detail, advice: ifDown }),
          'settings',
        )
      : new Failure(
          phrase('The reply from {host} broke off: {cause}. Retry when you are ready.', {
            host,
            cause: detail,
          }),
        );
  }
  const answer = words`(HTTP ${status}: ${detail})`;
  if (status === 400 && patterns.BAD_SIGNATURE.test(textWithCode))
    return new BrokenSeal(
      phrase('{host} refused the request {answer}. Start a new chat.', { host, answer }),
    );
  if (patterns.WORKSPACE_REQUIRED.test(textWithCode))
    return new Failure(
      phrase('{host} refused the request {answer}. Set that header in rootbound.headers.', {
        host,
        answer,
      }),
      'settings',
    );
  if (isOutOfCredit(parsed))
    return new Failure(
      phrase('{host} refused the request {answer}. Check your credit and your spending limit.', {
        host,
        answer,
      }),
      'model',
    );
  if (status === 401)
    return new Failure(
      phrase('{host} rejected the API key {answer}. Enter a valid key.', { host, answer }),
      'key',
    );
  if (status === 403)
    return new Failure(
      phrase('{host} refused access {answer}. Check what your key may use.', { host, answer }),
      'key',
    );
  if (status === 404)
    return new Failure(
      phrase('{host} does not know {model} {answer}. {advice}', {
        host,
        model,
        answer,
        advice: ifMissing,
      }),
      'model',
    );
  if (status === 429)
    return new Failure(
      phrase('{host} is limiting your requests {answer}. {advice}', {
        host,
        answer,
        advice: describeWait(parsed.retryAfterMs),
      }),
    );
  if (status >= 500)
    return new Failure(phrase('{host} failed {answer}. Retry in a moment.', { host, answer }));
  return new Failure(
    phrase('{host} refused the request {answer}. Retry, or choose another model.', {
      host,
      answer,
    }),
    'model',
  );
}

function describeWait(ms = 0): Words {
  const seconds = Math.round(ms / 1000);
  if (seconds === 0) return phrase('Wait, then retry.');
  return seconds < 120
    ? phrase('Wait {count} s, then retry.', { count: seconds })
    : phrase('Wait {count} minutes, then retry.', { count: Math.ceil(seconds / 60) });
}
