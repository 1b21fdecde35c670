// What the MCP side needs from whoever hosts it, and what it hands back.
import type {
  CallToolResult,
  CreateMessageRequestParams,
  CreateMessageResultWithTools,
  CompleteRequestParams,
  GetPromptResult,
  Progress,
  Prompt,
  ReadResourceResult,
  Resource,
  ResourceTemplateType,
  Tool,
} from '@modelcontextprotocol/client';
import type { ServerConfig } from './config/server-config.ts';
import type { Form, FormResult } from './elicitation/form.ts';
import type { Input } from './config/find-inputs.ts';
import type { Page } from './elicitation/url.ts';
import type { Folder } from '../base/folders.ts';
import type { Redact } from '../base/redact.ts';
import type { HeldChange } from '../sandbox/broker/mailbox.ts';
import type { SandboxCall } from '../sandbox/confinement.ts';
import type { JournalOwner } from '../sandbox/journal/client.ts';
import type { Requester } from '../sandbox/network/approvals.ts';
import type { Machine } from '../sandbox/machine.ts';
import { WordedError } from '../base/errors/errors.ts';
import type { Words } from '../base/l10n/phrase.ts';

/**
 * Where a server's request comes from. The signal aborts when nobody waits for the answer any more.
 */
export interface RequestOrigin {
  server: ServerConfig;
  /** The call that caused the request, when that can be known. */
  call: string | undefined;
  chat: string | undefined;
  signal: AbortSignal;
}

/** What a server can ask of its client. Each request has been checked before it gets here. */
export interface ClientFeatures {
  rootsGiven(uris: string[], origin: RequestOrigin): void;
  /** Resolves to `undefined` when the user denies the request. */
  sample(
    params: CreateMessageRequestParams,
    origin: RequestOrigin,
  ): Promise<CreateMessageResultWithTools | undefined>;
  fillForm(form: Form, origin: RequestOrigin): Promise<FormResult>;
  openPage(page: Page, origin: RequestOrigin): Promise<FormResult['action']>;
  /** Resolves to whether to go on, once the user has decided or the page is `completed`. */
  awaitPage(page: Page, completed: Promise<void>, origin: RequestOrigin): Promise<boolean>;
  pageCompleted(page: Page, origin: RequestOrigin): void;
  /** Returns who decides the connections that a server makes outside any call. */
  idleRequester(server: ServerConfig): Promise<Requester>;
  /** Returns who gets the changes that a server makes to the user's files outside any call. */
  idleJournalOwner(server: string): Promise<JournalOwner>;
  /** Shows the user the changes that the sandbox held back outside any call. */
  held(server: string, changes: HeldChange[]): void;
  /** Tells the user that a server was stopped or restarted, and why. */
  announce(server: string, text: Words, remedy?: 'log' | 'toolDiff'): void;
}

/** Keeps secrets from one window to the next. */
export interface Vault {
  get(key: string): PromiseLike<string | undefined>;
  store(key: string, value: string): PromiseLike<void>;
  delete(key: string): PromiseLike<void>;
}

/** The user's browser, which may be on another machine. */
export interface Browser {
  /** Returns the address at which the browser reaches this loopback address. */
  route(address: string): Promise<string>;
  /** Opens a server's sign-in page if the user agrees, and resolves to whether they did. */
  signIn(page: Page, signal: AbortSignal): Promise<boolean>;
  /** Asks for a way in where Rootbound cannot register itself. Resolves to undefined for none. */
  askCredentials(need: CredentialsNeed, signal: AbortSignal): Promise<TypedCredentials | undefined>;
}

export interface CredentialsNeed {
  server: string;
  /** The host that would be given a token. */
  host: string;
  /** The redirect addresses that the user can register with an OAuth app of their own. */
  redirects: string[];
}

export type TypedCredentials =
  | { type: 'token'; token: string }
  | { type: 'client'; id: string; secret: string | undefined; redirect: string };

export interface SecretKeeper {
  /**
   * Registers a secret before a server is given it. `name` is what the user knows the secret by.
   */
  add(value: string, holder?: { server: string; name: string }): void;
  /** Redacts every secret in a server's output. */
  redact(text: string, server: string): string;
  /**
   * Returns a redaction for only those of this server's secrets that are ordinary words, if any
   * are.
   */
  wordRedactorFor(server: string): Redact | undefined;
}

