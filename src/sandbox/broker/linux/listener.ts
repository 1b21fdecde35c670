// Seccomp's user notifications, as seccomp_unotify(2) describes them: a thread that makes a filtered
// call waits until the listener has answered it.
import { addressOf, check, failure, O_CLOEXEC, sys } from './libc.ts';
import { ARCHITECTURE, compileFilter } from './syscalls.ts';

const [RECEIVE, SEND, IS_VALID, ADD_FD, SET_FLAGS] = [
  0xc0502100, 0xc0182101, 0x40082102, 0x40182103, 0x40082104,
];
const PR_SET_NO_NEW_PRIVS = 38;
const SET_MODE_FILTER = 1;
const [NEW_LISTENER, SPEC_ALLOW, WAIT_KILLABLE] = [8, 4, 32];
const [CONTINUE, ADD_AND_SEND, WAKE_ON_SAME_CPU] = [1, 2, 1];

/**
 * A number is the call's result, or the negative of its error number. `native` lets the kernel make
 * the call. The caller can change the arguments before that, so it is safe only for a call that the
 * read-only mounts would stop.
 */
export type Reply = number | 'native' | { fd: number; closeOnExec: boolean };

export class Listener {
  /** Filters the calling thread and its future children, but not the process's other threads. */
  static install({ seesReads }: { seesReads: boolean }): Listener {
    const filter = compileFilter(seesReads);
    const program = Buffer.alloc(16);
    program.writeUInt16LE(filter.length / 8);
    program.writeBigUInt64LE(addressOf(filter), 8);
    check(sys.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    const attempt = (flags: number): number =>
      sys.seccomp(
        ARCHITECTURE.seccomp,
        SET_MODE_FILTER,
        NEW_LISTENER | SPEC_ALLOW | flags,
        program,
      );
    const fd = attempt(WAIT_KILLABLE);
    // Before Linux 5.19 a signal can interrupt a call that is being answered.
    const listener = new Listener(check(fd === failure('EINVAL') ? attempt(0) : fd));
    // This only makes answers quicker, so it may fail, as it does before Linux 6.6.
    sys.ioctlValue(listener.fd, SET_FLAGS, WAKE_ON_SAME_CPU);
    return listener;
  }

  private readonly answer = Buffer.alloc(24);

  constructor(readonly fd: number) {}

  /** Waits for a `struct seccomp_notif`. Returns undefined if its thread has stopped waiting. */
  receive(): Buffer | undefined {
    const notification = Buffer.allocUnsafe(80).fill(0);
    const result = sys.ioctl(this.fd, RECEIVE, notification);
    if (result === failure('ENOENT') || result === failure('EINTR')) return undefined;
    check(result);
    return notification;
  }

  isWaiting(id: bigint): boolean {
    this.answer.writeBigUInt64LE(id);
    return sys.ioctl(this.fd, IS_VALID, this.answer) === 0;
  }

  /** Returns whether the thread got the reply. If it did, a file descriptor in the reply is closed. */
  send(id: bigint, reply: Reply): boolean {
    const { answer } = this;
    answer.fill(0).writeBigUInt64LE(id);
    if (typeof reply === 'object') {
      answer.writeUInt32LE(ADD_AND_SEND, 8);
      answer.writeUInt32LE(reply.fd, 12);
      answer.writeUInt32LE(reply.closeOnExec ? O_CLOEXEC : 0, 20);
      const added = sys.ioctl(this.fd, ADD_FD, answer);
      const isAnswered = added >= 0 || this.send(id, added);
      if (isAnswered) sys.close(reply.fd);
      return isAnswered;
    }
    if (reply === 'native') answer.writeUInt32LE(CONTINUE, 20);
    else if (reply < 0) answer.writeInt32LE(reply, 16);
    else answer.writeUInt32LE(reply, 8);
    return sys.ioctl(this.fd, SEND, answer) === 0;
  }
}
