import { isDeeperThan, isJsonObject, parseJson, type JsonObject } from '../../base/json.ts';
import type { Block, Call, MessageContext, Part, Usage } from '../chat/events.ts';
import type { Fragment } from '../chat/live.ts';
import { phrase } from '../../base/l10n/phrase.ts';

export interface ToolDefinition {
  name: string;
  /** Absent for a tool of a sampling request. */
  server?: string;
  description: string;
  schema: JsonObject;
  /**
   * The id of the search call that found this tool. It is set only for a model that can load a tool
   * at that point in the conversation.
   */
  foundBy?: string;
}

export interface ToolResult {
  call: string;
  name: string;
  parts: Part[];
  isError: boolean;
  /** Whether the call itself may be at fault. A denial is not such an error, nor is a failing test. */
  isCorrectable?: boolean;
}

/** A `results` message follows every reply that has calls, and answers them in order. */
export type Message =
  /** With a `context`, the first part is that context in words. */
  | { role: 'user'; parts: Part[]; context?: MessageContext }
  | { role: 'assistant'; blocks: Block[] }
  | { role: 'results'; results: ToolResult[] };

export interface Request {
  system: string;
  tools: readonly ToolDefinition[];
  messages: readonly Message[];
  /** Set for a request outside the chat, whose few tokens should not go to thinking. */
  sampling?: Sampling;
  /** What the endpoint has refused so far, and the request has to do without. */
  abilities?: Abilities;
}

/** Something that a request can be sent without. */
export type Feature =
  | 'tools'
  | 'images'
  /** A model that accepts images could not decode one of them. */
  | 'decoding'
  | 'reasoningWithTools'
  | 'reasoningOutput'
  | 'chatCompletions'
  | 'responses'
  | 'streamOptions'
  | 'cacheControl'
  | 'maxTokens'
  | 'anyRoleOrder'
  | 'anyCallId'
  | 'omittedReasoning';

/** A feature is false once it has been refused, and absent while that is not known. */
export type Abilities = Partial<Record<Feature, boolean>>;

/** The options of a sampling request. A provider leaves out those that its API would reject. */
export interface Sampling {
  maxTokens: number;
  stopSequences?: string[];
  temperature?: number;
  toolChoice?: 'auto' | 'required' | 'none';
}

export interface Reply {
  blocks: Block[];
  finish: 'complete' | 'length' | 'refusal';
  /** Whether the provider says that the context window cut the reply. Most say only `length`. */
  atWindowEnd?: boolean;
  /** Whether a stop sequence ended the reply, where the provider tells. */
  atStopSequence?: boolean;
  /** Whether Rootbound ended the reply after its calls, before the provider could report usage. */
  endedEarly?: boolean;
  usage?: Usage;
}

/** Rejects unless the provider finished the reply. */
export type SendRequest = (
  request: Request,
  onFragment: (fragment: Fragment) => void,
  signal: AbortSignal,
) => Promise<Reply>;

export interface Traits {
  /** The tokens that a request and its reply can hold together. */
  window: number;
  /** Whether the model calls tools natively. */
  tools: boolean;
  images: boolean;
  /** False while a local runtime has yet to read the weights. */
  loaded: boolean;
  /** Whether the model can be given more tools without losing its prompt cache. */
  defers: boolean;
  /** Whether the model is known to run on the user's own hardware. */
  free: boolean;
}

/**
 * A model as the agent sees it: it takes any request, stops at once, and otherwise fails only with
 * a `Failure`.
 */
export interface Model extends Pick<Traits, 'window' | 'loaded' | 'defers'> {
  /** `<provider>/<model id>` */
  name: string;
  /** Whether nothing states the model's window, so that `window` is an assumption. */
  assumesWindow: boolean;
  /** Whether the user has given a price, and so knows what the cost limit can do. */
  hasOwnPrice: boolean;
  /** Whether the model accepts images. This can turn false once the endpoint has refused one. */
  seesImages(): boolean;
  /** `onRestart` is called before each retry, and means that the fragments so far are void. */
  reply(...args: [...Parameters<SendRequest>, onRestart?: () => void]): Promise<Reply>;
}

