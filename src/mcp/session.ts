// The entry to everything that uses the MCP SDK, which is loaded when the first server starts.
import { Client, ProtocolError, SdkError, SdkErrorCode } from '@modelcontextprotocol/client';
import { Calls } from './calls.ts';
import type { ServerConfig } from './config.ts';
import { causeOf, handshake } from './handshake.ts';
import { UnknownOutcome, type Host, type Session, type SessionEvents } from './host.ts';
import { STREAM_ENDED } from './http.ts';
import { listTools } from './listing.ts';
import { CAPABILITIES, serveRequests } from './requests.ts';

export async function openSession(
  config: ServerConfig,
  host: Host,
  events: SessionEvents,
  signal: AbortSignal,
): Promise<Session> {
  const log = (line: string): void => host.log(config.name, line);
  const logError = (error: Error): void => log(error.message);
  const relist = (): void => {
    listTools(client).then((listing) => events.onListing(listing), logError);
  };
  const client = new Client(
    { name: 'rootbound', title: 'Rootbound', version: host.version },
    {
      capabilities: CAPABILITIES,
      listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged: relist } },
    },
  );
  const calls = new Calls(client, config, host.features);
  serveRequests(client, host.features, calls.attribute);
  client.onerror = logError;

  const transport = await handshake(client, config.launch, { fetch: host.fetch, log }, signal);
  const listing = await listTools(client, signal).catch(async (error: unknown) => {
    const cause = causeOf(error, transport);
    await transport.close();
    throw new Error(`it did not list its tools: ${cause}`);
  });
  client.onclose = () => events.onLost(causeOf('the connection closed', transport));

  return {
    protocolVersion: client.getNegotiatedProtocolVersion() ?? '',
    listing,
    async call(tool, args, context) {
      try {
        return await calls.call(tool, args, context);
      } catch (error) {
        if (context.signal.aborted || error instanceof UnknownOutcome || isAnswer(error))
          throw error;
        const cause = causeOf(error, transport);
        // HTTP has no connection to watch: a failed request is the only sign of a lost server.
        if (calls.idle) events.onLost(cause);
        throw new UnknownOutcome(`"${config.name}" stopped before it answered: ${cause}`);
      }
    },
    rootsChanged() {
      // A modern server asks for the roots whenever it needs them.
      if (client.getProtocolEra() === 'legacy') client.sendRootsListChanged().catch(logError);
    },
    close: () => transport.close(),
  };
}

/** Whether the server did answer, if only with an error or with nonsense. */
function isAnswer(error: unknown): boolean {
  if (error instanceof ProtocolError) return error.code !== STREAM_ENDED;
  return error instanceof SdkError && error.code === SdkErrorCode.InvalidResult;
}
