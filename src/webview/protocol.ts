// Every message between the extension host and the page. The page imports only the types.
import * as z from 'zod/mini';
import type { ActiveFile, Attachment, Part } from '../core/chat/events.ts';
import type { CardAnswer, Change, DraftText } from '../core/chat/live.ts';
import type { Meter } from '../core/chat/meter.ts';
import type { UndoState } from '../core/chat/undo-state.ts';

export interface ServerStatus {
  name: string;
  state: 'idle' | 'withheld' | 'starting' | 'ready' | 'failed';
  detail: string;
  roots: string;
  confinement: string | undefined;
  access: string | undefined;
  /** The names of the tools that have changed, and wait for the user's review. */
  withheld: string[];
}

/** A model that a user who has none can get with one click. */
export interface ModelOption {
  action: 'use' | 'download';
  model: string;
  label: string;
  detail: string;
}

/** A line of the list that `/` or `@` opens. */
export interface Suggestion {
  /** Counts on from one list to the next, so that it names the same suggestion when it is chosen. */
  index: number;
  label: string;
  detail: string;
  icon: string;
  /** Choosing it completes its label in the message, and runs no command. */
  completes?: boolean;
}

export interface Status {
  attached: Omit<Attachment, 'parts'>[];
  activeFile?: ActiveFile & { isLeftOut: boolean };
  /** The title of a form that another quick input has displaced. */
  waitingForm?: string;
  model: string;
  readOnly: boolean;
  servers: ServerStatus[];
  problems: string[];
}

/** A chat that runs in the background. `name` is its file name. */
export interface BackgroundChat {
  name: string;
  title: string;
  waits: boolean;
}

/** What the host works out, and the page only shows. */
export interface HostState {
  /** `from` is the index in the log at which the snapshot begins. */
  chat: { id: string; from: number };
  meter?: Meter;
  undoState: UndoState;
  /** The copies of these manifests have been pruned, so their changes can no longer be taken back. */
  expired: string[];
  status: Status;
  elsewhere: BackgroundChat[];
  /** Absent until the host has looked for models. */
  offerings?: ModelOption[];
  suggested: { typed: string; suggestions: Suggestion[] };
}

/** Events are sent without their large bodies, which the page fetches with a `load` query. */
export type Delta = Change | { type: 'state'; state: Partial<HostState> };

/**
 * A snapshot holds the deltas that build the current state from an empty one. Each later update has
 * the next sequence number.
 */
export interface Update {
  type: 'snapshot' | 'deltas';
  sequence: number;
  deltas: Delta[];
}

/** One piece of what a `Source` holds. */
export interface Body {
  part: Part;
  /** How many characters of its text are left out. */
  omitted: number;
  /** Present for a message that went over the wire. `ms` is the time since the first message. */
  wire?: { kind: 'sent' | 'received' | 'http'; label: string; ms: number };
}

/** A text names the workspace's file at `path` between the offsets `start` and `end`. */
export interface FileMention {
  start: number;
  end: number;
  path: string;
  line: number | undefined;
}

/** What each query resolves to, unless it fails. The host then tells the user why. */
export interface Responses {
  send: true;
  /** Whether the message was sent. The user may cancel a question about undo first. */
  resend: boolean;
  run: true;
  /** The text of the queued message. */
  takeBack: string;
  /** The user's messages, the latest first. */
  recall: string[];
  load: Body[];
  /** The image that is attached to the message being written, at the query's index. */
  draftImage: Part | undefined;
  /** The files that each text of the query names. */
  find: FileMention[][];
}

export type HostMessage =
  | Update
  | ({ type: 'typed' } & DraftText)
  | { type: 'response'; id: number; value: Responses[keyof Responses] | undefined };

const count = z.int().check(z.positive());
const scope = z.enum(['chat', 'workspace']);

const answer: z.ZodMiniType<CardAnswer> = z.discriminatedUnion('type', [
  z.object({ type: z.literal('deny'), reason: z.optional(z.string()) }),
  z.object({
    type: z.literal('call'),
    scope: z.optional(scope),
    wider: z.optional(z.enum(['server', 'edits', 'confined', 'prefix', 'destinations'])),
    args: z.optional(z.record(z.string(), z.unknown())),
  }),
  z.object({
    type: z.literal('sampling'),
    model: z.optional(z.string()),
    maxTokens: count,
    system: z.string(),
    texts: z.array(z.string()),
    grant: z.optional(z.object({ scope, tokens: count, perMinute: count })),
  }),
  z.object({ type: z.literal('reply'), text: z.string() }),
  z.object({ type: z.literal('page') }),
  z.object({ type: z.literal('access') }),
  z.object({ type: z.literal('loss'), folder: z.optional(z.boolean()) }),
  z.object({ type: z.literal('host'), scope: z.optional(scope) }),
]);

const source = z.discriminatedUnion('type', [
  z.object({ type: z.enum(['result', 'wire', 'log']), call: z.string() }),
  z.object({ type: z.literal('request'), step: z.string() }),
  z.object({ type: z.literal('attachment'), message: z.int(), index: z.int() }),
]);

