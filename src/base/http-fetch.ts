let loading: Promise<typeof import('./http/send-request.ts')> | undefined;

/**
 * A `fetch` built on Node's own HTTP client. The editor applies its proxy and certificate settings
 * to both, but the editor's `fetch` gives up after 300 s of silence and discards a dispatcher that
 * lifts the limit. A slow model, or a person filling in a form, takes longer. Redirects are not
 * followed, so a key never reaches another origin.
 */
export const httpFetch: typeof fetch = async (input, init) =>
  (await (loading ??= import('./http/send-request.ts'))).sendRequest(input, init);

/** Node sends no `User-Agent` of its own, and some firewalls refuse a request that has none. */
export function withUserAgent(fetcher: typeof fetch, agent: string): typeof fetch {
  return (input, init) => {
    const headers = new Headers(init?.headers);
    if (!headers.has('user-agent')) headers.set('user-agent', agent);
    return fetcher(input, { ...init, headers });
  };
}
