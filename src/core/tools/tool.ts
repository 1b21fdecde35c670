import type { RequestContext } from '../../mcp/host.ts';
import type { JsonObject } from '../../base/json.ts';
import type { Requester } from '../../sandbox/network/approvals.ts';
import type { HostRules } from '../../sandbox/network/hosts.ts';
import type { Result } from '../chat/events.ts';
import type { Diff, Progress } from '../chat/live.ts';
import type { FlowDanger, Withheld } from '../chat/reasons.ts';
import type { PathBases } from '../permissions/path-conditions.ts';
import type { Words } from '../../base/l10n/phrase.ts';

export type Caller = 'model' | 'user' | 'app';

/**
 * A tool counts as one that writes, unless it is a built-in reader or the user has marked it as
 * read-only.
 */
export type Effect = 'read' | 'write';

export interface RunContext extends Pick<
  RequestContext,
  'chat' | 'onWire' | 'onHeld' | 'journalOwner'
> {
  call: string;
  signal: AbortSignal;
  /** Decides and records the connections that the call makes through a network filter. */
  requester: Requester;
  /** Returns why the flow check asks about a host, even if the user has allowed it. */
  dangerOfHost: (host: string) => FlowDanger | undefined;
  /** What `Tool.runnableTarget` gave when the user allowed the call. */
  runnableTarget?: string;
  onProgress(progress: Progress): void;
  /** Shows the user a notice, for something too important to appear only in the call's result. */
  onNotice(text: Words): void;
  /**
   * Returns a test for the files that the rules let this call read, or undefined if no rule limits
   * them. `alsoAs` names other tools whose rules apply as well.
   */
  pathFilter(...alsoAs: string[]): ((path: string) => boolean) | undefined;
}

export interface PreviewContext extends Pick<RunContext, 'pathFilter'> {
  /** Whether no earlier call that writes is still to run, so that the disk is as this one will find it. */
  isNext: boolean;
}

export interface Preview {
  diff: Diff;
  /** Stands for the text that the call would destroy, unless its arguments say exactly what that is. */
  basis?: string;
}

export interface Tool {
  server: string;
  name: string;
  description: string;
  schema: JsonObject;
  builtIn: boolean;
  effect: Effect;
  /** What a built-in tool does, if it does more than read. */
  acts?: 'edit' | 'command';
  /** The gate waits for the tool on Stop, because it ends by itself and has things to log first. */
  endsOnStop?: boolean;
  /** The tool as its server lists it, which is compared to detect a change. */
  definition?: object;
  /** The digest of its definition, unless its server may change that without review. */
  pin?: string;
  /** Returns the digests of this tool, or of all of its server's, for a grant to name. */
  pins?(which: 'own' | 'all'): Record<string, string>;
  /** The fingerprint of the tool's server, to which grants are tied. */
  fingerprint: string;
  /** The built-in tool without which this one is of no use, and is not offered. */
  requires?: string;
  /** Whether a call shows the model what files hold. The rules for all of `read_file` then apply to it. */
  showsFiles?(args: JsonObject): boolean;
  /** Whether a model with a small window is offered the tool now. Without this, it always is. */
  suitsSmallWindow?: () => boolean;
  /** A favourite is offered even when the other tools have to be searched for. */
  favourite?: boolean;
  /** The reason why the tool is not offered and cannot run, whatever the rules say. */
  withheld?: Withheld;
  /**
   * Returns an argument that is a path outside the roots, if the server is local and no sandbox
   * would stop it.
   */
  pathOutside?(args: JsonObject): string | undefined;
  /** Returns the folders against which the rules resolve the paths in the tool's arguments. */
  bases?: () => PathBases;
  /** Resolves to the real paths below which a call could change the disk with no journal. */
  writesTo?(args: JsonObject): string[] | Promise<string[]>;
  /** Resolves to the change that a call would make to a file, and rejects if the call would fail. */
  preview?(args: JsonObject, context: PreviewContext): Promise<Preview | undefined>;
  /** Resolves to the file that a call would write, if git or the editor would run that. It always asks. */
  runnableTarget?(args: JsonObject): Promise<string | undefined>;
  /** Finds out what `reach` needs to know. The gate awaits it before it judges a call. */
  probe?(): Promise<void>;
  /** Returns the hosts that a call can reach. It is true for a server that is remote or not confined. */
  network?(): boolean | HostRules;
  /** What is known of a server's tool. It may spare a question of the flow check, and no approval. */
  hints?: { readOnly?: boolean; isLocal?: boolean; readsFiles: boolean };
  /** Returns the server's skill that a call would read, if it is one. */
  serverSkill?(args: JsonObject): { name: string; server: string; isListed: boolean } | undefined;
  /** Describes what a command can reach. */
  reach?(): Words;
  /** Whether the command would be confined in WSL, which is installed. */
  offersWsl?(): boolean;
  /** Whether a call can do no more than a confined command. An unconfined command always asks. */
  isConfined?(): boolean;
  /** What read-only mode offers in this tool's place. A call of that stays read-only if the mode is left. */
  readOnlyForm?: Tool;
  /** Only a read-only form has this. Returns whether a sandbox keeps it from changing anything. */
  changesNothing?(): boolean;
  /** Resolves when `run` would begin at once, and rejects with the reason when it cannot. */
  prepare?(signal: AbortSignal, args: JsonObject): Promise<unknown>;
  /** Only the gate calls this, with arguments that fit `schema`. */
  run(args: JsonObject, context: RunContext): Promise<Result>;
}

export function contextOf(context: RunContext): RequestContext {
  return {
    requester: context.requester,
    id: context.call,
    chat: context.chat,
    signal: context.signal,
    onWire: context.onWire,
    onHeld: context.onHeld,
    journalOwner: context.journalOwner,
    onProgress: ({ progress, total, message }) =>
      context.onProgress({ done: progress, total, message }),
  };
}
