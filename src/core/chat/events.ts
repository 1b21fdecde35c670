// Everything that a chat's log can hold. This is a stored format: see docs/architecture.md
// before changing or removing a field.
import * as z from 'zod/mini';
import { isJsonObject, type JsonObject } from '../../base/json.ts';
import { reason } from './reasons.ts';
import { inEnglish, isPhrase, type Words, type Phrase } from '../../base/l10n/phrase.ts';

const jsonObject = z.custom<JsonObject>(isJsonObject);

/** Our own words as data, for the panel to translate. A text beside one has them in English. */
const phrase = z.custom<Phrase>(isPhrase);
const reasonWords = z.union([z.string(), phrase]);

const text = z.object({ type: z.literal('text'), text: z.string() });
const image = z.object({ type: z.literal('image'), mediaType: z.string(), data: z.string() });

/**
 * The content that a text part was made from. Only the user sees it, and the model gets the text.
 */
const source = z.discriminatedUnion('type', [
  z.object({ type: z.enum(['link', 'resource']), uri: z.string() }),
  z.object({
    type: z.enum(['audio', 'blob']),
    uri: z.optional(z.string()),
    mediaType: z.string(),
    data: z.string(),
  }),
  z.object({ type: z.literal('structure') }),
]);
const part = z.discriminatedUnion('type', [
  z.extend(text, { source: z.optional(source), phrase: z.optional(phrase) }),
  image,
]);

export const attachment = z.object({
  kind: z.enum(['file', 'selection', 'problems', 'image', 'resource', 'prompt']),
  label: z.string(),
  parts: z.array(part),
});

/** When and where a message was written. */
const messageContext = z.object({
  /** The local date, as in 2026-01-19, and the name of its time zone. */
  today: z.optional(z.object({ date: z.string(), zone: z.string() })),
  /** The git branch that the workspace has checked out. */
  branch: z.optional(z.string()),
  /** The active file. `lines` are the selected ones, as in "3" or "3-5, 9". */
  file: z.optional(
    z.object({ path: z.string(), lines: z.optional(z.string()), unsaved: z.optional(z.boolean()) }),
  ),
});
const message = z.object({
  text: z.string(),
  attachments: z.optional(z.array(attachment)),
  context: z.optional(messageContext),
});

/** Data that a provider needs back unchanged, such as a signature. Only that provider reads it. */
const seal = z.optional(jsonObject);

const thinking = z.object({ type: z.literal('thinking'), text: z.string(), seal });

const call = z.object({
  type: z.literal('call'),
  /** The id is unique within the chat. */
  id: z.string(),
  /** The alias under which the tool was offered. */
  name: z.string(),
  args: jsonObject,
  /** The arguments as the model wrote them, when they were not a JSON object. */
  unparsed: z.optional(z.string()),
  /** Why the call may not be what the model meant. It never runs, and the model is told this. */
  fault: z.optional(reasonWords),
  seal,
});

const block = z.discriminatedUnion('type', [text, thinking, call]);

/** `input` counts the whole prompt, of which `cacheRead` and `cacheWrite` are parts. */
const usage = z.object({
  input: z.number(),
  output: z.number(),
  cacheRead: z.number(),
  cacheWrite: z.number(),
  /** In US dollars. Absent when the price is not known. */
  cost: z.optional(z.number()),
});

const offer = z.object({
  name: z.string(),
  server: z.string(),
  tool: z.string(),
  description: z.string(),
  schema: jsonObject,
  /**
   * The id of the search call that found the tool. It is set only for a model that can load a tool
   * at that point in the conversation.
   */
  foundBy: z.optional(z.string()),
});

/** The action that the panel offers beside a failure. */
const remedy = z.enum([
  'key',
  'model',
  'settings',
  'log',
  'access',
  'tools',
  'toolDiff',
  'signIn',
  'restart',
  'move',
]);

