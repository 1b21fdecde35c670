import type { CallToolResult, Tool } from '@modelcontextprotocol/client';
import { matchesWildcards } from '../base/wildcards.ts';
import type { EffectivePolicy } from './effective-policy.ts';
import { offlinePolicy } from './offline-policy.ts';
import type { RequestContext, Session } from './host.ts';
import type { HeldChange } from '../sandbox/broker/mailbox.ts';
import type { Confinement, SandboxCall } from '../sandbox/confinement.ts';

/** How long a server has to be without a request to count as idle. */
export const IDLE = { ms: 15 * 60_000 };

/** One process of a server, or one connection to it, with the policy that it was started under. */
export class Run {
  readonly since = Date.now();
  private readonly calls = new Set<Promise<unknown>>();
  private readonly calledTools = new Set<string>();
  private hasHeldChanges = false;
  private idleTimer: NodeJS.Timeout | undefined;
  private closing: Promise<void> | undefined;

  constructor(
    readonly session: Session,
    private intended: EffectivePolicy,
    readonly confinement?: Confinement,
    private readonly onHeld?: (changes: HeldChange[]) => void,
  ) {
    confinement?.mailbox.onHeld(() => {
      this.hasHeldChanges = true;
      this.reportHeld();
    });
    this.reportHeld();
  }

  get policy(): EffectivePolicy {
    return offlinePolicy(this.intended, this.confinement?.whyOffline);
  }

  set policy(policy: EffectivePolicy) {
    this.intended = policy;
  }

  get busy(): boolean {
    return this.calls.size > 0;
  }

  /** Calls the listener each time that the run has had no request for `IDLE.ms`. */
  whenIdle(listener: () => void): void {
    this.idleTimer = setInterval(() => this.busy || listener(), IDLE.ms).unref();
  }

  /**
   * Whether ending the run could lose something. A server's memory cannot be seen, so this goes by
   * what the server was given. Its own `readOnlyHint` does not count, because a tool that changes
   * nothing outside the server can still keep notes or pages inside it.
   */
  mayHoldState(server: string, readOnlyTools: readonly string[]): boolean {
    const onlyReads = (tool: string): boolean =>
      readOnlyTools.some((pattern) => matchesWildcards(pattern, `${server}/${tool}`));
    return this.hasHeldChanges || this.session.hasAsked || ![...this.calledTools].every(onlyReads);
  }

  during<T>(call: SandboxCall, work: () => Promise<T>): Promise<T> {
    return this.confinement?.during(call, work) ?? work();
  }

  /** Calls a tool, and gives the caller what the sandbox changed or held back meanwhile. */
  async call(
    tool: Tool,
    args: Record<string, unknown>,
    context: RequestContext,
  ): Promise<CallToolResult> {
    this.calledTools.add(tool.name);
    try {
      return await this.during(context, () => this.session.call(tool, args, context));
    } finally {
      // After Stop nobody waits for the call, so the run reports its held changes instead.
      const isAwaited = context.onHeld && !context.signal.aborted;
      const held = isAwaited ? this.confinement?.mailbox.collectHeld() : undefined;
      if (held?.length) context.onHeld?.(held);
    }
  }

  track<T>(call: Promise<T>): Promise<T> {
    this.calls.add(call);
    return call.finally(() => {
      this.calls.delete(call);
      this.idleTimer?.refresh();
      this.reportHeld();
    });
  }

  /** Closes once the calls that are running have ended. */
  async retire(): Promise<void> {
    await Promise.allSettled(this.calls);
    await this.close();
  }

  close(): Promise<void> {
    return (this.closing ??= this.end());
  }

  private async end(): Promise<void> {
    clearInterval(this.idleTimer);
    this.idleTimer = undefined;
    // This keeps what the server has written so far apart from what it writes as it stops.
    const flushed = this.confinement?.journal?.flush();
    if (flushed && !this.busy) await flushed;
    await this.session.close().finally(() => {
      this.calls.clear();
      this.reportHeld();
      return this.confinement?.release();
    });
  }

  /** A running call collects what is held back by itself, when it ends. */
  private reportHeld(): void {
    const changes = this.busy ? undefined : this.confinement?.mailbox.collectHeld();
    if (!changes?.length) return;
    this.hasHeldChanges = true;
    this.onHeld?.(changes);
  }
}
