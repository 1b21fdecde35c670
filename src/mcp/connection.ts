import { isDeepStrictEqual } from 'node:util';
import type { CallToolResult, Tool } from '@modelcontextprotocol/client';
import { untilAborted } from './abort.ts';
import type { ServerConfig } from './config.ts';
import type { CallContext, Host, Listing, Session } from './host.ts';
import { isInside, type Folder } from './roots.ts';

const START_LIMIT_MS = 60_000;

/** A start that failed within this time is cheap enough to try again for every message. */
const QUICK_FAILURE_MS = 3000;

export type ServerState =
  | { type: 'idle' }
  | { type: 'withheld'; why: 'untrusted' | 'declined' }
  | { type: 'starting'; cancel: AbortController; settled: Promise<void> }
  | { type: 'ready'; session: Session }
  | { type: 'failed'; message: string; retry: boolean }
  | { type: 'removed' };

/** One configured server through its life: started, lost, started again, removed. */
export class Connection {
  private current: ServerState = { type: 'idle' };
  private listed: Listing | undefined;
  private given: readonly Folder[] = [];

  constructor(
    readonly config: ServerConfig,
    private readonly host: Host,
    private readonly onChange: () => void,
  ) {}

  get state(): ServerState {
    return this.current;
  }

  /** Outlives a crash, so that the model's tools stay the same while the server comes back. */
  get listing(): Listing | undefined {
    return this.listed;
  }

  get roots(): readonly Folder[] {
    return this.given;
  }

  /** A server can ignore a notification, so only a restart really takes a folder away. */
  setRoots(roots: readonly Folder[]): void {
    if (isDeepStrictEqual(roots, this.given)) return;
    const kept = this.given.every((old) => roots.some(({ path }) => isInside(path, old.path)));
    this.given = roots;
    const { current } = this;
    if (current.type === 'ready' && kept) current.session.setRoots(roots);
    else if (current.type === 'ready' || current.type === 'starting') this.restart();
  }

  get startable(): boolean {
    const { current } = this;
    return current.type === 'idle' || (current.type === 'failed' && current.retry);
  }

  withhold(why: 'untrusted' | 'declined'): void {
    if (this.startable) this.enter({ type: 'withheld', why });
  }

  /** Resolves when the server is ready or has failed; the state says which. */
  start(): Promise<void> {
    if (this.startable) this.restart();
    return this.current.type === 'starting' ? this.current.settled : Promise.resolve();
  }

  async call(
    tool: Tool,
    args: Record<string, unknown>,
    context: CallContext,
  ): Promise<CallToolResult> {
    if (this.listed) await untilAborted(this.start(), context.signal);
    const { current } = this;
    if (current.type === 'ready') return current.session.call(tool, args, context);
    const stopped = `"${this.config.name}" was stopped or reconfigured, so the call did not run.`;
    throw new Error(current.type === 'failed' ? current.message : stopped);
  }

  /** Ends the server. An `idle` one can be started again. */
  async stop(next: 'idle' | 'removed'): Promise<void> {
    const previous = this.current;
    this.listed = undefined;
    this.enter({ type: next });
    await leave(previous);
  }

  private restart(): void {
    const previous = this.current;
    const cancel = new AbortController();
    // After this state is entered, so that the old session's end is not taken for a crash.
    const settled = Promise.resolve(previous)
      .then(leave)
      .then(() => this.open(cancel.signal));
    this.enter({ type: 'starting', cancel, settled });
  }

  private async open(cancelled: AbortSignal): Promise<void> {
    const began = Date.now();
    const limit = AbortSignal.timeout(START_LIMIT_MS);
    let session: Session | undefined;
    let flood: string | undefined;
    let relisted: Listing | undefined;
    const inUse = (): boolean => this.current.type === 'ready' && this.current.session === session;
    const events = {
      onListing: (listing: Listing): void => {
        relisted = listing;
        if (!inUse()) return;
        this.listed = listing;
        this.onChange();
      },
      onLost: (cause: string): void => {
        if (!inUse()) return;
        this.fail(`"${this.config.name}" stopped: ${cause}`, true);
        void session?.close();
      },
      onFlood: (message: string): void => {
        flood = message;
        this.host.features.stopped(message);
        if (!inUse()) return;
        this.listed = undefined;
        this.fail(message, false);
        void session?.close();
      },
    };
    try {
      const { openSession } = await import('./session.ts');
      cancelled.throwIfAborted();
      session = await openSession(
        this.config,
        this.given,
        this.host,
        events,
        AbortSignal.any([cancelled, limit]),
      );
      if (cancelled.aborted) await session.close();
      else {
        this.listed = relisted ?? session.listing;
        this.enter({ type: 'ready', session });
        if (flood) events.onFlood(flood);
      }
    } catch (error) {
      if (cancelled.aborted) return;
      const cause = limit.aborted
        ? `it did not answer within ${START_LIMIT_MS / 1000} s.`
        : (error as Error).message;
      const verb = this.config.launch.type === 'stdio' ? 'start' : 'connect to';
      this.listed = undefined;
      this.fail(
        `Cannot ${verb} "${this.config.name}": ${cause}`,
        Date.now() - began < QUICK_FAILURE_MS,
      );
    }
  }

  private fail(message: string, retry: boolean): void {
    this.host.log(this.config.name, message);
    this.enter({ type: 'failed', message, retry });
  }

  private enter(state: ServerState): void {
    this.current = state;
    this.onChange();
  }
}

async function leave(state: ServerState): Promise<void> {
  if (state.type === 'ready') await state.session.close();
  if (state.type === 'starting') {
    state.cancel.abort();
    await state.settled;
  }
}
