// The body of `httpFetch`, which is loaded at the first request and not at activation.
import http from 'node:http';
import https from 'node:https';
import { pipeline, type Readable, type Transform } from 'node:stream';
import { createBrotliDecompress, createUnzip } from 'node:zlib';

/** No request asks for these content encodings by default, but an entry's own headers can. */
const DECODERS = new Map<string | undefined, () => Transform>([
  ['gzip', createUnzip],
  ['deflate', createUnzip],
  ['br', createBrotliDecompress],
]);

export interface HttpInit extends RequestInit {
  /** The Unix socket or named pipe to connect to, in place of the URL's host. */
  socketPath?: string;
}

export async function sendRequest(
  input: string | URL | Request,
  init?: HttpInit,
): Promise<Response> {
  // A string or Buffer body bypasses `Request`, which would copy it several times.
  const rawBody =
    typeof init?.body === 'string' || Buffer.isBuffer(init?.body) ? init.body : undefined;
  const request = new Request(input, {
    ...init,
    ...(rawBody && { body: typeof rawBody === 'string' ? '' : null }),
    signal: null,
  });
  const body = rawBody ?? (request.body && Buffer.from(await request.arrayBuffer()));
  const client = request.url.startsWith('https:') ? https : http;
  const { method } = request;
  // Each request listens to a signal of its own, because all the requests of a transport share one,
  // and Node warns of a leak when that has over ten listeners.
  const signal = init?.signal ? AbortSignal.any([init.signal]) : undefined;
  signal?.throwIfAborted();

  const message = await new Promise<http.IncomingMessage>((resolve, reject) => {
    const outgoing = client.request(
      request.url,
      { method, headers: Object.fromEntries(request.headers), socketPath: init?.socketPath },
      resolve,
    );
    // Node's `signal` option is not used, because it passes the abort error to a socket that may
    // have no error listener left.
    const abort = (): void => {
      reject(init?.signal?.reason as Error);
      outgoing.destroy();
    };
    signal?.addEventListener('abort', abort);
    outgoing
      .on('close', () => signal?.removeEventListener('abort', abort))
      // A host name with several addresses fails with an AggregateError that has no message.
      .on('error', (error) =>
        reject(error instanceof AggregateError ? (error.errors[0] as Error) : error),
      )
      .end(body ?? undefined);
  });

  const { statusCode: status = 0, statusMessage: statusText, headersDistinct } = message;
  const headers = Object.entries(headersDistinct).flatMap(([name, values = []]) =>
    values.map((value): [string, string] => [name, value]),
  );
  const bodiless = [204, 205, 304].includes(status);
  if (bodiless) message.resume();
  const stream = bodiless ? null : streamOf(decoded(message), signal);
  return new Response(stream, { status, statusText, headers });
}

function decoded(message: http.IncomingMessage): Readable {
  const decoder = DECODERS.get(message.headers['content-encoding']?.toLowerCase());
  // An error of either stream reaches whoever reads the decoder.
  return decoder ? pipeline(message, decoder(), () => undefined) : message;
}

/** Unlike `Readable.toWeb`, this stream delivers all the data that has arrived as one chunk. */
function streamOf(message: Readable, signal: AbortSignal | undefined): ReadableStream<Uint8Array> {
  const chunks: AsyncIterator<Buffer, undefined> = message[Symbol.asyncIterator]();
  return new ReadableStream({
    async pull(stream) {
      const { done, value } = await chunks.next().finally(() => signal?.throwIfAborted());
      if (done) stream.close();
      else stream.enqueue(value);
    },
    cancel: () => void message.destroy(),
  });
}
