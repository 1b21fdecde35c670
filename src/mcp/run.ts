import { offlinePolicy, type EffectivePolicy } from './effective-policy.ts';
import type { Session } from './host.ts';
import type { HeldChange } from '../sandbox/broker/mailbox.ts';
import type { Confinement } from '../sandbox/confinement.ts';

/** One process of a server, or one connection to it, with the policy that it was started under. */
export class Run {
  readonly since = Date.now();
  private readonly calls = new Set<Promise<unknown>>();
  private closing: Promise<void> | undefined;

  constructor(
    readonly session: Session,
    private intended: EffectivePolicy,
    readonly confinement?: Confinement,
    private readonly onHeld?: (changes: HeldChange[]) => void,
  ) {
    confinement?.mailbox.onHeld(() => this.reportHeld());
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

  track<T>(call: Promise<T>): Promise<T> {
    this.calls.add(call);
    return call.finally(() => {
      this.calls.delete(call);
      this.reportHeld();
    });
  }

  /** Closes once the calls that are running have ended. */
  async retire(): Promise<void> {
    await Promise.allSettled(this.calls);
    await this.close();
  }

  close(): Promise<void> {
    return (this.closing ??= this.session.close().finally(() => {
      this.calls.clear();
      this.reportHeld();
      this.confinement?.release();
    }));
  }

  /** A running call collects what is held back by itself, when it ends. */
  private reportHeld(): void {
    const changes = this.busy ? undefined : this.confinement?.mailbox.collectHeld();
    if (changes?.length) this.onHeld?.(changes);
  }
}
