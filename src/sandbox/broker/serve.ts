// The broker's loop. It has a thread of its own, to which the filter does not apply.
import { once } from 'node:events';
import fs from 'node:fs';
import { receiveMessageOnPort, type MessagePort } from 'node:worker_threads';
import type { Limits } from '../limits.ts';
import { Connections } from './calls/connect.ts';
import type { Context } from './calls/context.ts';
import { answerCall } from './calls/dispatch.ts';
import { WaitingPipes, type OpenedPipe } from './calls/pipes.ts';
import { AccessRules, Denied } from './files/access-rules.ts';
import { GitIndexes } from './files/git-index.ts';
import { Operations } from './files/operations.ts';
import { Staging } from './files/staging.ts';
import type { Job } from './job.ts';
import { Journal } from './journal/journal.ts';
import { CannotCopy } from './journal/originals.ts';
import { cString } from '../journal/file-names.ts';
import { check, fail, failure, O_CLOEXEC, POLLIN, sys } from './linux/libc.ts';
import { Listener, type Reply } from './linux/listener.ts';
import { Request } from './linux/request.ts';
import { Undelivered } from './linux/undelivered.ts';
import { View } from './linux/view.ts';
import { Reporter } from './reporter.ts';
import type { Mounts } from './watchdog.ts';

const [LOCK_EXCLUSIVE, UNLOCK] = [2, 8];
const CAPABILITY_VERSION = 0x20080522;
const CLONE_FS = 0x200;
const PIPE_REVIEW_MS = 5;
const RLIMIT_NPROC = 6;
/** The kernel's own limit stops a fork bomb between two looks. It counts threads, so it is higher. */
const THREADS_PER_PROCESS = 8;

/** After the first job, the main thread sends the one that follows a trial, and says when that has ended. */
export type ToWorker = Job | 'ended';

/** The main thread gets a message once this is loaded, and the `Mounts` once the real command starts. */
export async function serve(main: MessagePort): Promise<never> {
  prepareThread();
  main.postMessage('up');
  const [first] = (await once(main, 'message')) as [{ fd: number; job: Job }];
  const listener = new Listener(first.fd);
  for (let { job } = first; ;) job = serveJob(listener, job, main);
}

/** Returns the next job, which only a trial has. */
function serveJob(listener: Listener, job: Job, main: MessagePort): Job {
  const ownDepth = namespaceDepthOf('self');
  const [pipes, undelivered] = [new WaitingPipes(listener), new Undelivered()];
  const journal = new Journal(job.journal, job.policy);
  let context: Context | undefined;
  let next: Job | undefined;

  function answer(request: Request): Reply | OpenedPipe {
    const { thread, syscall } = request;
    if (thread === process.pid) {
      const message = receiveMessageOnPort(main)?.message as ToWorker | undefined;
      if (message === 'ended') journal.seal();
      else next = message;
      return 'native';
    }
    // Until the command itself starts, the calls are those of the programs that build the sandbox.
    if (!context && syscall === 'execve' && namespaceDepthOf(thread) > ownDepth) {
      const view = new View(thread);
      // A descriptor keeps a mount within reach after the sandbox has ended.
      const pin = (folder: string): string => `/proc/self/fd/${check(view.pin(folder))}`;
      const mounts: Mounts = { proc: pin('/proc'), temporary: ['/tmp', '/dev/shm'].map(pin) };
      journal.proc = mounts.proc;
      context = contextOf(job, view, journal);
      limitThreads(thread, job.limits);
      if (!job.isTrial) main.postMessage(mounts);
    }
    if (!context) return 'native';
    return undelivered.takeFor(request) ?? answerOrAsk(request, context, journal);
  }

  while (!next) {
    workUntilCalled(listener, pipes, journal, context);
    const notification = listener.receive();
    if (!notification) continue;
    const request = new Request(notification, listener);
    let reply: Reply | OpenedPipe;
    try {
      reply = answer(request);
    } catch (error) {
      const { errno } = error as NodeJS.ErrnoException;
      reply = errno !== undefined && errno < 0 ? errno : failure('EIO');
    }
    if (typeof reply === 'object' && 'pipe' in reply) pipes.add(request, reply);
    else if (!listener.send(request.id, reply)) undelivered.keep(request, reply);
  }
  return next;
}