const query = z.discriminatedUnion('type', [
  z.object({ type: z.literal('send'), text: z.string() }),
  z.object({
    type: z.literal('run'),
    server: z.string(),
    alias: z.string(),
    args: z.record(z.string(), z.unknown()),
  }),
  z.object({ type: z.literal('resend'), message: z.int(), text: z.optional(z.string()) }),
  z.object({ type: z.literal('takeBack'), id: z.string() }),
  z.object({ type: z.literal('recall') }),
  z.object({ type: z.literal('draftImage'), index: z.int() }),
  z.object({ type: z.literal('load'), source }),
  z.object({ type: z.literal('find'), texts: z.array(z.string()) }),
]);

/** The only commands that the page can run. */
export const COMMANDS = {
  key: 'rootbound.setApiKey',
  model: 'rootbound.chooseModel',
  settings: 'rootbound.openSettings',
  log: 'rootbound.showLog',
  roots: 'rootbound.chooseRoots',
  access: 'rootbound.changeAccess',
  tools: 'rootbound.reviewChangedTools',
  toolDiff: 'rootbound.showToolChange',
  readOnly: 'rootbound.toggleReadOnly',
  grants: 'rootbound.reviewGrants',
  restart: 'rootbound.restartServers',
  signIn: 'rootbound.signIn',
  wsl: 'rootbound.reopenInWsl',
  move: 'rootbound.moveEntry',
  add: 'rootbound.addServer',
  runTool: 'rootbound.runTool',
  reopenForm: 'rootbound.reopenForm',
  cancelForm: 'rootbound.cancelForm',
};

export const viewMessage = z.discriminatedUnion('type', [
  z.object({ type: z.enum(['ready', 'earlier']) }),
  z.object({ type: z.literal('typed'), text: z.string(), at: z.number() }),
  z.object({ type: z.literal('query'), id: z.int(), query }),
  z.object({ type: z.enum(['sendQueued', 'unqueue', 'stopCommand']), id: z.string() }),
  z.object({ type: z.literal('openPort'), port: z.int() }),
  z.object({
    type: z.literal('undo'),
    calls: z.array(z.string()),
    row: z.optional(z.int()),
    keepsCommits: z.optional(z.boolean()),
  }),
  z.object({ type: z.literal('reverseUndos'), ids: z.array(z.string()) }),
  z.object({ type: z.literal('openChange'), call: z.string(), row: z.int() }),
  z.object({ type: z.literal('paste'), name: z.string(), mediaType: z.string(), data: z.string() }),
  z.object({ type: z.enum(['copy', 'insert']), text: z.string() }),
  z.object({ type: z.literal('grant'), call: z.string(), index: z.int(), scope }),
  z.object({
    type: z.enum(['copyCall', 'retryCall', 'acceptHeld', 'discardHeld', 'openAllChanges']),
    call: z.string(),
  }),
  z.object({ type: z.literal('openBody'), source, index: z.int() }),
  z.object({ type: z.literal('openFile'), path: z.string(), line: z.optional(z.int()) }),
  z.object({ type: z.literal('openInstructions'), path: z.string() }),
  z.object({ type: z.literal('openApp'), server: z.string(), call: z.string() }),
  z.object({ type: z.literal('openChat'), name: z.string() }),
  z.object({ type: z.enum(['detach', 'preview', 'choose']), index: z.int() }),
  z.object({ type: z.literal('suggest'), typed: z.string() }),
  z.object({ type: z.literal('resource'), server: z.string(), uri: z.string() }),
  z.object({ type: z.enum(['resume', 'carryOut', 'stop', 'toggleFile']) }),
  z.object({ type: z.literal('answer'), question: z.string(), answer }),
  z.object({
    type: z.literal('command'),
    name: z.enum(Object.keys(COMMANDS) as (keyof typeof COMMANDS)[]),
    server: z.optional(z.string()),
  }),
  /** `look` asks for the models that can be offered, and `take` chooses one of them. */
  z.object({ type: z.literal('look') }),
  z.object({ type: z.literal('take'), model: z.string() }),
]);

export type ViewMessage = z.infer<typeof viewMessage>;
export type Query = z.infer<typeof query>;
export type Source = z.infer<typeof source>;

/** A message from the page that hosts an app. `rpc` is whatever the app has posted. */
export const frameMessage = z.discriminatedUnion('type', [
  z.object({ type: z.literal('ready') }),
  z.object({
    type: z.literal('look'),
    width: z.number(),
    height: z.number(),
    dark: z.boolean(),
    variables: z.record(z.string(), z.string()),
  }),
  z.object({ type: z.literal('rpc'), rpc: z.unknown() }),
]);

export type FrameMessage = z.infer<typeof frameMessage>;
export type ToFrame = { type: 'load'; title: string; html: string } | { type: 'rpc'; rpc: object };
