import { isDeepStrictEqual } from 'node:util';
import type { CallToolResult, Tool } from '@modelcontextprotocol/client';
import { untilAborted } from './abort.ts';
import type { ServerConfig } from './config.ts';
import { secretsIn } from './handed.ts';
import type { CallContext, Confinement, Host, Listing, Session, SessionEvents } from './host.ts';
import { isInside, type Folder } from './roots.ts';

const START_LIMIT_MS = 60_000;

/** A start that failed within this time is cheap enough to try again for every message. */
const QUICK_FAILURE_MS = 3000;

export type Withheld = 'untrusted' | 'declined' | 'unconfinable';

export type ServerState =
  | { type: 'idle' }
  | { type: 'withheld'; why: Withheld }
  | { type: 'starting'; cancel: AbortController; settled: Promise<void> }
  | { type: 'ready'; session: Session; confinement: Confinement | undefined }
  | { type: 'failed'; message: string; retry: boolean }
  | { type: 'removed' };

/** One configured server through its life: started, lost, started again, removed. */
export class Connection {
  private current: ServerState = { type: 'idle' };
  private listed: Listing | undefined;
  private given: readonly Folder[] = [];
  /** Settles when whatever ran before has ended. */
  private leaving: Promise<void> = Promise.resolve();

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

  /** `confined` is said only of a running server, whose sandbox has passed its self-check. */
  get standing(): 'confined' | 'unconfined' | 'remote' | undefined {
    const { current, config } = this;
    if (config.launch.type !== 'stdio') return 'remote';
    if (current.type === 'ready') return current.confinement ? 'confined' : 'unconfined';
    return config.access.confined ? undefined : 'unconfined';
  }

  get startable(): boolean {
    const { current } = this;
    return current.type === 'idle' || (current.type === 'failed' && current.retry);
  }

  /** A server can ignore a notification, and a sandbox cannot change, so most changes restart it. */
  setRoots(roots: readonly Folder[]): void {
    if (isDeepStrictEqual(roots, this.given)) return;
    const kept = this.given.every((old) => roots.some(({ path }) => isInside(path, old.path)));
    this.given = roots;
    const { current } = this;
    if (current.type === 'ready' && kept && !current.confinement) current.session.setRoots(roots);
    else if (current.type === 'ready' || current.type === 'starting') this.restart();
  }

  withhold(why: Withheld): void {
    if (this.startable) this.enter({ type: 'withheld', why });
  }

  /** Resolves when the server is ready or has failed; the state says which. */
  async start(): Promise<void> {
    if (this.startable) this.restart();
    while (this.current.type === 'starting') await this.current.settled;
  }

  restart(): void {
    this.enter({ type: 'idle' });
    const cancel = new AbortController();
    this.enter({
      type: 'starting',
      cancel,
      settled: this.leaving.then(() => this.open(cancel.signal)),
    });
  }

  async call(
    tool: Tool,
    args: Record<string, unknown>,
    context: CallContext,
  ): Promise<CallToolResult> {
    if (this.current.type === 'ready' && this.current.confinement?.isStale()) this.restart();
    if (this.listed) await untilAborted(this.start(), context.signal);
    const { current, listed } = this;
    const { name } = this.config;
    if (current.type === 'failed') throw new Error(current.message);
    if (current.type !== 'ready')
      throw new Error(`"${name}" was stopped or reconfigured, so the call did not run.`);
    if (!listed?.tools.some((other) => isDeepStrictEqual(other, tool)))
      throw new Error(`"${name}" has changed this tool, so the call did not run.`);
    return current.session.call(tool, args, context);
  }

  /** Ends the server. An `idle` one can be started again. */
  async stop(next: 'idle' | 'removed'): Promise<void> {
    this.listed = undefined;
    this.enter({ type: next });
    await this.leaving;
  }

  private async open(cancelled: AbortSignal): Promise<void> {
    const { config, host, given } = this;
    const began = Date.now();
    let limit: AbortSignal | undefined;
    let confinement: Confinement | undefined;
    try {
      cancelled.throwIfAborted();
      secretsIn(config.launch).forEach((secret) => host.keepSecret(secret));
      const sandbox = await this.sandbox(cancelled);
      if (typeof sandbox !== 'string') confinement = sandbox;
      else if (!(await untilAborted(host.acceptUnconfined(config, sandbox), cancelled))) {
        return this.enter({ type: 'withheld', why: 'unconfinable' });
      }

      const { openSession } = await import('./session.ts');
      cancelled.throwIfAborted();
      limit = AbortSignal.timeout(START_LIMIT_MS);
      const launched = { ...config, launch: confinement?.launch ?? config.launch };
      const session = await openSession(launched, given, host, AbortSignal.any([cancelled, limit]));
      if (cancelled.aborted) return await leave({ type: 'ready', session, confinement });
      this.listed = session.listing;
      this.enter({ type: 'ready', session, confinement });
      session.watch(this.eventsOf(session));
    } catch (error) {
      confinement?.release();
      if (cancelled.aborted) return;
      const cause = limit?.aborted
        ? `it did not answer within ${START_LIMIT_MS / 1000} s.`
        : (error as Error).message;
      const verb = config.launch.type === 'stdio' ? 'start' : 'connect to';
      const advice = confinement ? '\nIt is confined. If it needs more, use Change Access.' : '';
      this.listed = undefined;
      this.fail(
        `Cannot ${verb} "${config.name}": ${cause}${advice}`,
        Date.now() - began < QUICK_FAILURE_MS,
      );
    }
  }

  /** Nothing when none is wanted, and the reason when none can be had. */
  private async sandbox(signal: AbortSignal): Promise<Confinement | string | undefined> {
    const { launch, access } = this.config;
    if (launch.type !== 'stdio' || !access.confined) return undefined;
    const { confine } = await import('./sandbox/confine.ts');
    return confine(this.config, launch, this.given, this.host.machine, signal);
  }

  private eventsOf(session: Session): SessionEvents {
    const inUse = (): boolean => this.current.type === 'ready' && this.current.session === session;
    return {
      onListing: (listing) => {
        if (!inUse()) return;
        this.listed = listing;
        this.onChange();
      },
      onLost: (cause) => {
        if (inUse()) this.fail(`"${this.config.name}" stopped: ${cause}`, true);
      },
      onFlood: (message) => {
        if (!inUse()) return;
        this.listed = undefined;
        this.host.features.stopped(message);
        this.fail(message, false);
      },
    };
  }

  private fail(message: string, retry: boolean): void {
    this.host.log(this.config.name, message);
    this.enter({ type: 'failed', message, retry });
  }

  /** Ends whatever the state before held. A start that leads here has run its course. */
  private enter(state: ServerState): void {
    const previous = this.current;
    this.current = state;
    if (previous.type === 'ready' || state.type === 'idle' || state.type === 'removed') {
      this.leaving = Promise.all([this.leaving, leave(previous)]).then(() => undefined);
    }
    this.onChange();
  }
}

async function leave(state: ServerState): Promise<void> {
  if (state.type === 'ready') {
    await state.session.close();
    state.confinement?.release();
  }
  if (state.type === 'starting') {
    state.cancel.abort();
    await state.settled;
  }
}
