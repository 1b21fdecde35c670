import type { CallContext } from '../../mcp/host.ts';
import type { JsonObject } from '../../mcp/json.ts';
import type { Result } from '../chat/events.ts';
import type { Progress } from '../chat/live.ts';

export type Caller = 'model' | 'user' | 'app';

export interface RunContext extends Pick<CallContext, 'chat' | 'onWire'> {
  call: string;
  signal: AbortSignal;
  onProgress(progress: Progress): void;
}

export interface Tool {
  server: string;
  name: string;
  description: string;
  schema: JsonObject;
  builtIn: boolean;
  /** Of its server, for grants. */
  identity: string;
  /** It is offered also when the others have to be searched for. */
  favourite?: boolean;
  /** Why it is not offered and cannot run, whatever the rules say. */
  withheld?: string;
  /** An argument that is a path outside the roots, where nothing else would stop the tool. */
  pathOutside?(args: JsonObject): string | undefined;
  /** Only the gate calls this, with arguments that fit `schema`. */
  run(args: JsonObject, context: RunContext): Promise<Result>;
}

export function contextOf(context: RunContext): CallContext {
  return {
    id: context.call,
    chat: context.chat,
    signal: context.signal,
    onWire: context.onWire,
    onProgress: ({ progress, total, message }) =>
      context.onProgress({ done: progress, total, message }),
  };
}
