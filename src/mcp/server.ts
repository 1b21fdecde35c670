import { isDeepStrictEqual } from 'node:util';
import type { Tool } from '@modelcontextprotocol/client';
import { untilAborted } from '../base/abort.ts';
import type { ServerConfig } from './config/server-config.ts';
import { effectivePolicy, rootsToTell, type EffectivePolicy } from './effective-policy.ts';
import { WordedError, causeIn } from '../base/errors/errors.ts';
import { Declined } from './host.ts';
import type { Era, Host, Listing, SessionEvent, StandbyChoices } from './host.ts';
import { loadListing, saveListing } from './listing-cache.ts';
import { proposedFolder } from './proposed-folder.ts';
import { listsTheSame, whyRestart } from './restart-reason.ts';
import type { Folder } from '../base/folders.ts';
import type { Run } from './run.ts';
import { Followers } from './resource-followers.ts';
import { isActive, isStartable, outlastsEdit } from './server-state.ts';
import type { ServerState, Withheld } from './server-state.ts';
import { inEnglish, phrase, type Words } from '../base/l10n/phrase.ts';

/** A start that failed within this time is cheap enough to try again for every message. */
const QUICK_FAILURE_MS = 3000;
/**
 * The delays before each restart of a lost server. A minute of healthy running resets the sequence.
 */
export const BACK_OFF_MS = [1000, 2000, 4000, 8000, 16_000];
const HEALTHY_MS = 60_000;

export type ToolChange = Record<'before' | 'after', readonly Tool[]>;

/** The server of one name. It outlives edits of its entry, and never has two processes at once. */
export class Server {
  /** The tools before and after the last restart by `dev.watch` that changed them. */
  lastToolChange: ToolChange | undefined;
  private current: ServerState;
  private currentListing: Listing | undefined;
  /** The digest of the workspace's entry that the user has agreed to. */
  private consented: string | undefined;
  private losses = 0;
  /** The user may have started the server for something that it does by itself, such as listening. */
  private isStartedByHand = false;
  /** The run that has been replaced, while it finishes its calls. */
  private retiring: Run | undefined;
  /** Settles when every earlier start and run has ended. */
  private teardown: Promise<void> = Promise.resolve();
  private readonly followers = new Followers(() => this.run?.session);

  constructor(
    private entry: ServerConfig,
    private chosenRoots: readonly Folder[],
    /** The policy that the server's next start will have. */
    private nextPolicy: EffectivePolicy,
    private readonly host: Host,
    private readonly onChange: () => void,
  ) {
    this.current = this.inactiveState();
  }

  get config(): ServerConfig {
    return this.entry;
  }

  get state(): ServerState {
    return this.current;
  }

  /** The policy of the server's process or, while it has none, the policy for the next one. */
  get policy(): EffectivePolicy {
    return (this.run ?? this.retiring)?.policy ?? this.nextPolicy;
  }

  /** Whether a change waits for a call to end before it takes effect. */
  get finishing(): boolean {
    return this.retiring?.busy ?? false;
  }

  /**
   * The server's lists. They come from the cache while it is on standby or starts, and are kept
   * through a crash, so that nobody has to wait for them.
   */
  get listing(): Listing | undefined {
    return this.currentListing;
  }

  /** The current or cached lists, for showing a server that is not running. */
  get lastListing(): Listing | undefined {
    return this.currentListing ?? loadListing(this.host.machine.storage, this.entry)?.listing;
  }

  /** Is `confined` only for a running server, whose sandbox has passed its self-check. */
  get confinementStatus(): EffectivePolicy['kind'] | undefined {
    return this.policy.kind === 'confined' && !this.run ? undefined : this.policy.kind;
  }

  get pid(): number | undefined {
    return this.run?.session.pid;
  }

  get machine(): Host['machine'] {
    return this.host.machine;
  }

  get proposedFolder(): string | undefined {
    return proposedFolder(this.entry, this.nextPolicy, this.host.machine);
  }

  get startable(): boolean {
    return isStartable(this.current);
  }

  /** A server that is idle, or that the user has stopped, is not started by a change of its source. */
  get reloadable(): boolean {
    return (isActive(this.current) || this.current.type === 'failed') && !this.lacksConsent;
  }

