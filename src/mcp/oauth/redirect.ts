import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { WordedError, causeIn } from '../../base/errors/errors.ts';
import type { Browser } from '../host.ts';
import { phrase } from '../../base/l10n/phrase.ts';

/** Using the same port each time lets a client registration be reused. */
const USUAL_PORT = 33419;

export interface Redirect {
  /** The address under each name of this machine. Some providers accept only one of them. */
  uris: Record<'127.0.0.1' | 'localhost', string>;
  state: string;
  /** The query of the first visit that has this `state`. */
  answer: Promise<URLSearchParams>;
  close(): void;
}

/**
 * Listens on loopback for the browser's return. The specification allows only loopback and HTTPS
 * addresses, which rules out the editor's own `vscode:` callback; a remote window forwards the
 * port.
 */
export async function awaitRedirect(browser: Browser, port?: number): Promise<Redirect> {
  const state = randomUUID();
  const server = createServer();
  const answer = new Promise<URLSearchParams>((resolve) => {
    server.on('request', (request, response) => {
      const query = URL.parse(request.url ?? '', 'http://localhost')?.searchParams;
      const ours = query?.get('state') === state;
      response
        .writeHead(ours ? 200 : 400, { 'content-type': 'text/plain', connection: 'close' })
        .end(ours ? 'You can close this tab and go back to Rootbound.' : 'Not this sign-in.');
      if (ours) resolve(query);
    });
  });

  const listen = (port: number): Promise<unknown> =>
    once(server.listen(port, '127.0.0.1'), 'listening');
  await listen(port ?? USUAL_PORT).catch((error: unknown) => {
    if (port === undefined) return listen(0);
    throw new WordedError(
      phrase('its "callbackPort" {port} cannot be used: {cause}', {
        port,
        cause: causeIn(error),
      }),
    );
  });
  const close = (): void => void server.close();
  try {
    const { port } = server.address() as AddressInfo;
    const route = (host: string): Promise<string> =>
      browser.route(`http://${host}:${port}/callback`);
    const uris = { '127.0.0.1': await route('127.0.0.1'), localhost: await route('localhost') };
    return { uris, state, answer, close };
  } catch (error) {
    close();
    throw error;
  }
}
