import { ProtocolError, ProtocolErrorCode, SdkHttpError } from '@modelcontextprotocol/client';
import type { Client } from '@modelcontextprotocol/client';
import { untilAborted } from './abort.ts';
import { messageOf, rootCause } from './errors.ts';
import type { Era } from './host.ts';
import { HttpTransport, SseTransport } from './http.ts';
import type { Launch } from './launch.ts';
import { NeedsSignIn } from './oauth/authorizer.ts';
import { ProcessTransport } from './stdio.ts';

/** The SDK's timers are switched off with this, since `Infinity` would fire at once. */
export const NEVER = 2 ** 31 - 1;
/** Some legacy servers never answer a request that comes before `initialize`. */
const PATIENCE_MS = { probe: 4000, modern: 30_000 };

export type Wire = ProcessTransport | HttpTransport | SseTransport;
type Greeting = Era | 'probe';

export interface Route {
  launch: Launch;
  /** The era of the last start, which spares the probe. */
  era: Era | undefined;
  fetch: typeof fetch;
  log: (line: string) => void;
}

/** Connects in whichever era the server speaks. Each greeting is tried once, on a fresh transport. */
export async function handshake(client: Client, route: Route, signal: AbortSignal): Promise<Wire> {
  const { launch } = route;
  const tried = new Set<Greeting>();
  let failure: Error | undefined;
  let greeting: Greeting | undefined = route.era ?? (launch.type === 'sse' ? 'sse' : 'probe');

  while (greeting && !tried.has(greeting)) {
    tried.add(greeting);
    // The SDK wraps or flattens what `fetch` throws.
    let refusal: NeedsSignIn | undefined;
    const watched: typeof fetch = (input, init) =>
      route.fetch(input, init).catch((error: unknown) => {
        if (error instanceof NeedsSignIn) refusal = error;
        throw error;
      });
    const transport: Wire =
      launch.type === 'stdio'
        ? new ProcessTransport(launch, route.log)
        : new (greeting === 'sse' ? SseTransport : HttpTransport)(launch, watched);

    client.setVersionNegotiation(
      greeting === 'probe' || greeting === 'modern'
        ? { mode: 'auto', probe: { timeoutMs: PATIENCE_MS[greeting] } }
        : { mode: 'legacy' },
    );
    try {
      // The SDK does not watch the signal while it probes.
      await untilAborted(client.connect(transport, { signal, timeout: NEVER }), signal);
      return transport;
    } catch (error) {
      await transport.close();
      signal.throwIfAborted();
      if (refusal) throw refusal;
      if (greeting !== 'sse' || !failure) failure = new Error(causeOf(error, transport));
      greeting = after(greeting, error);
    }
  }
  throw failure ?? new Error('it could not be greeted.');
}

function after(failed: Greeting, error: unknown): Greeting | undefined {
  const unsupported = ProtocolErrorCode.UnsupportedProtocolVersion as number;
  // A modern server that was too slow for the probe refuses `initialize`.
  if (error instanceof ProtocolError && error.code === unsupported) return 'modern';
  if (failed === 'sse') return 'probe';
  // Anything else may be a legacy server that choked on the probe.
  if (failed !== 'legacy') return 'legacy';
  if (!(error instanceof SdkHttpError)) return undefined;
  if (String(error.data.text).includes(String(unsupported))) return 'modern';
  return [400, 404, 405].includes(error.status) ? 'sse' : undefined;
}

/** Why talking to a server failed, as the end of a sentence. */
export function causeOf(error: unknown, transport: Wire): string {
  if (transport.cause && !(error instanceof ProtocolError)) return transport.cause;
  const status = error instanceof SdkHttpError ? error.status : undefined;
  if (status === 401 || status === 403)
    return `it refused access (HTTP ${status}). Check the token in its "headers".`;
  if (status !== undefined) return `it answered with HTTP ${status}.`;

  const message = messageOf(rootCause(error));
  const advice = /certificate/i.test(message)
    ? " Add its authority to the system's certificates, or to NODE_EXTRA_CA_CERTS."
    : '';
  return `${message.slice(0, 600).replace(/\.$/, '')}.${advice}`;
}
