// The broker's loop. It has a thread of its own, to which the filter does not apply.
import fs from 'node:fs';
import { AccessRules } from './files/access-rules.ts';
import { answerCall } from './calls/dispatch.ts';
import { ConnectionLog } from './calls/connect.ts';
import type { Context, PipeToOpen } from './calls/context.ts';
import { cString } from './linux/file-names.ts';
import type { Job } from './job.ts';
import { check, fail, failure, O_CLOEXEC, sys } from './linux/libc.ts';
import type { Listener, Reply } from './linux/listener.ts';
import { Operations } from './files/operations.ts';
import { Request } from './linux/request.ts';
import { Staging } from './files/staging.ts';
import { View } from './linux/view.ts';
import type { Mounts } from './watchdog.ts';

const [LOCK_EXCLUSIVE, UNLOCK] = [2, 8];
const POLLIN = 1;
const CAPABILITY_VERSION = 0x20080522;

/** What this thread tells the main one. */
export type Report =
  { type: 'started'; mounts: Mounts; thread: number } | ({ type: 'pipe'; id: bigint } & PipeToOpen);

export function serve(listener: Listener, job: Job, report: (report: Report) => void): never {
  dropPrivileges();
  const ownDepth = namespaceDepthOf('self');
  let context: Context | undefined;
  /** The replies that a signal kept from their threads. The kernel makes such a call again. */
  const undelivered = new Map<number, { request: Request; reply: Reply }>();

  function answer(request: Request): Reply | PipeToOpen {
    const { thread, syscall } = request;
    const earlier = undelivered.get(thread);
    if (earlier?.request.repeats(request) && undelivered.delete(thread)) return earlier.reply;
    // Until the command itself starts, the calls are those of the programs that build the sandbox.
    if (!context && syscall === 'execve' && namespaceDepthOf(thread) > ownDepth) {
      const view = new View(thread);
      // A descriptor keeps a mount within reach after the sandbox has ended.
      const pin = (folder: string): string => `/proc/self/fd/${check(view.pin(folder))}`;
      const mounts = { proc: pin('/proc'), temporary: ['/tmp', '/dev/shm'].map(pin) };
      context = contextOf(job, view);
      report({ type: 'started', mounts, thread });
    }
    return context && thread !== process.pid ? answerCall(request, context) : 'native';
  }

  for (;;) {
    if (context) settleUntilCalled(listener, context);
    const notification = listener.receive();
    if (!notification) continue;
    const request = new Request(notification, listener);
    let reply: Reply | PipeToOpen;
    try {
      reply = answer(request);
    } catch (error) {
      const { errno } = error as NodeJS.ErrnoException;
      reply = errno !== undefined && errno < 0 ? errno : failure('EIO');
    }
    if (typeof reply === 'object' && 'pinned' in reply)
      report({ type: 'pipe', id: request.id, ...reply });
    else if (!listener.send(request.id, reply) && (reply === 0 || typeof reply === 'object'))
      undelivered.set(request.thread, { request, reply });
  }
}

function contextOf({ policy, held, connections: log }: Job, view: View): Context {
  const rules = new AccessRules(policy);
  const staging = new Staging(held, rules);
  // Every broker of this user locks the home folder, which no sandbox can open.
  const lock = check(sys.open(cString(policy.runnable.home), O_CLOEXEC, 0));
  function exclusively<T>(work: () => T): T {
    check(sys.flock(lock, LOCK_EXCLUSIVE));
    try {
      return work();
    } finally {
      sys.flock(lock, UNLOCK);
    }
  }
  const operations = new Operations(rules, staging);
  const connections = log === undefined ? undefined : new ConnectionLog(log);
  return { view, rules, staging, operations, connections, exclusively };
}

/** A file that was closed before a call is judged before that call is answered. */
function settleUntilCalled(listener: Listener, { staging, exclusively }: Context): void {
  for (let closings; (closings = staging.closings) !== undefined;) {
    const polled = Buffer.from(Int32Array.of(listener.fd, POLLIN, closings, POLLIN).buffer);
    sys.poll(polled, 2, -1);
    exclusively(() => staging.settleClosed());
    if (polled.readInt16LE(6) !== 0) return;
  }
}

/** For root, the thread would otherwise open files that the sandbox itself has no right to. */
function dropPrivileges(): void {
  check(sys.capset(Buffer.from(Uint32Array.of(CAPABILITY_VERSION, 0).buffer), Buffer.alloc(24)));
  // A signal that interrupted the handing over of a descriptor would leave the caller with none.
  sys.sigmask(0, Buffer.alloc(128, 0xff), null);
}

/** A thread has one id for each of the nested process namespaces that it is in. */
function namespaceDepthOf(thread: number | 'self'): number {
  const status = fs.readFileSync(`/proc/${thread}/status`, 'latin1');
  return (/^NSpid:.*/m.exec(status)?.[0] ?? fail('ENOSYS')).split('\t').length;
}
