import type { JsonObject, Result } from '../chat/events.ts';
import type { Progress } from '../chat/live.ts';

export interface RunContext {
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
  /** Only the gate calls this, with arguments that fit `schema`. */
  run(args: JsonObject, context: RunContext): Promise<Result>;
}
