// What a failed request says about its server.
import { ProtocolError, SdkError, SdkErrorCode, SdkHttpError } from '@modelcontextprotocol/client';
import * as z from 'zod';
import { BAD_CERTIFICATE, UNKNOWN_SESSION } from '../../base/errors/patterns.ts';
import { causeIn, messageOf, rootCause } from '../../base/errors/errors.ts';
import { HttpTransport, STREAM_ENDED, type SseTransport } from './http.ts';
import { parseJson } from '../../base/json.ts';
import type { ProcessTransport } from './stdio.ts';
import type { Redact } from '../../base/redact.ts';
import {
  asClause,
  joinWords,
  mapStrings,
  phrase,
  sentence,
  type Words,
} from '../../base/l10n/phrase.ts';

export type ServerTransport = ProcessTransport | HttpTransport | SseTransport;

/** The HTTP statuses that a proxy gives for a request that may well have reached the server. */
const PROXY_TIMEOUTS = [408, 499];

const errorResponse = z.object({ error: z.object({ code: z.number(), message: z.string() }) });

/** Returns the server's JSON-RPC error, which the SDK leaves in the body of most HTTP errors. */
export function rpcErrorIn(error: unknown): { code: number; message: string } | undefined {
  if (error instanceof ProtocolError) return error.code === STREAM_ENDED ? undefined : error;
  if (!(error instanceof SdkHttpError)) return undefined;
  return errorResponse.safeParse(parseJson(String(error.data.text))).data?.error;
}

/** Whether the server did answer, if only with an error or with nonsense. */
export function isAnswer(error: unknown): boolean {
  if (error instanceof ProtocolError) return error.code !== STREAM_ENDED;
  return error instanceof SdkError && error.code === SdkErrorCode.InvalidResult;
}

/** Whether the request was turned away, and so did not run. */
export function isRefusal(error: unknown): boolean {
  return (
    error instanceof SdkHttpError &&
    error.status >= 400 &&
    error.status < 500 &&
    !PROXY_TIMEOUTS.includes(error.status)
  );
}

/**
 * Whether the server has forgotten the session. The specification's status for that is 404, but the
 * SDK's own examples, and therefore many servers, answer with 400.
 */
export function isExpiry(error: unknown, transport: ServerTransport): boolean {
  if (!(error instanceof SdkHttpError && transport instanceof HttpTransport && transport.sessionId))
    return false;
  return (
    error.status === 404 || (error.status === 400 && UNKNOWN_SESSION.test(String(error.data.text)))
  );
}

/** Returns why talking to a server failed, worded as the end of a sentence. */
export function causeOf(error: unknown, transport: ServerTransport, redact: Redact): Words {
  if (transport.cause && !(error instanceof ProtocolError)) return transport.cause;
  if (error instanceof ProtocolError && error.code === STREAM_ENDED)
    return sentence(phrase('the connection closed'));
  const status = error instanceof SdkHttpError ? error.status : undefined;
  if (status === 401 || status === 403)
    return phrase('it refused access (HTTP {status}). Check the token in its "headers".', {
      status,
    });

  const message =
    status === undefined
      ? causeIn(rootCause(error))
      : joinWords(
          [phrase('it answered with HTTP {status}', { status }), rpcErrorIn(error)?.message],
          ': ',
        );
  const advice =
    BAD_CERTIFICATE.test(messageOf(rootCause(error))) &&
    phrase("Add its authority to the system's certificates, or to NODE_EXTRA_CA_CERTS.");
  return joinWords([sentence(asClause(mapStrings(message, redact), 600)), advice], ' ');
}