const ending = z.discriminatedUnion('reason', [
  /** `steered` means that the turn has made way for a message that the user sent during it. */
  z.object({
    reason: z.enum(['answered', 'steered', 'stopped', 'interrupted', 'length', 'refusal']),
    /** The answer was given in read-only mode, so the user is offered to have it carried out. */
    plan: z.optional(z.boolean()),
  }),
  z.object({ reason: z.literal('cap'), steps: z.number() }),
  z.object({ reason: z.enum(['tokens', 'cost']), limit: z.number() }),
  z.object({ reason: z.literal('repeat'), tool: z.string() }),
  z.object({
    reason: z.literal('failed'),
    message: z.string(),
    phrase: z.optional(phrase),
    remedy: z.optional(remedy),
    /**
     * The user's message was too large, so it is left out of requests once a new message follows.
     */
    refused: z.optional(z.boolean()),
  }),
]);

/** A row of a receipt. `by` and `gap` are as in `sandbox/journal/version.ts`. */
const changedFile = z.object({
  path: z.string(),
  kind: z.enum(['created', 'changed', 'deleted', 'renamed']),
  from: z.optional(z.string()),
  /** The line counts are absent for a folder, a link and a binary or very large file. */
  added: z.optional(z.number()),
  removed: z.optional(z.number()),
  /** A rename has replaced the file that had this path. */
  replaced: z.optional(z.boolean()),
  /** The number of files in a folder that has one row. */
  count: z.optional(z.number()),
  by: z.optional(z.enum(['user', 'both', 'sibling', 'unknown'])),
  gap: z.optional(
    z.enum(['secret', 'large', 'full', 'regenerable', 'ignored', 'git', 'unreadable']),
  ),
});

/** A change that a sandbox has held back. `lines` and `omitted` are as in a card's diff. */
const heldFile = z.object({
  path: z.string(),
  kind: z.enum(['created', 'changed', 'deleted']),
  lines: z.array(z.string()),
  omitted: z.number(),
  /** The target, if the file would become a link. */
  link: z.optional(z.string()),
  executable: z.optional(z.boolean()),
});

/** An access that a call lacked: a host with its port, a path, a part of the repository, or writes to git. */
const need = z.object({
  type: z.enum(['host', 'read', 'write', 'repository', 'git']),
  target: z.string(),
});

const contact = z.object({
  host: z.string(),
  outcome: z.enum(['contacted', 'unreachable', 'refused']),
  why: z.optional(reasonWords),
});

/** This is the format of `_meta.ifc` in the results of GitHub's server. */
export const labels = z.object({
  integrity: z.optional(z.enum(['trusted', 'untrusted'])),
  confidentiality: z.optional(z.enum(['public', 'private'])),
});

/** A skill whose instructions a call has returned. `folder` is a real path, which commands may read. */
const loadedSkill = z.object({
  name: z.string(),
  folder: z.optional(z.string()),
  /** A server's skill has these in place of a folder. `digest` stands for all of its files. */
  server: z.optional(z.string()),
  digest: z.optional(z.string()),
  /** The names of its arguments. It is absent if the skill takes none, named or not. */
  parameters: z.optional(z.array(z.string())),
});

