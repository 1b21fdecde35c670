import {
  ProtocolError,
  ProtocolErrorCode,
  SdkHttpError,
  UnauthorizedError,
} from '@modelcontextprotocol/client';
import type { Client, Transport } from '@modelcontextprotocol/client';
import type { Launch } from './config.ts';
import type { Host } from './host.ts';
import { HttpTransport } from './http.ts';
import { ProcessTransport } from './stdio.ts';

/** The SDK's timers are switched off with this, since `Infinity` would fire at once. */
export const NEVER = 2 ** 31 - 1;

/** Some legacy servers never answer a request that comes before `initialize`. */
const PROBE_MS = 4000;

/**
 * Connects in whichever era the server speaks. The probe for 2026-07-28 can go wrong in both
 * directions, so a failed first attempt gets a second one on a fresh transport.
 */
export async function handshake(
  client: Client,
  launch: Launch,
  host: Pick<Host, 'fetch'> & { log: (line: string) => void },
  signal: AbortSignal,
): Promise<Transport> {
  const open = (): Transport =>
    launch.type === 'stdio'
      ? new ProcessTransport(launch, host.log)
      : new HttpTransport(launch, host.fetch);
  let transport = open();
  // The SDK does not watch the signal while it probes.
  const abort = (): void => void transport.close();
  signal.addEventListener('abort', abort);
  try {
    try {
      client.setVersionNegotiation({ mode: 'auto', probe: { timeoutMs: PROBE_MS } });
      await client.connect(transport, { signal, timeout: NEVER });
    } catch (error) {
      await transport.close();
      signal.throwIfAborted();
      // A modern server that was too slow for the probe refuses `initialize`. Any other failure
      // may be a legacy server that choked on the probe.
      const modern =
        error instanceof ProtocolError &&
        error.code === (ProtocolErrorCode.UnsupportedProtocolVersion as number);
      client.setVersionNegotiation({ mode: modern ? 'auto' : 'legacy' });
      transport = open();
      await client.connect(transport, { signal, timeout: NEVER });
    }
    return transport;
  } catch (error) {
    await transport.close();
    throw new Error(causeOf(error, transport), { cause: error });
  } finally {
    signal.removeEventListener('abort', abort);
  }
}

/** Why talking to a server failed, as the end of a sentence. */
export function causeOf(error: unknown, transport: Transport): string {
  const refused = error instanceof ProtocolError;
  if (!refused && transport instanceof ProcessTransport && transport.cause) return transport.cause;
  const status = error instanceof SdkHttpError ? error.status : undefined;
  if (error instanceof UnauthorizedError || status === 401 || status === 403) {
    return `it refused access (HTTP ${status ?? 401}). Check the token in its "headers".`;
  }
  if (status !== undefined) return `it answered with HTTP ${status}.`;
  let innermost = error;
  while (innermost instanceof Error && innermost.cause instanceof Error)
    innermost = innermost.cause;
  const message = innermost instanceof Error ? innermost.message : String(innermost);
  return `${message.slice(0, 600).replace(/\.$/, '')}.`;
}