/** What an endpoint says about one of its models, which may be nothing but the id. */
export interface Description extends Partial<Traits> {
  id: string;
}

export interface Provider {
  list(signal: AbortSignal): Promise<Description[]>;
  /** Succeeds even if the endpoint cannot describe the model. `window` is the user's override. */
  open(
    id: string,
    window: number | undefined,
    signal: AbortSignal,
  ): Promise<Partial<Traits> & { reply: SendRequest }>;
}

export interface Endpoint {
  /** The address without its query, which `fetch` adds to every request. */
  baseUrl: string;
  /** All the headers of a request, including the key and the user's own. */
  headers: Record<string, string>;
  fetch: typeof fetch;
  /** Reuses a recent description of the endpoint's models, or else loads it. */
  remember<T>(what: string, load: () => Promise<T>): Promise<T>;
}

/** Whether Ollama forwards this model's requests to its cloud service. */
export function isCloudModel(model: string): boolean {
  return /[:-]cloud$/.test(model);
}

/** The hosts of Azure OpenAI, of Microsoft Foundry and of Azure's API gateway. */
export const AZURE_HOST =
  /\.(openai|cognitiveservices|services\.ai)\.azure\.(com|us|cn)$|\.azure-api\.net$/;

export const ASSUMED_WINDOW = 32_000;
/** A window of fewer tokens than this gets a shorter prompt and fewer tools. */
export const ROOMY_WINDOW = 16_000;
export const MAX_ARGUMENT_DEPTH = 100;

/** Limits a request for a model's description to 3 s, since the model works without one. */
export function withProbeTimeout(signal: AbortSignal): AbortSignal {
  return AbortSignal.any([signal, AbortSignal.timeout(3000)]);
}

/**
 * An endpoint that has no such list answers with an HTTP error, and that answer is worth
 * remembering. A lost connection is not.
 */
export function unlessRefused(error: unknown): undefined {
  if ((error as { status?: number }).status === undefined) throw error;
  return undefined;
}

export function partsIn(message: Message): readonly (Part | Block)[] {
  if (message.role === 'results') return message.results.flatMap(({ parts }) => parts);
  return message.role === 'user' ? message.parts : message.blocks;
}

export function userMessage(text: string): Message {
  return { role: 'user', parts: [{ type: 'text', text }] };
}

/**
 * Builds a call from its arguments, which arrive as JSON text from some endpoints and as an object
 * from others. If they are not a JSON object, the gate answers with an error.
 */
export function callOf(id: string, name: string, given: unknown): Call {
  const json = jsonOf(given);
  const args = parseJson(json.trim() || '{}');
  if (!isJsonObject(args) || isDeeperThan(MAX_ARGUMENT_DEPTH, args))
    return { type: 'call', id, name, args: {}, unparsed: json };
  const doubtful = typeof given !== 'string' && mayBeRounded(given);
  return { type: 'call', id, name, args, ...(doubtful && { fault: ROUNDED }) };
}

const ROUNDED = phrase(
  'A long number in its arguments may have lost digits on the way. Call it again, and write that number as a string, in quotes.',
);

/**
 * Whether a value holds a long integer that has been a double. Ollama and the editor parse a
 * model's arguments themselves, and round such a number before Rootbound sees it. A number with few
 * digits, such as 6.022e23, is taken as it was meant.
 */
function mayBeRounded(value: unknown): boolean {
  if (typeof value === 'number')
    return Math.abs(value) > Number.MAX_SAFE_INTEGER && Number(value.toPrecision(10)) !== value;
  return (isJsonObject(value) || Array.isArray(value)) && Object.values(value).some(mayBeRounded);
}

/**
 * Builds a call from text that was meant as one and cannot be parsed. It never runs, and the gate
 * tells the model why.
 */
export function brokenCall(written: string): Call {
  const name = /(?:"name": *"|<function=)([\w-]{1,64})[">]/.exec(written)?.[1] ?? 'unreadable_call';
  return { type: 'call', id: '', name, args: {}, unparsed: written };
}

export function jsonOf(args: unknown): string {
  return typeof args === 'string' ? args : args ? JSON.stringify(args) : '';
}