  private get run(): Run | undefined {
    return this.current.type === 'ready' ? this.current.run : undefined;
  }

  private get lacksConsent(): boolean {
    return this.entry.proposal !== undefined && this.entry.proposal.digest !== this.consented;
  }

  /** Returns the policy that this access would give, for a dialog to show before the user saves. */
  policyWith(access: ServerConfig['access']): EffectivePolicy {
    return effectivePolicy({ ...this.entry, access }, this.chosenRoots, this.host.machine);
  }

  /** Applies the current entry and roots with their policy, and restarts the server only if it must. */
  configure(config: ServerConfig, roots: readonly Folder[], policy: EffectivePolicy): void {
    const { entry: before, nextPolicy, current, run } = this;
    if (!isDeepStrictEqual(config, before)) this.entry = config;
    this.setNextPolicy(policy);
    this.chosenRoots = roots;
    run?.confinement?.filter?.review();
    const active = isActive(current);
    const why = active && whyRestart({ config: before, policy: nextPolicy }, { config, policy });
    if (config.identity !== before.identity) this.currentListing = undefined;

    if (config.disabled && !before.disabled)
      this.halt(this.inactiveState(), phrase('its entry is disabled'));
    else if (active && this.lacksConsent)
      this.halt({ type: 'idle' }, phrase('its entry has changed, and needs your consent'));
    else if (why) this.restartBecause(why);
    else if (current.type === 'standby') {
      if (this.lacksConsent || (this.entry !== before && !listsTheSame(before, config)))
        this.halt({ type: 'idle' });
    } else if (run && this.nextPolicy !== nextPolicy) {
      run.policy = run.policy.kind === policy.kind ? policy : { ...run.policy, roots };
      if (!isDeepStrictEqual(policy.roots, nextPolicy.roots))
        run.session.setRoots(rootsToTell(policy));
    } else if (current.type === 'removed' || (!active && this.entry !== before))
      this.enter(outlastsEdit(current, before, config) ? current : this.inactiveState());
  }

  /**
   * Stops a server whose entry is gone. The object is kept, so that a typo in the file does not
   * make it forget that the user stopped it.
   */
  remove(): void {
    if (this.current.type !== 'removed')
      this.halt({ type: 'removed' }, phrase('its entry is gone or broken'));
  }

  /**
   * Puts an idle server on standby if its lists are cached, and takes one off that has lost its consent.
   * Resolves to whether it went on standby, which the caller reports once for all servers.
   */
  async standBy(choices: StandbyChoices): Promise<boolean> {
    const { current, entry, host } = this;
    const hasConsent = choices.hasConsent(entry);
    if (current.type === 'standby' && !hasConsent) this.halt({ type: 'idle' });
    const listing = current.type === 'idle' && hasConsent && this.lastListing;
    if (!listing) return false;
    const standby = await (
      await import('./standby.ts')
    ).standbyFromCache(entry, listing, choices, host);
    if (!standby || this.current !== current) return false;
    this.consented = entry.proposal?.digest;
    this.currentListing = listing;
    this.current = standby;
    return true;
  }

  /** Resolves when the server is ready or has failed; the state says which. */
  async start({ signIn = false, consent = this.consented, byHand = false } = {}): Promise<void> {
    this.consented = consent;
    this.isStartedByHand ||= byHand;
    if (this.startable && !this.lacksConsent) this.restart(signIn);
    while (this.current.type === 'starting') await this.current.settled;
  }

  /** Restarts the server once its running calls have ended, and resolves as `start` does. */
  async reload(): Promise<void> {
    this.losses = 0;
    this.restart();
    while (this.current.type === 'starting') await this.current.settled;
  }

  /** Resolves when the server has ended. It starts again after `until`, and calls wait for that. */
  suspend(until: Promise<void>): Promise<void> {
    this.end({ type: 'idle' });
    const ended = this.teardown;
    this.teardown = ended.then(() => until);
    this.restart();
    return ended;
  }

  /** Resolves when the chat shows what the server has changed outside any call. */
  async reportChanges(): Promise<void> {
    await this.run?.confinement?.journal?.flush();
  }

