// The broker's main thread. It takes on the filter, starts the sandbox, which inherits that, and
// waits for it to end.
import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { constants } from 'node:os';
import type { Writable } from 'node:stream';
import { promisify } from 'node:util';
import type { Worker } from 'node:worker_threads';
import { CHANNEL_FD } from '../journal/protocol.ts';
import type { Limits } from '../limits.ts';
import { Channel } from './channel.ts';
import type { Job } from './job.ts';
import { check, sys } from './linux/libc.ts';
import { Listener } from './linux/listener.ts';
import type { ToWorker } from './serve.ts';
import { isTmpFull, watchLimits, type Mounts } from './watchdog.ts';

const PR_SET_PDEATHSIG = 1;
const [F_SETFD, FD_CLOEXEC] = [2, 1];
const JOB_FD = 3;

export async function launch(worker: Worker): Promise<void> {
  sys.prctl(PR_SET_PDEATHSIG, constants.signals.SIGKILL, 0, 0, 0);
  for (const fd of [JOB_FD, CHANNEL_FD]) check(sys.fcntl(fd, F_SETFD, FD_CLOEXEC));
  // Threads inherit a filter, so the worker and Node's thread pool are started before there is one.
  await Promise.all([once(worker, 'message'), promisify(fs.fstat)(JOB_FD)]);
  const host = new Channel<Job, 'passed'>(JOB_FD);
  let job = host.take();
  const seesReads = hasSecrets(job);
  worker.postMessage({ fd: Listener.install({ seesReads }).fd, job });

  if (job.isTrial) {
    const code = await exitCodeOf(start(job));
    if (code !== 0) sys.exit(code);
    host.send('passed');
    job = host.take();
    if (hasSecrets(job) !== seesReads) throw new Error('the trial was for another sandbox');
    tell(worker, job);
  }
  fs.closeSync(JOB_FD);
  sys.exit(await run(job, worker));
}

/** A sandbox that has none of the user's folders has no secret file to be kept from. */
function hasSecrets({ policy }: Job): boolean {
  return policy.searched.length > 0;
}

async function run(job: Job, worker: Worker): Promise<number> {
  const child = start(job);
  const reached = new Set<keyof Limits>();
  const onPassed = (limit: keyof Limits): void => {
    reached.add(limit);
    child.kill('SIGKILL');
  };
  let mounts: Mounts | undefined;
  const watching = once(worker, 'message').then(([started]) => {
    mounts = started as Mounts;
    return watchLimits(mounts, job.limits, onPassed, () => reached.add('tmpMegabytes'));
  });

  const code = await Promise.race([exitCodeOf(child), watching]);
  // The worker now judges the last files and seals the journal.
  tell(worker, 'ended');
  if (mounts && (await isTmpFull(mounts))) reached.add('tmpMegabytes');
  for (const limit of reached) fs.writeSync(2, `\n${job.limitMessages[limit]}\n`);
  return code;
}

function start({ launch: { command, args, env, cwd, pipe } }: Job): ChildProcess {
  const child = spawn(command, args, { env, cwd, stdio: [0, 1, 2, 'pipe'] });
  (child.stdio[3] as Writable).on('error', () => undefined).end(pipe);
  return child;
}

async function exitCodeOf(child: ChildProcess): Promise<number> {
  const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals | null];
  return code ?? 128 + (signal ? constants.signals[signal] : 0);
}

/** The worker wakes only for a filtered call, and acts on the message before it answers that. */
function tell(worker: Worker, message: ToWorker): void {
  worker.postMessage(message);
  fs.closeSync(fs.openSync('/dev/null', 'w'));
}
