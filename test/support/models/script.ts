// The scripted model: what it is told to reply, and what it was asked, in no provider's format.
import assert from 'node:assert/strict';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { defer, listen } from '../scratch.ts';

export interface Seen {
  system: string;
  tools: string[];
  /** Every text that a user message holds. */
  user: string[];
  /** The results that end the request, in order. */
  results: string[];
  images: number;
  maxTokens: number | undefined;
}

export type ScriptedCall = [name: string, args: object | string];

export interface Step {
  thinking?: string;
  text?: string;
  /** Text that follows `text` at the test's own pace. Only Claude's stand-in plays it. */
  more?: AsyncIterable<string>;
  calls?: ScriptedCall[];
  /** `hang` leaves the stream open, `drop` closes it early, and `error` sends an error down it. */
  end?: 'length' | 'refusal' | 'hang' | 'drop' | 'error';
  /** What `end: 'error'` sends, in the provider's own shape. By default it is a lasting error. */
  error?: object;
  /** The provider's own name for why the reply ended, and the tokens that it says were read. */
  stopReason?: string;
  inputTokens?: number;
  /** Answers with this HTTP status instead. */
  status?: number;
  message?: string;
  /** The seconds in `Retry-After`, and the ids of the calls. Only Claude's stand-in plays these. */
  retryAfter?: number;
  ids?: string[];
  /** In place of OpenAI's own shape of an error. */
  body?: object;
}

export type Line = Step | ((seen: Seen) => Step);

/** A request that the real API would refuse. */
export class Refused extends Error {}

export function refuse(condition: unknown, why: string) {
  if (condition) throw new Refused(why);
}

export class Script {
  url = '';
  /** What the endpoint says about its model, and holds requests to. */
  traits = { window: 64_000, tools: true, images: true };
  readonly seen: Seen[] = [];
  /** What went with the last request's messages, such as the date. `user` leaves it out. */
  contexts: string[] = [];
  /** The requests as they were sent. */
  readonly bodies: Record<string, unknown>[] = [];
  readonly faults: string[] = [];
  /** Streams that the client has not closed yet. */
  hanging = 0;
  finishPull: (() => void) | undefined;
  private lines: Line[] = [];

  play(...lines: Line[]) {
    this.lines = lines;
  }

  next(given: Seen, body: object): Step {
    const context = /^\[Context: .*\](\n|$)/gm;
    const seen = {
      ...given,
      user: given.user.flatMap((text) => text.replace(context, '') || (text ? [] : '')),
    };
    this.contexts = given.user
      .flatMap((text) => text.match(context) ?? [])
      .map((line) => line.trim());
    this.seen.push(seen);
    this.bodies.push({ ...body });
    const line = this.lines.shift();
    if (!line) throw new Refused('The script has no more lines.');
    return typeof line === 'function' ? line(seen) : line;
  }

  hang(response: ServerResponse) {
    this.hanging++;
    response.on('close', () => this.hanging--);
  }

  /** Fails the test if any request was refused. */
  verify() {
    assert.deepEqual(this.faults.splice(0), []);
  }
}

export type Dialect = (
  script: Script,
) => (request: IncomingMessage, response: ServerResponse) => Promise<void>;

export async function scripted(dialect: Dialect) {
  const script = new Script();
  script.url = (await listen(dialect(script))).url;
  defer(() => script.verify());
  return script;
}

/** Text in the small pieces that a model streams. */
export function pieces(text: string) {
  return text.match(/.{1,7}/gsu) ?? [];
}

export function argumentsOf([, args]: ScriptedCall) {
  return typeof args === 'string' ? args : JSON.stringify(args);
}
