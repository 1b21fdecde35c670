// Before Linux 5.19, a signal can interrupt a call that the broker has already carried out. The kernel
// then makes the call again, and a second `mkdir` would fail, so it gets the reply that it missed.
import { sys } from './libc.ts';
import type { Reply } from './listener.ts';
import type { Request } from './request.ts';

export class Undelivered {
  private readonly byThread = new Map<number, { request: Request; reply: Reply }>();

  keep(request: Request, reply: Reply): void {
    // Any other reply is that of a call that has changed nothing.
    if (reply !== 0 && typeof reply !== 'object') return;
    this.drop(request.thread);
    this.byThread.set(request.thread, { request, reply });
  }

  takeFor(request: Request): Reply | undefined {
    if (this.byThread.size === 0) return undefined;
    const earlier = this.byThread.get(request.thread);
    if (earlier?.request.repeats(request) && this.byThread.delete(request.thread))
      return earlier.reply;
    for (const [thread, kept] of this.byThread)
      if (thread === request.thread || kept.request.hasEnded()) this.drop(thread);
    return undefined;
  }

  private drop(thread: number): void {
    const reply = this.byThread.get(thread)?.reply;
    if (typeof reply === 'object') sys.close(reply.fd);
    this.byThread.delete(thread);
  }
}