export interface Host {
  vault: Vault;
  browser: Browser;
  /**
   * Resolves to the stored answer, or else asks the user. Resolves to undefined if they give none.
   */
  input(server: ServerConfig, input: Input, signal: AbortSignal): Promise<string | undefined>;
  machine: Machine;
  /** Whether the user trusts the workspace's code. */
  trusted(): boolean;
  /** Decides whether a server that cannot be confined, for this reason, may start all the same. */
  acceptUnconfined(server: ServerConfig, why: Words): Promise<boolean>;
  secrets: SecretKeeper;
  /** The servers that the user has stopped, kept from one window to the next. */
  stops: { has(server: string): boolean; set(server: string, stopped: boolean): void };
  /** The patterns over `<server>/<tool>` by which the user marks the tools that only read. */
  readOnlyTools(): readonly string[];
  version: string;
  features: ClientFeatures;
  fetch: typeof fetch;
  log(server: string, line: string): void;
}

/** A JSON-RPC message, the HTTP exchange that carried one, or a line of the server's log. */
export interface WireMessage {
  kind: 'sent' | 'received' | 'http' | 'log';
  label: string;
  body: object;
}

export interface RequestContext extends SandboxCall {
  /** The tool call's id. It is absent for a request that is not a tool call in a chat. */
  id?: string;
  chat?: string;
  onWire?: (message: WireMessage) => void;
  signal: AbortSignal;
  onProgress?(progress: Progress): void;
  /** Gets the changes to runnable files that the sandbox held back during the call. */
  onHeld?(changes: HeldChange[]): void;
}

export interface Listing {
  tools: Tool[];
  prompts: Prompt[];
  resources: Resource[];
  templates: ResourceTemplateType[];
  /** It is absent unless the server declares the skills extension. Only `uri` has been checked. */
  skills?: { uri: string; frontmatter?: unknown }[];
  /** Whether the server has resources to read, listed or not. */
  readable: boolean;
  instructions: string | undefined;
  /** A sentence for each thing that had to be left out. */
  problems: Words[];
  /** A sentence for each flaw that was tolerated. */
  warnings: Words[];
}

/** What the user's stored choices say about using a server's cached lists. */
export interface StandbyChoices {
  /** Whether the server may start with no dialog. */
  hasConsent(config: ServerConfig): boolean;
  /** Lists that differ from the pins may be older than a change that was accepted in another workspace. */
  fitsPins(config: ServerConfig, listing: Listing): boolean;
}

/** Which handshake a server needs. `sse` is the legacy era over the transport of 2024-11-05. */
export type Era = 'legacy' | 'modern' | 'sse';

/** A live connection to one server. */
export interface Session {
  readonly era: Era;
  /** Whether more of the server's tools are likely to work in the legacy era than in this one. */
  readonly prefersLegacy: boolean;
  readonly protocolVersion: string;
  readonly listing: Listing;
  readonly signedIn: boolean;
  /** Whether the server has asked for a form, a page or the model. */
  readonly hasAsked: boolean;
  /** The id of a local server's process. */
  readonly pid: number | undefined;
  /** Stops the time limits of the running calls, and returns the function that starts them again. */
  pauseTimers(): () => void;
  call(tool: Tool, args: Record<string, unknown>, context: RequestContext): Promise<CallToolResult>;
  read(uri: string, context: RequestContext): Promise<ReadResourceResult>;
  /** Resolves to the server's entry for a skill, unchecked. */
  skill(uri: string, context: RequestContext): Promise<unknown>;
  prompt(
    name: string,
    args: Record<string, string>,
    context: RequestContext,
  ): Promise<GetPromptResult>;
  /** Resolves to an empty list when the server has no suggestions, or fails to give them. */
  complete(params: CompleteRequestParams, signal: AbortSignal): Promise<string[]>;
  /** Fetches each expired list again, unless the server sends notifications of its changes. */
  revalidate(): void;
  /** Subscribes to updates of exactly these resources, and unsubscribes from all others. */
  follow(uris: readonly string[]): void;
  /** Sets the listener, and replays to it the events since the session opened. */
  watch(listener: (event: SessionEvent) => void): void;
  setRoots(roots: readonly Folder[]): void;
  close(): Promise<void>;
}

export type SessionEvent =
  | { type: 'listing'; listing: Listing }
  | { type: 'updated'; uri: string }
  | { type: 'lost'; cause: Words }
  | { type: 'flood'; message: Words }
  | { type: 'eraNeeded'; era: Era };

/** The server has forgotten the session. The request did not run, and can go to a new one. */
export class SessionExpired extends WordedError {}

/** The user turned down a step that a server needs. */
export class Declined extends WordedError {
  constructor(
    readonly why: 'untrusted' | 'unconfinable' | 'unanswered' | 'signed-out',
    message: Words = why,
  ) {
    super(message);
  }
}

/** The call was sent and no answer came, so it may or may not have taken effect. */
export class UnknownOutcome extends WordedError {}
