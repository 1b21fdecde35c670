// What the MCP side needs from whoever hosts it, and what it hands back.
import type {
  CallToolResult,
  CreateMessageRequestParams,
  CreateMessageResultWithTools,
  Progress,
  Tool,
} from '@modelcontextprotocol/client';
import type { ServerConfig, StdioLaunch } from './config.ts';
import type { Form, FormResult } from './form.ts';
import type { Page } from './page.ts';
import type { Folder } from './roots.ts';

/** Who is asking. The signal aborts when nobody waits for the answer any more. */
export interface Asker {
  server: ServerConfig;
  /** The call that caused the request, when that can be known. */
  call: string | undefined;
  signal: AbortSignal;
}

/** What a server can ask of its client. Each request has been checked before it gets here. */
export interface ClientFeatures {
  rootsGiven(uris: string[], asker: Asker): void;
  /** Resolves to `undefined` when the user denies the request. */
  sample(
    params: CreateMessageRequestParams,
    asker: Asker,
  ): Promise<CreateMessageResultWithTools | undefined>;
  fillForm(form: Form, asker: Asker): Promise<FormResult>;
  openPage(page: Page, asker: Asker): Promise<FormResult['action']>;
  /** Resolves to whether to go on, once the user has decided or the page is `completed`. */
  awaitPage(page: Page, completed: Promise<void>, asker: Asker): Promise<boolean>;
  pageCompleted(page: Page, asker: Asker): void;
  /** A server was stopped for what it did. */
  stopped(message: string): void;
}

/** The system that servers are confined on. */
export interface Machine {
  platform: NodeJS.Platform;
  home: string;
  env: NodeJS.ProcessEnv;
  /** Holds each server's private home. */
  storage: string;
  folders(): readonly Folder[];
}

export interface Confinement {
  launch: StdioLaunch;
  notes: string[];
  /** Whether the workspace has changed in a way that only a restart can protect. */
  isStale(): boolean;
  /** Makes it stale. */
  expire(): void;
  release(): void;
}

export interface Host {
  machine: Machine;
  /** Decides whether a server that cannot be confined, for this reason, may start all the same. */
  acceptUnconfined(server: ServerConfig, why: string): Promise<boolean>;
  /** Told of each secret before a server is handed it. */
  keepSecret(value: string): void;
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
  /** Also tells of what has happened since the session opened. */
  watch(events: SessionEvents): void;
  setRoots(roots: readonly Folder[]): void;
  close(): Promise<void>;
}

export interface SessionEvents {
  onListing(listing: Listing): void;
  onLost(cause: string): void;
  onFlood(message: string): void;
}

/** The call was sent and no answer came, so it may or may not have taken effect. */
export class UnknownOutcome extends Error {}
