import { Failure, messageOf } from '../chat/failure.ts';

/** Words a provider's error for the user. Every provider's client puts the HTTP status on it. */
export function requestFailure(
  error: unknown,
  model: string,
  baseUrl: string,
  said = innermost(error),
): Failure {
  const { host } = new URL(baseUrl);
  const status = (error as { status?: unknown }).status;
  const detail = said.slice(0, 600).replace(/\.$/, '');

  if (typeof status !== 'number') {
    if (/ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|E(HOST|NET)UNREACH|certificate/.test(detail)) {
      return new Failure(
        `Cannot reach ${host}: ${detail}. Check the address and your connection.`,
        'settings',
      );
    }
    return new Failure(`The reply from ${host} broke off: ${detail}. Retry when you are ready.`);
  }
  const answer = `(HTTP ${status}: ${detail})`;
  if (status === 401)
    return new Failure(`${host} rejected the API key ${answer}. Enter a valid key.`, 'key');
  if (status === 403)
    return new Failure(`${host} refused access ${answer}. Check what your key may use.`, 'key');
  if (status === 404) {
    return new Failure(
      `${host} does not know ${model} ${answer}. Check the model and the address.`,
      'settings',
    );
  }
  if (status === 429)
    return new Failure(`${host} is limiting your requests ${answer}. Wait, then retry.`);
  if (status >= 500) return new Failure(`${host} failed ${answer}. Retry in a moment.`);
  return new Failure(`${host} refused the request ${answer}.`);
}

/** Clients wrap a refused connection in a bare "Connection error". */
function innermost(error: unknown): string {
  return error instanceof Error && error.cause instanceof Error
    ? innermost(error.cause)
    : messageOf(error);
}
