// The entry to everything that uses the MCP SDK, which is loaded when the first server starts.
import { Client, ProtocolError, SdkError, SdkErrorCode } from '@modelcontextprotocol/client';
import { Calls, type Send } from './calls.ts';
import type { ServerConfig } from './config.ts';
import { causeOf, handshake } from './handshake.ts';
import {
  UnknownOutcome,
  type CallContext,
  type Host,
  type Session,
  type SessionEvents,
} from './host.ts';
import { HttpTransport, STREAM_ENDED } from './http.ts';
import { listTools } from './listing.ts';
import { CAPABILITIES, Requests } from './requests.ts';
import type { Folder } from './roots.ts';

export async function openSession(
  config: ServerConfig,
  roots: readonly Folder[],
  host: Host,
  signal: AbortSignal,
): Promise<Session> {
  const log = (line: string): void => host.log(config.name, line);
  const logError = (error: Error): void => log(error.message);
  const early: ((events: SessionEvents) => void)[] = [];
  let tell = (news: (events: SessionEvents) => void): void => void early.push(news);
  const relist = (): void => {
    listTools(client).then((listing) => tell((events) => events.onListing(listing)), logError);
  };
  const client = new Client(
    { name: 'rootbound', title: 'Rootbound', version: host.version },
    {
      capabilities: CAPABILITIES,
      listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged: relist } },
    },
  );
  const ended = new AbortController();
  const requests: Requests = new Requests({
    features: host.features,
    roots: () => roots,
    callsInFlight: () => calls.count,
    onFlood(why) {
      const message = `"${config.name}" was stopped, because ${why}. Restart Servers starts it again.`;
      ended.abort(new UnknownOutcome(message));
      tell((events) => events.onFlood(message));
    },
  });
  const calls = new Calls(config, requests, ended.signal);
  requests.serve(client, calls.attribute);
  client.onerror = logError;

  const transport = await handshake(client, config.launch, { fetch: host.fetch, log }, signal);
  const listing = await listTools(client, signal).catch(async (error: unknown) => {
    const cause = causeOf(error, transport);
    await transport.close();
    throw new Error(`it did not list its tools: ${cause}`);
  });
  client.onclose = () => {
    ended.abort();
    tell((events) => events.onLost(causeOf('the connection closed', transport)));
  };

  async function call<T>(send: Send<T>, context: CallContext): Promise<T> {
    try {
      return await calls.call(send, context);
    } catch (error) {
      if (ended.signal.reason instanceof UnknownOutcome) throw ended.signal.reason;
      if (context.signal.aborted || error instanceof UnknownOutcome || isAnswer(error)) throw error;
      const cause = causeOf(ended.signal.aborted ? 'the connection closed' : error, transport);
      // HTTP has no connection to watch: a failed request is the only sign of a lost server.
      if (calls.count === 0) tell((events) => events.onLost(cause));
      throw new UnknownOutcome(`"${config.name}" stopped before it answered: ${cause}`);
    }
  }

  return {
    protocolVersion: client.getNegotiatedProtocolVersion() ?? '',
    listing,
    // The SDK would throw away a result that breaks the output schema, after the tool has run.
    call: ({ outputSchema, ...toolDefinition }, args, context) =>
      call(
        (input, options) =>
          client.callTool(
            { name: toolDefinition.name, arguments: args, ...input },
            { ...options, toolDefinition },
          ),
        context,
      ),
    watch(events) {
      tell = (news) => news(events);
      early.splice(0).forEach(tell);
    },
    setRoots(next) {
      roots = next;
      // A modern server asks for the roots whenever it needs them.
      if (client.getProtocolEra() === 'legacy') client.sendRootsListChanged().catch(logError);
    },
    async close() {
      ended.abort(
        new UnknownOutcome(`"${config.name}" was stopped or restarted before it answered.`),
      );
      if (transport instanceof HttpTransport) await transport.leave();
      await transport.close();
    },
  };
}

/** Whether the server did answer, if only with an error or with nonsense. */
function isAnswer(error: unknown): boolean {
  if (error instanceof ProtocolError) return error.code !== STREAM_ENDED;
  return error instanceof SdkError && error.code === SdkErrorCode.InvalidResult;
}
