// Opening a named pipe for reading waits for a writer. The broker cannot wait, so it opens the pipe at
// once, and hands it over when a writer has come.
import { check, failure, O_CLOEXEC, POLLIN, sys } from '../linux/libc.ts';
import type { Listener, Reply } from '../linux/listener.ts';
import type { Request } from '../linux/request.ts';

const F_SETFL = 4;
const SPLICE_F_NONBLOCK = 2;
/** The kernel turns this into a restart of the call or into EINTR, as the signal's handler has asked. */
const ERESTARTSYS = -512;

/** A descriptor that was opened with `O_NONBLOCK`, although the caller did not ask for that. */
export interface OpenedPipe {
  pipe: number;
  closeOnExec: boolean;
}

export class WaitingPipes {
  private readonly waiting = new Map<Request, OpenedPipe>();

  constructor(private readonly listener: Listener) {}

  get isEmpty(): boolean {
    return this.waiting.size === 0;
  }

  add(request: Request, opened: OpenedPipe): void {
    this.waiting.set(request, opened);
  }

  /** No event tells of a writer that has yet to write, so this has to be called again and again. */
  review(): void {
    for (const [request, opened] of this.waiting) {
      const reply = this.replyTo(request, opened);
      if (reply === undefined) continue;
      this.waiting.delete(request);
      const isHandedOver = this.listener.send(request.id, reply) && typeof reply === 'object';
      if (!isHandedOver) sys.close(opened.pipe);
    }
  }

  private replyTo(request: Request, { pipe, closeOnExec }: OpenedPipe): Reply | undefined {
    if (!this.listener.isWaiting(request.id)) return failure('ESRCH');
    if (!hasHadWriter(pipe)) return request.hasPendingSignal() ? ERESTARTSYS : undefined;
    sys.fcntl(pipe, F_SETFL, 0);
    return { fd: pipe, closeOnExec };
  }
}

/** On an empty pipe, tee(2) gives 0 if there is no writer, and it takes nothing from one that is not. */
function hasHadWriter(pipe: number): boolean {
  if (sys.poll(Buffer.from(Int32Array.of(pipe, POLLIN).buffer), 1, 0) > 0) return true;
  const ends = new Int32Array(2);
  check(sys.pipe(Buffer.from(ends.buffer), O_CLOEXEC));
  const copied = sys.tee(pipe, ends[1] ?? -1, 1, SPLICE_F_NONBLOCK);
  for (const end of ends) sys.close(end);
  return copied !== 0;
}
