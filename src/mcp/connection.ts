import { isDeepStrictEqual } from 'node:util';
import type { CallToolResult, Tool } from '@modelcontextprotocol/client';
import { untilAborted } from './abort.ts';
import type { ServerConfig } from './config.ts';
import { messageOf } from './errors.ts';
import { Declined, SessionExpired } from './host.ts';
import type { CallContext, Host, Listing, Session, SessionEvents } from './host.ts';
import { recall, remember } from './known.ts';
import type { Opened } from './opening.ts';
import { isInside, type Folder } from './roots.ts';

/** A start that failed within this time is cheap enough to try again for every message. */
const QUICK_FAILURE_MS = 3000;
/** The waits before a lost server is started again. A minute of health earns them all back. */
export const BACK_OFF_MS = [1000, 2000, 4000, 8000, 16_000];
const HEALTHY_MS = 60_000;

export type Withheld = 'untrusted' | 'declined' | 'stopped' | Declined['why'];

/**
 *     idle -> starting -> ready -> recovering -> starting …
 *       |        |-> failed            `-> failed
 *       `--------`-> withheld          any -> idle, removed
 */
export type ServerState =
  | { type: 'idle' }
  | { type: 'withheld'; why: Withheld }
  | { type: 'starting'; cancel: AbortController; settled: Promise<void> }
  | ({ type: 'ready'; since: number } & Opened)
  | { type: 'recovering'; message: string; timer: NodeJS.Timeout }
  | { type: 'failed'; message: string; retry: boolean }
  | { type: 'removed' };

/** One configured server through its life. */
export class Connection {
  private current: ServerState;
  private listed: Listing | undefined;
  private given: readonly Folder[] = [];
  private losses = 0;
  private readonly followers = new Set<{ uri: string; onUpdate: () => void }>();
  /** Settles when whatever ran before has ended. */
  private leaving: Promise<void> = Promise.resolve();

  constructor(
    readonly config: ServerConfig,
    private readonly host: Host,
    private readonly onChange: () => void,
  ) {
    this.current = config.disabled ? { type: 'withheld', why: 'stopped' } : { type: 'idle' };
  }

  get state(): ServerState {
    return this.current;
  }

  /** Known from the last run while it starts, and kept through a crash, so that nobody waits. */
  get listing(): Listing | undefined {
    return this.listed;
  }

