// What every request to a provider's address carries: its query, its key and the user's headers.
import { isJsonObject } from '../../base/json.ts';
import { Failure } from '../chat/failure.ts';
import { AZURE_HOST } from './model.ts';
import { phrase, type Words } from '../../base/l10n/phrase.ts';

type Env = Readonly<Record<string, string | undefined>>;

/**
 * Returns the user's headers for an address. `rootbound.headers` is keyed by origin, as keys are
 * stored, so that a changed address never receives another endpoint's secrets.
 */
export function ownHeaders(
  setting: unknown,
  { origin, host }: URL,
  key: string | undefined,
  env: Env,
): Record<string, string> {
  const entries = Object.entries(isJsonObject(setting) ? setting : {})
    .filter(([address]) => address.trim() === host || URL.parse(address)?.origin === origin)
    .flatMap(([, headers]) => {
      if (isJsonObject(headers)) return Object.entries(headers);
      throw broken(origin, phrase('expected an object of headers by name'));
    });
  const fill = (value: string): string =>
    value.replace(/\$\{(?:apiKey|env:(\w+))\}/g, (whole, name?: string) => {
      const filled = name ? env[name] : key;
      if (filled) return filled;
      throw broken(origin, phrase('{whole} is not set', { whole }));
    });
  return Object.fromEntries(
    entries.map(([written, value]) => {
      const name = written.trim().toLowerCase();
      const text = /^(string|number|boolean)$/.test(typeof value) && fill(String(value)).trim();
      if (/^[\w.-]+$/.test(name) && text !== false && /^[ -~]*$/.test(text)) return [name, text];
      throw broken(
        origin,
        phrase('{written} must be a header with a value in ASCII', {
          written: JSON.stringify(written),
        }),
      );
    }),
  );
}

function broken(origin: string, cause: Words): Failure {
  return new Failure(
    phrase('The entry for {origin} in rootbound.headers is broken: {cause}.', { origin, cause }),
    'settings',
  );
}

export function usualHeaders({ hostname }: URL, key: string | undefined): Record<string, string> {
  return {
    'content-type': 'application/json',
    ...(key && { authorization: `Bearer ${key}` }),
    // The address of an Azure deployment takes a key only in this header.
    ...(key && AZURE_HOST.test(hostname) && { 'api-key': key }),
  };
}

/** Adds a base address's query, such as Azure's `api-version`, to every request. */
export function withQuery(fetcher: typeof fetch, { search }: URL): typeof fetch {
  if (!search) return fetcher;
  return (input, init) => {
    const url = new URL(input instanceof Request ? input.url : input);
    url.search = [search.slice(1), url.search.slice(1)].filter(Boolean).join('&');
    return fetcher(url, init);
  };
}