const chatEvent = z.discriminatedUnion('type', [
  z.extend(message, { type: z.literal('user') }),
  /** A message sent during a turn. An `unqueued` event follows once it is sent or taken back. */
  z.extend(message, { type: z.literal('queued'), id: z.string() }),
  z.object({ type: z.literal('unqueued'), id: z.string() }),
  z.object({ type: z.literal('title'), text: z.string() }),
  /** The events before this one are a copy of the beginning of the chat in the file `from`. `number` tells it from other branches of the same title. */
  z.object({ type: z.literal('forked'), from: z.string(), number: z.optional(z.number()) }),
  /** A turn of one call that the user makes by hand. The model sees none of it. */
  z.object({ type: z.literal('manual'), call, offer }),
  /**
   * A call that an app makes, or a child agent that works for the call `parent`. It belongs to no
   * turn, and the chat's model sees none of it. The exception is an `invoked` call, which loads the
   * skill that the user's message begins with.
   */
  z.object({
    type: z.literal('app'),
    call,
    offer,
    parent: z.optional(z.string()),
    invoked: z.optional(z.boolean()),
  }),
  /** The user chose Continue or Retry or, with `plan`, to have the last answer carried out. */
  z.object({ type: z.literal('resume'), plan: z.optional(z.boolean()) }),
  /** A turn that only summarises the chat. `text` is what the user wants the summary to keep. */
  z.object({ type: z.literal('compact'), text: z.string() }),
  /** The model, system prompt and tools of every request from here on. */
  z.object({
    type: z.literal('setup'),
    model: z.string(),
    window: z.optional(z.number()),
    system: z.string(),
    tools: z.array(offer),
    /**
     * This setup differs from the last only by tools with `foundBy`, so the request has only grown
     * at its end.
     */
    grown: z.optional(z.boolean()),
  }),
  /**
   * The instruction files in the system prompt from here on or, with `added`, those that a touched
   * file has called for. The model gets their `content` with the result of `call`, or with the user's message.
   * `imported` is the text of a file that an import or a link has brought in, for the flow check.
   */
  z.object({
    type: z.literal('instructions'),
    files: z.array(
      z.object({
        name: z.string(),
        path: z.optional(z.string()),
        imported: z.optional(z.string()),
      }),
    ),
    added: z.optional(z.boolean()),
    content: z.optional(z.string()),
    call: z.optional(z.string()),
    digests: z.optional(z.array(z.string())),
  }),
  /** A request goes to the model. The chat's trace file has it under `id`. */
  z.object({
    type: z.literal('step'),
    id: z.string(),
    messages: z.number(),
    purpose: z.optional(z.literal('summary')),
  }),
  /** Only a `complete` reply holds calls. */
  z.object({
    type: z.literal('reply'),
    blocks: z.array(block),
    finish: z.enum(['complete', 'length', 'refusal', 'stopped', 'failed']),
    usage: z.optional(usage),
    /** Our own estimate of the request's tokens, which is calibrated against `usage`. */
    estimate: z.optional(z.number()),
    ms: z.number(),
  }),
  /** From here on, the model sees at most `keep` bytes of each of these calls' results. */
  z.object({ type: z.literal('fold'), calls: z.array(z.string()), keep: z.number() }),
  /** From here on, the model sees this text in place of the chat's first `through` events. */
  z.object({
    type: z.literal('summary'),
    text: z.string(),
    through: z.number(),
    /** The user has asked for it, between two turns. `estimate` is the tokens that then fill the window. */
    requested: z.optional(z.boolean()),
    estimate: z.optional(z.number()),
  }),
  /** The provider refused a signature, so no earlier one is sent again. */
  z.object({ type: z.literal('unsealed') }),
  /** The usage of a summary or of the child agent of the call `parent`. With `step`, a child's request begins. */
  z.object({
    type: z.literal('spent'),
    usage,
    step: z.optional(z.boolean()),
    parent: z.optional(z.string()),
  }),
  z.object({
    type: z.literal('decision'),
    call: z.string(),
    action: z.enum(['allow', 'ask', 'deny']),
    why: z.optional(reason),
    /** In place of `why`, a chat of an earlier release has the deciding rule, or else a sentence. */
    rule: z.optional(z.string()),
    reason: z.optional(z.string()),
    /** The user changed the arguments. */
    edited: z.optional(z.boolean()),
    /** The arguments that were judged, when they are not those that the model wrote. */
    args: z.optional(jsonObject),
    /** A sentence that says why the arguments were not checked against all of the schema. */
    unchecked: z.optional(reasonWords),
  }),
  /**
   * This is written before a tool starts, so that after a crash the log shows which calls may have
   * run.
   */
  z.object({ type: z.literal('run'), call: z.string() }),
  z.object({
    type: z.literal('result'),
    call: z.string(),
    outcome: z.enum(['ok', 'error', 'denied', 'stopped', 'unknown']),
    parts: z.array(part),
    /**
     * The access that the call seems to have lacked, when confinement is the likely cause of its
     * failure.
     */
    lacked: z.optional(reasonWords),
    /** The grants that the user is offered. A `granted` event names one by its index. */
    needs: z.optional(z.array(need)),
    /** The hosts that the network filter saw, and whether it missed all or some of them. */
    hosts: z.optional(z.array(contact)),
    unrecorded: z.optional(z.enum(['all', 'some'])),
    /** Whether a stranger may have written the result, and whether anyone may read it. */
    labels: z.optional(labels),
    /** The result is the output of a command that ran. */
    exited: z.optional(z.boolean()),
    /** The number of errors that an edit has brought into its file, of which the result quotes the first. */
    newErrors: z.optional(z.number()),
    /** The aliases of the tools that a search found, the best first. */
    found: z.optional(z.array(z.string())),
    skill: z.optional(loadedSkill),
    /** The address of the tool's app. */
    app: z.optional(z.string()),
    /** The result in the server's own format. It is kept only when an app will receive it. */
    raw: z.optional(jsonObject),
    ms: z.optional(z.number()),
  }),
  z.object({ type: z.literal('granted'), call: z.string(), index: z.number() }),
  /** What changed on the disk while a call ran. */
  z.object({
    type: z.literal('receipt'),
    call: z.string(),
    /** The first rows of the manifest, which has `total` rows and lies in the chat's store. */
    files: z.array(changedFile),
    manifest: z.optional(z.string()),
    total: z.number(),
    undoable: z.number(),
    /**
     * The sums over all rows but the user's own. The first four count files, of which the turn had
     * changed `repeated` before. `lost` counts the rows that cannot be undone.
     */
    totals: z.optional(
      z.record(
        z.enum([
          'created',
          'changed',
          'deleted',
          'renamed',
          'added',
          'removed',
          'repeated',
          'lost',
        ]),
        z.number(),
      ),
    ),
    /** The server that made the changes outside any call, and whether it did so as it stopped. */
    server: z.optional(z.string()),
    closing: z.optional(z.boolean()),
    /** Only an older chat has this sentence, which names what its snapshot left out. */
    uncovered: z.optional(z.string()),
    /** The subjects of the commits that were made, which an undo of the repository's row takes back. */
    commits: z.optional(z.array(z.string())),
    /** Why the receipt may lack changes. */
    failure: z.optional(reasonWords),
    /** The host crashed during the call, and the disk was compared only when the chat was next opened. */
    recovered: z.optional(z.boolean()),
    /** The user has accepted held changes, and `call` is the id of their `held` event. */
    accepted: z.optional(z.boolean()),
  }),
  /** Changes to files that git or the editor would run. A receipt or a `discarded` event ends them. */
  z.object({
    type: z.literal('held'),
    id: z.string(),
    server: z.string(),
    /** Absent if the server made them outside any call. */
    call: z.optional(z.string()),
    files: z.array(heldFile),
    manifest: z.string(),
  }),
  z.object({ type: z.literal('discarded'), id: z.string() }),
  /** This is written before files are restored, so that an interrupted undo can be taken back too. */
  z.object({
    type: z.literal('undo'),
    id: z.string(),
    /** The calls whose changes it is about. */
    calls: z.array(z.string()),
    /** The undos that it reverses. It is empty when it reverses the calls themselves. */
    of: z.array(z.string()),
    redo: z.boolean(),
    /** The first of the `total` paths that it restores. `manifest` has all, with both versions. */
    paths: z.array(z.string()),
    total: z.number(),
    manifest: z.string(),
  }),
  z.object({
    type: z.literal('undone'),
    id: z.string(),
    /** The rows of each call's receipt that it has undone or, with `complete`, all that now are. */
    complete: z.optional(z.boolean()),
    rows: z.array(z.object({ call: z.string(), indexes: z.array(z.number()) })),
    /** The first of the paths that it left as they were, each with the reason. */
    left: z.array(reasonWords),
    /** It could not restore the path in `left`, and so has put back the others. */
    failed: z.optional(z.boolean()),
  }),
  /** A server asked the host for something. */
  z.object({
    type: z.literal('request'),
    server: z.string(),
    call: z.optional(z.string()),
    feature: z.enum(['roots', 'sampling', 'elicitation']),
    outcome: z.enum(['answered', 'declined', 'cancelled', 'failed', 'completed']),
    detail: z.string(),
    /** The model that a sampling request reached. */
    model: z.optional(z.string()),
    usage: z.optional(usage),
    /** The time that the answer took, and the part of that time that the model took. */
    ms: z.optional(z.number()),
    modelMs: z.optional(z.number()),
  }),
  /** Something that the user should know and the model need not. */
  z.object({
    type: z.literal('notice'),
    text: z.string(),
    phrase: z.optional(phrase),
    remedy: z.optional(remedy),
    server: z.optional(z.string()),
  }),
  z.object({ type: z.literal('end'), ending }),
]);