  /** For showing a server that is not running. */
  get lastListing(): Listing | undefined {
    return this.listed ?? recall(this.host.machine.storage, this.config)?.listing;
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
    return current.type === 'failed'
      ? current.retry
      : ['idle', 'recovering'].includes(current.type);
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

  /** Resolves when the server is ready or has failed; the state says which. */
  async start(signIn = false): Promise<void> {
    if (this.startable) this.restart(signIn);
    while (this.current.type === 'starting') await this.current.settled;
  }

  /** Ends the server. Only an `idle` one starts again by itself. */
  async stop(next: 'idle' | 'removed' | Withheld): Promise<void> {
    this.listed = undefined;
    this.losses = 0;
    this.end(
      next === 'idle' || next === 'removed' ? { type: next } : { type: 'withheld', why: next },
    );
    await this.leaving;
  }

  async signOut(): Promise<void> {
    await this.stop('signed-out');
    remember(this.host.machine.storage, this.config, undefined);
    await (await import('./opening.ts')).signOut(this.config, this.host);
  }

  /** Does some work with the session, once there is one. */
  async use<T>(signal: AbortSignal, work: (session: Session) => Promise<T>): Promise<T> {
    if (this.current.type === 'ready' && this.current.confinement?.isStale()) this.restart();
    const session = await this.session(signal);
    try {
      return await work(session);
    } catch (error) {
      if (!(error instanceof SessionExpired)) throw error;
      if (this.holds(session)) this.restart();
      return work(await this.session(signal));
    }
  }

  call(tool: Tool, args: Record<string, unknown>, context: CallContext): Promise<CallToolResult> {
    return this.use(context.signal, (session) => {
      if (
        !this.listed?.tools.some(
          (other) => other === tool || (other.name === tool.name && isDeepStrictEqual(other, tool)),
        )
      )
        throw new Error(`"${this.config.name}" has changed this tool, so the call did not run.`);
      return session.call(tool, args, context);
    });
  }

  /** Tells of a resource's updates, also after a restart, until the returned function is called. */
  follow(uri: string, onUpdate: () => void): () => void {
    const follower = { uri, onUpdate };
    this.followers.add(follower);
    this.subscribe();
    return () => {
      this.followers.delete(follower);
      this.subscribe();
    };
  }

  private subscribe(): void {
    const uris = new Set([...this.followers].map(({ uri }) => uri));
    if (this.current.type === 'ready') this.current.session.follow([...uris]);
  }

  private async session(signal: AbortSignal): Promise<Session> {
    if (this.listed || this.current.type === 'starting') await untilAborted(this.start(), signal);
    const { current } = this;
    if (current.type === 'ready') return current.session;
    if ('message' in current) throw new Error(current.message);
    throw new Error(`"${this.config.name}" was stopped or reconfigured, so the call did not run.`);
  }

  private holds(session: Session): boolean {
    return this.current.type === 'ready' && this.current.session === session;
  }

  private restart(signIn = false): void {
    this.end({ type: 'idle' });
    this.listed = this.lastListing;
    const cancel = new AbortController();
    const settled = this.leaving.then(() => this.open(signIn, cancel.signal));
    this.enter({ type: 'starting', cancel, settled });
  }

  private async open(signIn: boolean, signal: AbortSignal): Promise<void> {
    const { config, host, given: roots } = this;
    const began = Date.now();
    try {
      const { open } = await import('./opening.ts');
      const era = recall(host.machine.storage, config)?.era;
      const opened = await open({ config, roots, era, signIn, host, signal });
      const ready = { type: 'ready', since: Date.now(), ...opened } as const;
      if (signal.aborted) return await leave(ready);
      this.list(opened.session, opened.session.listing);
      this.enter(ready);
      opened.session.watch(this.eventsOf(opened.session));
      this.subscribe();
      for (const { onUpdate } of this.followers) onUpdate();
    } catch (error) {
      if (signal.aborted) return;
      const verb = config.launch.type === 'stdio' ? 'start' : 'connect to';
      const message = `Cannot ${verb} "${config.name}": ${messageOf(error)}`;
      if (this.losses > 0 && !(error instanceof Declined)) return this.enter(this.lost(message));
      this.listed = undefined;
      if (error instanceof Declined) return this.enter({ type: 'withheld', why: error.why });
      remember(host.machine.storage, config, undefined);
      host.log(config.name, message);
      this.enter({ type: 'failed', message, retry: Date.now() - began < QUICK_FAILURE_MS });
    }
  }

  private list({ era }: Session, listing: Listing): void {
    this.listed = listing;
    remember(this.host.machine.storage, this.config, { era, listing });
  }

  private eventsOf(session: Session): SessionEvents {
    return {
      onListing: (listing) => {
        if (!this.holds(session)) return;
        this.list(session, listing);
        this.onChange();
      },
      onUpdated: (updated) => {
        // The update may be of something within the resource.
        for (const { uri, onUpdate } of this.followers) if (updated.startsWith(uri)) onUpdate();
      },
      onLost: (cause) => {
        if (this.current.type !== 'ready' || !this.holds(session)) return;
        if (Date.now() - this.current.since > HEALTHY_MS) this.losses = 0;
        this.end(this.lost(`"${this.config.name}" stopped: ${cause}`));
      },
      onFlood: (message) => {
        if (!this.holds(session)) return;
        this.listed = undefined;
        this.host.features.stopped(message);
        this.host.log(this.config.name, message);
        this.end({ type: 'failed', message, retry: false });
      },
    };
  }

  private lost(message: string): ServerState {
    this.host.log(this.config.name, message);
    const delay = BACK_OFF_MS[this.losses++];
    if (delay !== undefined)
      return { type: 'recovering', message, timer: setTimeout(() => this.restart(), delay) };
    this.listed = undefined;
    this.losses = 0;
    return { type: 'failed', message, retry: true };
  }

  /** Ends whatever the present state holds. */
  private end(next: ServerState): void {
    const previous = this.current;
    this.current = next;
    this.leaving = Promise.all([this.leaving, leave(previous)]).then(() => undefined);
    this.onChange();
  }

  private enter(next: ServerState): void {
    this.current = next;
    this.onChange();
  }
}

async function leave(state: ServerState): Promise<void> {
  if (state.type === 'recovering') clearTimeout(state.timer);
  if (state.type === 'starting') {
    state.cancel.abort();
    await state.settled;
  }
  if (state.type === 'ready') {
    await state.session.close();
    state.confinement?.release();
  }
}
