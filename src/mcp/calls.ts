import { setTimeout as sleep } from 'node:timers/promises';
import {
  isInputRequiredResult,
  ProtocolError,
  ProtocolErrorCode,
} from '@modelcontextprotocol/client';
import type { RequestOptions } from '@modelcontextprotocol/client';
import { Clock } from './clock.ts';
import type { ServerConfig } from './config.ts';
import { NEVER } from './handshake.ts';
import { UnknownOutcome, type CallContext } from './host.ts';
import type { Attribute, Requests } from './requests.ts';

const MAX_ROUNDS = 100;
const POLL_MS = 250;

/** Sends a request once. `input` holds the answers to what the server asked in the last round. */
export type Send<T> = (input: object, options: RequestOptions) => Promise<T>;

interface Flight {
  id: string;
  clock: Clock;
  signal: AbortSignal;
}

/** The calls in flight to one server, with their clocks and the questions that they cause. */
export class Calls {
  private readonly flights = new Set<Flight>();

  constructor(
    private readonly config: ServerConfig,
    private readonly requests: Requests,
    /** Aborts when the session ends, and takes every open question with it. */
    private readonly ended: AbortSignal,
  ) {}

  get count(): number {
    return this.flights.size;
  }

  async call<T>(send: Send<T>, context: CallContext): Promise<T> {
    const clock = new Clock(this.config.timeoutMs);
    const signal = AbortSignal.any([context.signal, clock.signal, this.ended]);
    const flight = { id: context.id, clock, signal };
    this.flights.add(flight);
    try {
      return await this.rounds(send, flight, context);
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
  readonly attribute: Attribute = (asked, answer) => {
    const flights = [...this.flights];
    const only = flights.length === 1 ? flights[0] : undefined;
    const signal = AbortSignal.any([asked, only?.signal ?? this.ended]);
    return paused(flights, () => answer({ server: this.config, call: only?.id, signal }));
  };

  /** A server may ask for something instead of finishing, and is then called again. */
  private async rounds<T>(send: Send<T>, flight: Flight, context: CallContext): Promise<T> {
    const { id, clock, signal } = flight;
    const asker = { server: this.config, call: id, signal };
    const opened = new Set<string>();
    const options: RequestOptions = {
      signal,
      timeout: NEVER,
      allowInputRequired: true,
      onprogress: (progress) => {
        clock.restart();
        context.onProgress(progress);
      },
    };

    let input = {};
    for (let round = 0; round < MAX_ROUNDS; round++) {
      let result: T;
      try {
        result = await send(input, options);
      } catch (error) {
        if (!wantsPage(error)) throw error;
        await paused([flight], () => this.requests.satisfy(error, asker));
        continue;
      }
      if (!isInputRequiredResult(result)) return result;

      const { inputRequests = {}, requestState } = result;
      if (Object.keys(inputRequests).length === 0) {
        await sleep(POLL_MS, undefined, { signal });
        input = { requestState };
      } else {
        const inputResponses = await paused([flight], () =>
          this.requests.answerAll(inputRequests, opened, asker),
        );
        input = { inputResponses, requestState };
      }
    }
    throw new UnknownOutcome(
      `"${this.config.name}" still wanted input after ${MAX_ROUNDS} rounds.`,
    );
  }
}

async function paused<T>(flights: Flight[], work: () => Promise<T>): Promise<T> {
  const resumes = flights.map(({ clock }) => clock.pause());
  try {
    return await work();
  } finally {
    resumes.forEach((resume) => resume());
  }
}

function wantsPage(error: unknown): error is ProtocolError {
  return (
    error instanceof ProtocolError &&
    error.code === (ProtocolErrorCode.UrlElicitationRequired as number)
  );
}