export const entry = z.object({ at: z.number(), event: chatEvent });

export type Entry = z.infer<typeof entry>;
export type ChatEvent = z.infer<typeof chatEvent>;
export type EventOf<Type extends ChatEvent['type']> = Extract<ChatEvent, { type: Type }>;
export type LoadedSkill = z.infer<typeof loadedSkill>;
export type Need = z.infer<typeof need>;
export type ChangedFile = z.infer<typeof changedFile>;
export type HeldFile = z.infer<typeof heldFile>;
export type Receipt = EventOf<'receipt'>;
export type Part = z.infer<typeof part>;
export type Attachment = z.infer<typeof attachment>;
export type UserMessage = z.infer<typeof message>;
export type MessageContext = z.infer<typeof messageContext>;
export type ActiveFile = NonNullable<MessageContext['file']>;
export type Block = z.infer<typeof block>;
export type Call = z.infer<typeof call>;
export type Usage = z.infer<typeof usage>;
export type OfferedTool = z.infer<typeof offer>;
export type Remedy = z.infer<typeof remedy>;
export type Ending = z.infer<typeof ending>;
export type Notice = Pick<EventOf<'notice'>, 'remedy' | 'server'> & { text: Words };
export type Result = Omit<EventOf<'result'>, 'type' | 'call'>;

