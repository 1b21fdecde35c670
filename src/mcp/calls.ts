import { setTimeout as sleep } from 'node:timers/promises';
import { isInputRequiredResult } from '@modelcontextprotocol/client';
import type { CallToolResult, Client, Tool } from '@modelcontextprotocol/client';
import { Clock } from './clock.ts';
import type { ServerConfig } from './config.ts';
import { NEVER } from './handshake.ts';
import { UnknownOutcome, type CallContext, type ClientFeatures } from './host.ts';
import { answerRequests, type Attribute } from './requests.ts';

const MAX_ROUNDS = 100;
const POLL_MS = 250;

interface Flight {
  id: string;
  clock: Clock;
  signal: AbortSignal;
}

/** The calls in flight to one server, with their clocks and the questions that they cause. */
export class Calls {
  private readonly flights = new Set<Flight>();

  constructor(
    private readonly client: Client,
    private readonly config: ServerConfig,
    private readonly features: ClientFeatures,
  ) {}

  get idle(): boolean {
    return this.flights.size === 0;
  }

  async call(
    tool: Tool,
    args: Record<string, unknown>,
    context: CallContext,
  ): Promise<CallToolResult> {
    const clock = new Clock(this.config.timeoutMs);
    const flight = {
      id: context.id,
      clock,
      signal: AbortSignal.any([context.signal, clock.signal]),
    };
    this.flights.add(flight);
    try {
      return await this.rounds(tool, args, flight, context);
    } catch (error) {
      if (!clock.signal.aborted) throw error;
      throw new UnknownOutcome(
        `"${this.config.name}" was silent for ${this.config.timeoutMs / 1000} s, so the call was cancelled. Raise its "timeout" if the tool needs longer.`,
      );
    } finally {
      clock.pause();
      this.flights.delete(flight);
    }
  }

  /** A legacy request does not say which call caused it, so that is known only when one runs. */
  readonly attribute: Attribute = async (signal, answer) => {
    const flights = [...this.flights];
    const only = flights.length === 1 ? flights[0] : undefined;
    const resumes = flights.map(({ clock }) => clock.pause());
    try {
      return await answer({
        server: this.config.name,
        call: only?.id,
        signal: only ? AbortSignal.any([signal, only.signal]) : signal,
      });
    } finally {
      resumes.forEach((resume) => resume());
    }
  };

  /** A modern server may ask for input instead of finishing, and is then called again with it. */
  private async rounds(
    tool: Tool,
    args: Record<string, unknown>,
    { id, clock, signal }: Flight,
    context: CallContext,
  ): Promise<CallToolResult> {
    // The SDK would throw away a result that breaks the output schema, after the tool has run.
    const { outputSchema, ...toolDefinition } = tool;
    let input = {};
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const result: unknown = await this.client.callTool(
        { name: tool.name, arguments: args, ...input },
        {
          toolDefinition,
          signal,
          timeout: NEVER,
          allowInputRequired: true,
          onprogress: (progress) => {
            clock.restart();
            context.onProgress(progress);
          },
        },
      );
      if (!isInputRequiredResult(result)) return result as CallToolResult;

      const { inputRequests = {}, requestState } = result;
      if (Object.keys(inputRequests).length === 0) {
        await sleep(POLL_MS, undefined, { signal });
        input = { requestState };
        continue;
      }
      const resume = clock.pause();
      const asker = { server: this.config.name, call: id, signal };
      input = {
        inputResponses: await answerRequests(inputRequests, this.features, asker),
        requestState,
      };
      resume();
    }
    throw new UnknownOutcome(
      `"${this.config.name}" still wanted input after ${MAX_ROUNDS} rounds.`,
    );
  }
}