  recordToolChange(change: ToolChange): void {
    this.lastToolChange = change;
    this.onChange();
  }

  /** Ends the server at once, even during a call. Only an `idle` server starts again by itself. */
  async stop(next: 'idle' | 'removed' | Withheld): Promise<void> {
    // The consent may have been revoked, so the next start looks it up again.
    this.consented = undefined;
    if (next !== 'removed') this.host.stops.set(this.entry.name, next === 'stopped');
    this.halt(
      next === 'idle' || next === 'removed' ? { type: next } : { type: 'withheld', why: next },
    );
    await Promise.all([this.retiring?.close(), this.teardown]);
  }

  async signOut(): Promise<void> {
    await this.stop('signed-out');
    saveListing(this.host.machine.storage, this.entry, undefined);
    await (await import('./start.ts')).signOut(this.entry, this.host);
  }

  /** Resolves once the server runs, in a sandbox that covers the workspace as it is now. */
  async whenReady(signal: AbortSignal): Promise<Run> {
    this.hideNewFiles();
    if (this.currentListing || this.current.type === 'starting')
      await untilAborted(this.start(), signal);
    const { current } = this;
    if (current.type === 'ready') return current.run;
    if ('message' in current) throw new WordedError(current.message);
    throw new WordedError(
      phrase('"{name}" was stopped or reconfigured, so the call did not run.', {
        name: this.entry.name,
      }),
    );
  }

  /** Restarts the server, unless that run has been replaced already. */
  replace(run: Run): void {
    if (this.run === run) this.restart();
  }

  fileCreated(file: string): void {
    if (this.run?.confinement?.fileCreated(file)) this.hideNewFiles();
  }

  /** Call this once the user has decided on a held change, which the server has been seeing as made. */
  dropHeld(file: string): void {
    this.run?.confinement?.mailbox.dropHeld(file);
  }

  /** Reports a resource's updates, across restarts, until the returned function is called. */
  follow(uri: string, onUpdate: () => void): () => void {
    return this.followers.add(uri, onUpdate);
  }

  private hideNewFiles(): void {
    const file = this.run?.confinement?.unprotected();
    if (file)
      this.restartBecause(
        phrase('{file} is new or was replaced, and has to be protected from it', { file }),
      );
  }

  private inactiveState(): ServerState {
    const stopped = this.host.stops.has(this.entry.name) || this.entry.disabled;
    return stopped ? { type: 'withheld', why: 'stopped' } : { type: 'idle' };
  }

  /** An equal policy keeps its object, because caches and `configure` tell a change by that. */
  private setNextPolicy(policy: EffectivePolicy): EffectivePolicy {
    if (!isDeepStrictEqual(policy, this.nextPolicy)) this.nextPolicy = policy;
    return this.nextPolicy;
  }

  private announce(text: Words): void {
    this.host.log(this.entry.name, inEnglish(text));
    this.host.features.announce(this.entry.name, text);
  }

  private halt(next: ServerState, why?: Words): void {
    if (this.run && why)
      this.announce(phrase('"{name}" is stopped, because {why}.', { name: this.entry.name, why }));
    this.currentListing = undefined;
    this.losses = 0;
    this.isStartedByHand = false;
    this.end(next);
  }

  private restartBecause(why: Words): void {
    const { name } = this.entry;
    if (this.run?.busy)
      this.announce(
        phrase('"{name}" restarts once its running call has ended, because {why}.', { name, why }),
      );
    else if (this.run)
      this.announce(phrase('"{name}" was restarted, because {why}.', { name, why }));
    this.restart();
  }

  private restart(signIn = false): void {
    this.end({ type: 'idle' });
    this.currentListing = this.lastListing;
    const cancel = new AbortController();
    const settled = this.teardown.then(() => this.open(signIn, cancel.signal));
    this.enter({ type: 'starting', cancel, settled });
  }

