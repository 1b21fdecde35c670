import type { Effect } from './tool.ts';

/** A call's place among the calls that one model, user or app has made. */
export interface QueuePosition {
  /** Resolves when every earlier call that this one may not overlap has ended. */
  waitForEarlier(effect: Effect): Promise<unknown>;
  /** Whether every earlier call that writes has ended. */
  isNext(): boolean;
  leave(): void;
}

/** Makes effects happen in the order of the calls. Only calls that read may overlap. */
export class CallOrder {
  private readonly open = new Set<{ effect: Effect; ended: Promise<void> }>();

  join(effect: Effect): QueuePosition {
    const earlier = [...this.open];
    let end = (): void => undefined;
    const own = { effect, ended: new Promise<void>((resolve) => (end = resolve)) };
    this.open.add(own);
    return {
      // The effect is passed again here, because the user can remove a tool's read-only mark while
      // its call waits.
      waitForEarlier: (now) => {
        own.effect = now;
        const blocking = earlier.filter((other) => now === 'write' || other.effect === 'write');
        return Promise.all(blocking.map(({ ended }) => ended));
      },
      isNext: () => !earlier.some((other) => other.effect === 'write' && this.open.has(other)),
      leave: () => {
        this.open.delete(own);
        end();
      },
    };
  }
}
