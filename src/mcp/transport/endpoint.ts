import type { HttpInit } from '../../base/http/send-request.ts';
import { isSocketAddress } from '../config/launch.ts';

/**
 * Returns the URL to request for a server's address, and a `fetch` that reaches it. As in VS Code,
 * `unix:///tmp/a.sock#/mcp` and `pipe:///pipe/a#/mcp` have the request's path after the `#`.
 */
export function endpointOf(
  address: string,
  fetcher: typeof fetch,
): { url: URL; fetch: typeof fetch } {
  const url = new URL(address);
  if (!isSocketAddress(address)) return { url, fetch: fetcher };
  const file = decodeURIComponent(url.pathname);
  const socketPath = url.protocol === 'pipe:' ? `\\\\.${file.replaceAll('/', '\\')}` : file;
  return {
    url: new URL(`http://localhost/${url.hash.replace(/^#\/?/, '')}`),
    fetch(input, init) {
      const onSocket: HttpInit = { ...init, socketPath };
      return fetcher(input, onSocket);
    },
  };
}
