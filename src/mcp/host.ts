// What the MCP side needs from whoever hosts it, and what it hands back.
import type {
  CallToolResult,
  CreateMessageRequestParams,
  CreateMessageResult,
  ElicitRequestFormParams,
  ElicitResult,
  Progress,
  Root,
  Tool,
} from '@modelcontextprotocol/client';

/** Who is asking. The signal aborts when nobody waits for the answer any more. */
export interface Asker {
  server: string;
  /** The call that caused the request, when that can be known. */
  call: string | undefined;
  signal: AbortSignal;
}

/** The three things that a server can ask of its client. */
export interface ClientFeatures {
  roots(asker: Asker): Root[];
  /** Resolves to `undefined` when the user denies the request. */
  sample(
    params: CreateMessageRequestParams,
    asker: Asker,
  ): Promise<CreateMessageResult | undefined>;
  elicit(params: ElicitRequestFormParams, asker: Asker): Promise<ElicitResult>;
}

export interface Host {
  version: string;
  features: ClientFeatures;
  fetch: typeof fetch;
  log(server: string, line: string): void;
}

export interface CallContext {
  id: string;
  signal: AbortSignal;
  onProgress(progress: Progress): void;
}

export interface Listing {
  tools: Tool[];
  instructions: string | undefined;
  /** A sentence for each tool that had to be left out. */
  problems: string[];
}

/** A live connection to one server. */
export interface Session {
  readonly protocolVersion: string;
  readonly listing: Listing;
  call(tool: Tool, args: Record<string, unknown>, context: CallContext): Promise<CallToolResult>;
  rootsChanged(): void;
  close(): Promise<void>;
}

export interface SessionEvents {
  onListing(listing: Listing): void;
  onLost(cause: string): void;
}

/** The call was sent and no answer came, so it may or may not have taken effect. */
export class UnknownOutcome extends Error {}