/** A call that has met a rule, or whose change cannot be copied first, is made again if the user allows it. */
function answerOrAsk(request: Request, context: Context, journal: Journal): Reply | OpenedPipe {
  for (;;) {
    try {
      return answerCall(request, context);
    } catch (error) {
      if (error instanceof CannotCopy) {
        if (!journal.askAboutLoss(error)) return failure('EROFS');
      } else if (error instanceof Denied && context.reporter?.isAllowedAfterAll(request, error))
        context.rules.allow(error);
      else throw error;
    }
  }
}

function contextOf(job: Job, view: View, journal: Journal): Context {
  const { policy, held, reports, directPort } = job;
  const rules = new AccessRules(policy);
  const staging = new Staging(held, rules, journal);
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
  const indexes = new GitIndexes([...policy.hidden, ...policy.shown], rules);
  const operations = new Operations(rules, staging, journal, indexes);
  const reporter =
    reports === undefined
      ? undefined
      : new Reporter(
          reports,
          view,
          (refusal) => journal.ask({ type: 'lacks', refusal }) !== undefined,
        );
  const connections = new Connections(directPort, reporter);
  return { view, rules, staging, operations, indexes, connections, reporter, exclusively };
}

/** A file that was closed before a call is judged before that call is answered. */
function workUntilCalled(
  listener: Listener,
  pipes: WaitingPipes,
  journal: Journal,
  context: Context | undefined,
): void {
  for (;;) {
    pipes.review();
    const descriptors = [listener.fd, context?.staging.closings, journal.closings, journal.socket];
    const timeout = pipes.isEmpty ? journal.timeout : PIPE_REVIEW_MS;
    const [isCalled, staged, closings = false, message = false] = poll(descriptors, timeout);
    if (staged) context?.exclusively(() => context.staging.settleClosed());
    journal.review({ closings, message });
    if (isCalled) return;
  }
}

const polled = new Int32Array(8);
const polledBytes = Buffer.from(polled.buffer);

/** Each pair of numbers is a `struct pollfd`, whose last 16 bits the kernel sets. */
function poll(descriptors: (number | undefined)[], timeout = -1): boolean[] {
  for (const [at, fd = -1] of descriptors.entries())
    [polled[2 * at], polled[2 * at + 1]] = [fd, POLLIN];
  sys.poll(polledBytes, descriptors.length, timeout);
  return descriptors.map((_, at) => polled[2 * at + 1] !== POLLIN);
}

function prepareThread(): void {
  // For root, the thread would otherwise open files that the sandbox itself has no right to.
  check(sys.capset(Buffer.from(Uint32Array.of(CAPABILITY_VERSION, 0).buffer), Buffer.alloc(24)));
  // A signal that interrupted the handing over of a descriptor would leave the caller with none.
  sys.sigmask(0, Buffer.alloc(128, 0xff), null);
  // The thread takes on its callers' umasks and working directories, which must not affect the others.
  check(sys.unshare(CLONE_FS));
}

function limitThreads(thread: number, { processes }: Limits): void {
  const most = BigInt(processes * THREADS_PER_PROCESS);
  // This fails only where the user's own limit is lower still.
  sys.prlimit(thread, RLIMIT_NPROC, Buffer.from(BigUint64Array.of(most, most).buffer), null);
}

/** A thread has one id for each of the nested process namespaces that it is in. */
function namespaceDepthOf(thread: number | 'self'): number {
  const status = fs.readFileSync(`/proc/${thread}/status`, 'latin1');
  return (/^NSpid:.*/m.exec(status)?.[0] ?? fail('ENOSYS')).split('\t').length;
}
