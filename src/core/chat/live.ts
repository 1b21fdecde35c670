// What a chat is doing at the moment.
import type { FlowDanger } from './reasons.ts';
import type { JsonObject } from '../../base/json.ts';
import type { Attachment, Entry, Part } from './events.ts';
import type { Words } from '../../base/l10n/phrase.ts';

/** A piece of the reply that is streaming. */
export interface Fragment {
  type: 'text' | 'thinking';
  text: string;
}

/** A request to the model failed for the reason in `why`, and is sent again at `until`. */
export interface Retry {
  why: Words;
  until: number;
}

export type Activity =
  | { type: 'idle' | 'tools' }
  /** Another process is running the chat. */
  | { type: 'elsewhere' }
  | { type: 'servers'; names: string[] }
  | { type: 'loading' | 'model' | 'summary'; since: number }
  | ({ type: 'retry' } & Retry);

/** What a server wants to send to the model, as the user sees it before deciding. */
export interface SamplingRequest {
  server: string;
  /**
   * The model that best fits the server's preferences comes first. The list is empty when the user
   * has no model.
   */
  models: string[];
  maxTokens: number;
  /** The limit that the server asked for, up to which the user can raise `maxTokens`. */
  serverMaxTokens: number;
  system: string;
  /** Tool uses and their results are `fixed`: they are shown as text, and cannot be edited. */
  messages: { role: 'user' | 'assistant'; parts: (Part & { fixed?: true })[] }[];
  /** The tools that the server offers the model, as JSON. */
  tools: string | undefined;
  /** The reason why the user is asked although the server has a sampling grant. */
  whyAskedAgain: Words | undefined;
}

/** The text in the message box, and the time when it was typed, by the webview's clock. */
export interface DraftText {
  text: string;
  at: number;
}

export type Scope = 'chat' | 'workspace';

/** The change that a call would make to a file, as the lines of a unified diff. */
export interface Diff {
  path: string;
  lines: string[];
  /** The number of lines that are left out at the end. */
  omitted: number;
}

/**
 * The permissions that a card offers besides that for its own tool: for all tools of its server,
 * for both tools that edit, for all confined commands, for commands that begin with `prefix`, and for
 * the `destinations` that the flow check has asked about.
 */
export interface WiderGrants {
  /** The grants for commands would hold only in read-only mode. */
  readOnly?: true;
  server?: true;
  edits?: true;
  confined?: true;
  prefix?: string;
  destinations?: string[];
}

export interface CallQuestion {
  type: 'call';
  call: string;
  /** Whether the approval can be saved as a grant for the tool. */
  canRemember: boolean;
  wider?: WiderGrants;
  diff?: Diff;
  /** What a command can reach, as a sentence. */
  access?: Words;
  /** Whether the command has no sandbox here, and would have one in WSL, which is installed. */
  offersWsl?: boolean;
  /** What was wrong with the user's `edit` of the arguments. */
  problem?: Words;
  edit?: JsonObject;
}

export interface HostQuestion {
  type: 'host';
  server: string;
  host: string;
  /** Whether the host is the user's own machine, or in a private network. */
  inward: boolean;
  /** Why the flow check asks, perhaps about a host that the user has allowed before. */
  danger?: FlowDanger;
  call?: string;
  tool?: string;
  /** Once the call has stopped waiting, the answer is for a retry of it, or else for the next call. */
  usedFor?: 'retry' | 'next';
}

/** A change to `path` waits, because no copy can be made of it, for the reason in `cause`. */
export interface LossQuestion {
  type: 'loss';
  server: string;
  /** This is absent outside a call. */
  tool?: string;
  path: string;
  /** The folder that the user can allow instead. */
  folder?: string;
  cause: Words;
}

/** Commands lack writes to git, a secret file, or the parts of the repository outside the open folders. */
export interface AccessQuestion {
  type: 'access';
  need: 'git' | 'secret' | 'repository';
  paths: string[];
  /** The program that waits for the answer, if one is running. */
  program?: string;
}

/** The kinds of `Question` that the panel can draw. They are plain data, which its page is sent. */
export type Card =
  | AccessQuestion
  | LossQuestion
  | CallQuestion
  | HostQuestion
  | { type: 'sampling'; request: SamplingRequest }
  /**
   * The user reviews the model's reply to a sampling request, or writes one if there is no model.
   */
  | { type: 'reply'; server: string; text: string; calls: string | undefined }
  | { type: 'page'; server: string; host: string };

export type CardAnswer =
  /** `cancelled` means that the user closed the question without saying no. */
  | { type: 'deny'; reason?: string; cancelled?: boolean }
  | { type: 'host'; scope?: Scope }
  | { type: 'loss'; folder?: boolean }
  | {
      type: 'call';
      scope?: Scope;
      wider?: Exclude<keyof WiderGrants, 'readOnly'>;
      args?: JsonObject;
    }
  | {
      type: 'sampling';
      /** Absent when the user wants to write the reply. */
      model?: string;
      maxTokens: number;
      system: string;
      /** Every text in the messages that is not fixed, in order. */
      texts: string[];
      grant?: { scope: Scope; tokens: number; perMinute: number };
      /** Whether the model's reply goes to the server without a `reply` question. */
      skipsReview?: boolean;
    }
  | { type: 'reply'; text: string }
  | { type: 'page' }
  | { type: 'access' };

export interface Progress {
  done: number;
  total?: number;
  message?: Words;
  /** The end of what a running command has printed. */
  output?: string;
}

/** A command in the background. `ending` says how it has ended, if it has. */
export interface RunningCommand {
  id: string;
  command: string;
  output: string;
  ports: number[];
  ending: Words | undefined;
}

export interface Live {
  commands: RunningCommand[];
  activity: Activity;
  /** The chat's questions that the front end shows as cards. */
  questions: (Card & { id: string })[];
  progress: (Progress & { call: string })[];
  queue: { id: string; text: string; attached: Omit<Attachment, 'parts'>[]; held: boolean }[];
}

export type Change =
  /** `index` is the event's index in the log. */
  | ({ type: 'event'; index: number } & Entry)
  | { type: 'fragment'; fragment: Fragment }
  | { type: 'live'; live: Live };
