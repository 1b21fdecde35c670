import * as patterns from '../../base/errors/patterns.ts';
import { Failure } from '../chat/failure.ts';
import type { Feature } from './model.ts';
import { addressOf, kindOf, type ProviderName } from './providers.ts';
import { isOutOfCredit, isOverflow, NoResponsesApi, parseError } from './request-error.ts';
import { asClause, phrase, words, type Words } from '../../base/l10n/phrase.ts';

/** The request is larger than the model's window. */
export class Overflow extends Failure {}

/** The provider does not accept the signature of an earlier reply. */
export class BrokenSeal extends Failure {}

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

/**
 * Turns a provider's error into a `Failure` with a message for the user. The editor's models have no
 * `baseUrl`.
 */
export function requestFailure(
  error: unknown,
  provider: ProviderName,
  baseUrl: string | undefined,
  model: Words,
): Failure {
  if (error instanceof Failure) return error;
  const parsed = parseError(error);
  const { status, textWithCode, unanswered } = parsed;
  const cause = asClause(parsed.text, 600);
  if (isOverflow(parsed)) return new Overflow(cause);

  const host = hostOf(provider, baseUrl);
  const {
    ifDown = phrase('Check the address, and that the server is running.'),
    ifMissing = phrase('Check the address, or choose another model.'),
  } = kindOf(provider);
  if (status === undefined && (unanswered || patterns.ENDPOINT_UNREACHABLE.test(textWithCode)))
    return new Failure(
      phrase('Cannot reach {host}: {cause}. {advice}', { host, cause, advice: ifDown }),
      'settings',
    );
  if (status === undefined)
    return new Failure(
      phrase('The reply from {host} broke off: {cause}. Retry when you are ready.', {
        host,
        cause,
      }),
    );

  const args = { host, answer: words`(HTTP ${status}: ${cause})` };
  if (status === 400 && patterns.BAD_SIGNATURE.test(textWithCode))
    return new BrokenSeal(phrase('{host} refused the request {answer}. Start a new chat.', args));
  if (patterns.WORKSPACE_REQUIRED.test(textWithCode))
    return new Failure(
      phrase('{host} refused the request {answer}. Set that header in rootbound.headers.', args),
      'settings',
    );
  if (isOutOfCredit(parsed))
    return new Failure(
      phrase(
        '{host} refused the request {answer}. Check your credit and your spending limit.',
        args,
      ),
      'model',
    );
  if (status === 401)
    return new Failure(
      phrase('{host} rejected the API key {answer}. Enter a valid key.', args),
      'key',
    );
  if (status === 403)
    return new Failure(
      phrase('{host} refused access {answer}. Check what your key may use.', args),
      'key',
    );
  if (status === 404) {
    const missing = { ...args, model, advice: ifMissing };
    return new Failure(phrase('{host} does not know {model} {answer}. {advice}', missing), 'model');
  }
  if (status === 429) {
    const limited = { ...args, advice: describeWait(parsed.retryAfterMs) };
    return new Failure(phrase('{host} is limiting your requests {answer}. {advice}', limited));
  }
  if (status >= 500) return new Failure(phrase('{host} failed {answer}. Retry in a moment.', args));
  return new Failure(
    phrase('{host} refused the request {answer}. Retry, or choose another model.', args),
    'model',
  );
}

/** Names an endpoint as the user knows it, such as `Ollama at 127.0.0.1:11434`. */
function hostOf(provider: ProviderName, baseUrl: string | undefined): Words {
  if (baseUrl === undefined) return phrase("the editor's model");
  const { title, hosted } = kindOf(provider);
  const address = addressOf(baseUrl).host;
  return hosted ? address : phrase('{title} at {address}', { title, address });
}

function describeWait(ms = 0): Words {
  const seconds = Math.round(ms / 1000);
  if (seconds === 0) return phrase('Wait, then retry.');
  return seconds < 120
    ? phrase('Wait {count} s, then retry.', { count: seconds })
    : phrase('Wait {count} minutes, then retry.', { count: Math.ceil(seconds / 60) });
}
