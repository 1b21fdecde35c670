import {
  isInitializedNotification,
  isJSONRPCRequest,
  isJSONRPCResponse,
  SSEClientTransport,
  SseError,
  StreamableHTTPClientTransport,
} from '@modelcontextprotocol/client';
import type { JSONRPCMessage, RequestId, TransportSendOptions } from '@modelcontextprotocol/client';
import { untilAborted } from '../../base/abort.ts';
import type { HttpLaunch } from '../config/launch.ts';
import { MAX_MESSAGE_BYTES, TOO_LARGE } from './message-limits.ts';
import { withCookies } from './cookies.ts';
import { endpointOf } from './endpoint.ts';
import type { Filter } from './filtered.ts';
import type { BodyReader } from './http-bodies.ts';
import type { Words } from '../../base/l10n/phrase.ts';
import { WordedError } from '../../base/errors/errors.ts';

/** The error code, never sent anywhere, for a request whose stream ended with no answer. */
export const STREAM_ENDED = -31_000;

export class HttpTransport extends StreamableHTTPClientTransport {
  /** Why the connection was given up, once that has happened. */
  cause: Words | undefined;

  constructor(launch: HttpLaunch, fetcher: typeof fetch, bodies: BodyReader) {
    super(...connectionTo(launch, fetcher, bodies, () => this));
  }

  /** Tells a legacy server to forget the session, and with it the roots that it was given. */
  async endSession(): Promise<void> {
    await untilAborted(this.terminateSession(), AbortSignal.timeout(1000)).catch(() => undefined);
  }

  override send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    // A failure of `notifications/initialized` is ignored, because hand-written servers answer it
    // as they would any unknown method.
    const sent = super.send(message, options);
    return isInitializedNotification(message) ? sent.catch(() => undefined) : sent;
  }
}

/**
 * Fails a call's request as soon as its stream ends with no answer, and not only when it times out.
 */
export const failEndedStreams: Filter = (next) => {
  const unanswered = new Set<RequestId | undefined>();
  return {
    receive(message, extra) {
      if (isJSONRPCResponse(message)) unanswered.delete(message.id);
      next.receive(message, extra);
    },
    send(message, options) {
      if (!isJSONRPCRequest(message) || options?.onRequestStreamEnd || !options?.relatedRequestId)
        return next.send(message, options);
      const { id } = message;
      unanswered.add(id);
      const onRequestStreamEnd = (): void => {
        const error = { code: STREAM_ENDED, message: 'the connection closed' };
        if (unanswered.delete(id)) next.receive({ jsonrpc: '2.0', id, error });
      };
      return next.send(message, { ...options, onRequestStreamEnd });
    },
  };
};

/** The transport of 2024-11-05, whose one stream is the session. */
export class SseTransport extends SSEClientTransport {
  cause: Words | undefined;

  constructor(launch: HttpLaunch, fetcher: typeof fetch, bodies: BodyReader) {
    super(...connectionTo(launch, fetcher, bodies, () => this));
  }

  /**
   * Closes the transport on a stream error. Otherwise the SDK would open another stream, to a
   * session that was never initialised.
   */
  override start(): Promise<void> {
    const { onerror } = this;
    this.onerror = (error) => {
      if (error instanceof SseError) void this.close();
      onerror?.(error);
    };
    return super.start();
  }
}

/** Returns the arguments that both of the SDK's transports take. */
function connectionTo(
  { url: address, headers }: HttpLaunch,
  fetcher: typeof fetch,
  bodies: BodyReader,
  transport: () => HttpTransport | SseTransport,
): [URL, { requestInit: RequestInit; fetch: typeof fetch }] {
  const { url, fetch } = endpointOf(address, fetcher);
  const limited = withSizeLimit(withCookies(fetch, url.origin), transport);
  return [url, { requestInit: { headers }, fetch: bodies.wrapFetch(limited) }];
}

/** Closes the transport at a message that is too large. In an event stream, a message is a line. */
function withSizeLimit(
  fetcher: typeof fetch,
  transport: () => HttpTransport | SseTransport,
): typeof fetch {
  return async (input, init) => {
    const response = await fetcher(input, init);
    if (!response.body) return response;
    const byLine = response.headers.get('content-type')?.includes('text/event-stream');
    let size = 0;
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, stream) {
        const lineStart = byLine ? chunk.lastIndexOf(0x0a) + 1 : 0;
        size = (lineStart > 0 ? 0 : size) + chunk.length - lineStart;
        if (size <= MAX_MESSAGE_BYTES) return stream.enqueue(chunk);
        transport().cause = TOO_LARGE;
        void transport().close();
        stream.error(new WordedError(TOO_LARGE));
      },
    });
    return new Response(response.body.pipeThrough(counter), response);
  };
}
