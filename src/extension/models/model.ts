import { isJsonObject } from '../chat/events.ts';
import type { Block, Call, JsonObject, Part, Usage } from '../chat/events.ts';
import type { Fragment } from '../chat/live.ts';

export interface ToolDefinition {
  name: string;
  description: string;
  schema: JsonObject;
}

export interface ToolResult {
  call: string;
  name: string;
  parts: Part[];
  isError: boolean;
}

/** A `results` message follows every reply that has calls, and answers them in order. */
export type Message =
  | { role: 'user'; parts: Part[] }
  | { role: 'assistant'; blocks: Block[] }
  | { role: 'results'; results: ToolResult[] };

export interface Request {
  system: string;
  tools: readonly ToolDefinition[];
  messages: readonly Message[];
  /** Set for a server's sampling request, whose few tokens should not go to thinking. */
  sampling?: { maxTokens: number; stopSequences?: string[] };
}

export interface Reply {
  blocks: Block[];
  finish: 'complete' | 'length' | 'refusal';
  usage?: Usage;
}

export interface Model {
  /** `<provider>/<model id>` */
  readonly name: string;
  /** Rejects with a `Failure` unless the provider finished the reply. */
  reply(
    request: Request,
    onFragment: (fragment: Fragment) => void,
    signal: AbortSignal,
  ): Promise<Reply>;
}

export interface Endpoint {
  baseUrl: string;
  key: string | undefined;
  fetch: typeof fetch;
}

/** A call from arguments that arrived as text. The gate answers those that do not parse. */
export function callOf(id: string, name: string, json: string): Call {
  try {
    const args: unknown = JSON.parse(json.trim() || '{}');
    if (isJsonObject(args)) return { type: 'call', id, name, args };
  } catch {
    // Reported below, like any other value that is not an object.
  }
  return { type: 'call', id, name, args: {}, unparsed: json };
}