/** The model and the export read `text`, and the panel translates `phrase`. */
export function toStored(given: Words): { text: string; phrase?: Phrase } {
  return typeof given === 'string' ? { text: given } : { text: inEnglish(given), phrase: given };
}

export function textResult(outcome: Result['outcome'], text: Words): Result {
  return { outcome, parts: [{ type: 'text', ...toStored(text) }] };
}

export function noticeEvent({ text, ...rest }: Notice): EventOf<'notice'> {
  return { type: 'notice', ...toStored(text), ...rest };
}

/** Leaves out the texts that are absent. */
export function noticesOf(
  texts: readonly (Words | false | undefined)[],
  remedy?: Remedy,
): Notice[] {
  return texts.flatMap((text) => (text ? { text, ...(remedy && { remedy }) } : []));
}

export function opensTurn({ type }: ChatEvent): boolean {
  return type === 'user' || type === 'resume' || type === 'manual' || type === 'compact';
}

export function callsOf(blocks: readonly Block[]): Call[] {
  return blocks.filter((block) => block.type === 'call');
}

/** Returns the calls in an event, whether the model, the user or an app made them. */
export function callsIn(event: ChatEvent): Call[] {
  if (event.type === 'reply') return callsOf(event.blocks);
  return event.type === 'manual' || event.type === 'app' ? [event.call] : [];
}

export function offersIn(event: ChatEvent): OfferedTool[] {
  return 'tools' in event ? event.tools : 'offer' in event ? [event.offer] : [];
}

export function textOf(blocks: readonly (Block | Part)[]): string {
  return blocks.flatMap((block) => (block.type === 'text' ? [block.text] : [])).join('\n');
}
