import {
  isInitializedNotification,
  isJSONRPCRequest,
  isJSONRPCResponse,
  StreamableHTTPClientTransport,
} from '@modelcontextprotocol/client';
import type { JSONRPCMessage, RequestId, TransportSendOptions } from '@modelcontextprotocol/client';
import { untilAborted } from './abort.ts';
import type { Launch } from './config.ts';

/** The error code, never sent anywhere, for a request whose stream ended with no answer. */
export const STREAM_ENDED = -31_000;

/** Streamable HTTP that fails a request when its stream ends, rather than when it times out. */
export class HttpTransport extends StreamableHTTPClientTransport {
  private readonly unanswered = new Set<RequestId | undefined>();

  constructor({ url, headers }: Extract<Launch, { type: 'http' }>, fetcher: typeof fetch) {
    super(new URL(url), { requestInit: { headers }, fetch: fetcher });
    // The client keeps calling a handler that was set before it connected.
    this.onmessage = (message) => {
      if (isJSONRPCResponse(message)) this.unanswered.delete(message.id);
    };
  }

  /** Tells a legacy server to forget the session, and with it the roots that it was given. */
  async leave(): Promise<void> {
    await untilAborted(this.terminateSession(), AbortSignal.timeout(1000)).catch(() => undefined);
  }

  override send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    // Hand-written servers answer this with whatever they say to a method that they do not know.
    if (isInitializedNotification(message))
      return super.send(message, options).catch(() => undefined);
    if (!isJSONRPCRequest(message) || message.method !== 'tools/call') {
      return super.send(message, options);
    }
    const { id } = message;
    this.unanswered.add(id);
    const onRequestStreamEnd = (): void => {
      if (!this.unanswered.has(id)) return;
      const error = { code: STREAM_ENDED, message: 'the connection closed' };
      this.onmessage?.({ jsonrpc: '2.0', id, error });
    };
    return super.send(message, { ...options, onRequestStreamEnd });
  }
}