  private async open(signIn: boolean, signal: AbortSignal): Promise<void> {
    const { entry: config, host, chosenRoots: roots } = this;
    const began = Date.now();
    try {
      const { open } = await import('./start.ts');
      const { standbyWhenIdle } = await import('./standby.ts');
      signal.throwIfAborted();
      // The policy is computed again, because the disk may have changed since the entry was read,
      // not least through the server's last run.
      const policy = this.setNextPolicy(effectivePolicy(config, roots, host.machine));
      const era = loadListing(host.machine.storage, config)?.era;
      const run = await open({ config, roots, policy, era, signIn, host, signal });
      if (signal.aborted) return await run.close();
      this.storeListing(run.session.era, run.session.listing);
      this.enter({ type: 'ready', run });
      run.whenIdle(() => {
        const isNeeded = this.run !== run || this.isStartedByHand || this.followers.any;
        const { entry, listing } = this;
        const standby = !isNeeded && listing && standbyWhenIdle(entry, listing, run, host);
        if (standby) this.end(standby);
      });
      run.session.watch((event) => this.handle(event, run));
      if (!isDeepStrictEqual(this.nextPolicy.roots, policy.roots)) {
        run.policy = { ...run.policy, roots: this.nextPolicy.roots };
        run.session.setRoots(rootsToTell(this.nextPolicy));
      }
      this.followers.resume();
    } catch (error) {
      if (signal.aborted) return;
      const facts = { name: config.name, cause: causeIn(error) };
      const message =
        config.launch.type === 'stdio'
          ? phrase('Cannot start "{name}": {cause}', facts)
          : phrase('Cannot connect to "{name}": {cause}', facts);
      if (this.losses > 0 && !(error instanceof Declined))
        return this.enter(this.stateAfterLoss(message));
      this.currentListing = undefined;
      if (error instanceof Declined) return this.enter({ type: 'withheld', why: error.why });
      saveListing(host.machine.storage, config, undefined);
      host.log(config.name, inEnglish(message));
      this.enter({ type: 'failed', message, retry: Date.now() - began < QUICK_FAILURE_MS });
    }
  }

  private storeListing(era: Era, listing: Listing): void {
    this.currentListing = listing;
    saveListing(this.host.machine.storage, this.entry, { era, listing });
  }

  private handle(event: SessionEvent, run: Run): void {
    if (event.type === 'updated') return this.followers.updated(event.uri);
    if (this.run !== run) return;
    const { name, launch } = this.entry;
    switch (event.type) {
      case 'listing':
        this.storeListing(run.session.era, event.listing);
        return this.onChange();
      case 'lost': {
        const facts = { name, cause: event.cause };
        if (Date.now() - run.since > HEALTHY_MS) this.losses = 0;
        this.end(this.stateAfterLoss(phrase('"{name}" stopped: {cause}', facts)));
        if (launch.type === 'stdio' && this.current.type === 'recovering')
          this.host.features.announce(
            name,
            phrase('"{name}" is restarted, because {cause}', facts),
          );
        return;
      }
      case 'eraNeeded':
        this.storeListing(event.era, run.session.listing);
        return this.restartBecause(
          phrase('one of its tools needs the {era} protocol', { era: event.era }),
        );
      case 'flood':
        this.announce(event.message);
        return this.halt({ type: 'failed', message: event.message, retry: false });
    }
  }

  private stateAfterLoss(message: Words): ServerState {
    this.host.log(this.entry.name, inEnglish(message));
    const delay = BACK_OFF_MS[this.losses++];
    if (delay !== undefined)
      return { type: 'recovering', message, timer: setTimeout(() => this.restart(), delay) };
    this.currentListing = undefined;
    this.losses = 0;
    return { type: 'failed', message, retry: true };
  }

  /**
   * Enters `next`, and ends the previous state's timer, start or run. A run finishes its calls
   * first.
   */
  private end(next: ServerState): void {
    const previous = this.current;
    this.current = next;
    this.teardown = Promise.all([this.teardown, this.leave(previous)]).then(() => undefined);
    this.onChange();
  }

  private async leave(state: ServerState): Promise<void> {
    if (state.type === 'recovering') clearTimeout(state.timer);
    if (state.type === 'starting') {
      state.cancel.abort();
      await state.settled;
    }
    if (state.type === 'ready') {
      this.retiring = state.run;
      await state.run.retire();
      this.retiring = undefined;
      this.onChange();
    }
  }

  private enter(next: ServerState): void {
    this.current = next;
    this.onChange();
  }
}
