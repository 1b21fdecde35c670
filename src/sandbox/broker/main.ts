// The broker: a process outside a Linux sandbox that opens and changes files on the sandbox's behalf.
//
// Mounts can protect only the paths that exist when a sandbox starts. So the sandbox gets every folder
// read-only, and a seccomp filter sends its file calls here, where each is judged by its path and its
// content. A call that gets past the broker meets the read-only mount. The descriptors that the broker
// hands out are those of the real files, so locks, mmap and inotify work as they do anywhere else.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { constants } from 'node:os';
import type { Writable } from 'node:stream';
import { getSystemErrorName, promisify } from 'node:util';
import { parentPort, Worker, type MessagePort } from 'node:worker_threads';
import { messageOf } from '../../base/errors/errors.ts';
import { CHANNEL_FD } from '../journal/protocol.ts';
import type { Limits } from '../limits.ts';
import type { Job } from './job.ts';
import { check, sys } from './linux/libc.ts';
import { Listener } from './linux/listener.ts';
import type { Started } from './serve.ts';
import { isTmpFull, limitThreads, watchLimits, type Mounts } from './watchdog.ts';

const PR_SET_PDEATHSIG = 1;
const [F_SETFD, FD_CLOEXEC] = [2, 1];
const JOB_FD = 3;

async function launch(): Promise<void> {
  sys.prctl(PR_SET_PDEATHSIG, constants.signals.SIGKILL, 0, 0, 0);
  // Threads inherit a filter, so the worker and Node's thread pool are started before there is one.
  const worker = new Worker(process.argv[1] ?? '', { trackUnmanagedFds: false }).on('error', die);
  const isUp = once(worker, 'message');
  const job = JSON.parse(await promisify(fs.readFile)(JOB_FD, 'utf8')) as Job;
  fs.closeSync(JOB_FD);
  await isUp;
  // A sandbox that has none of the user's folders has no secret file to be kept from.
  const { fd } = Listener.install({ seesReads: job.policy.searched.length > 0 });
  const ended = new Int32Array(new SharedArrayBuffer(4));
  worker.postMessage({ fd, job, ended });
  check(sys.fcntl(CHANNEL_FD, F_SETFD, FD_CLOEXEC));

  const { command, args, env, cwd, pipe } = job.launch;
  const child = spawn(command, args, { env, cwd, stdio: [0, 1, 2, 'pipe'] });
  (child.stdio[JOB_FD] as Writable).on('error', () => undefined).end(pipe);

  const reached = new Set<keyof Limits>();
  const onPassed = (limit: keyof Limits): void => {
    reached.add(limit);
    child.kill('SIGKILL');
  };
  let mounts: Mounts | undefined;
  worker.once('message', (started: Started) => {
    ({ mounts } = started);
    limitThreads(started.thread, job.limits);
    watchLimits(mounts, job.limits, onPassed, () => reached.add('tmpMegabytes')).catch(die);
  });

  const [code, signal] = (await once(child, 'exit')) as [number | null, NodeJS.Signals | null];
  // This call goes through the worker, which first judges the last files and seals the journal.
  Atomics.store(ended, 0, 1);
  fs.closeSync(fs.openSync('/dev/null', 'w'));
  if (mounts && (await isTmpFull(mounts))) reached.add('tmpMegabytes');
  for (const limit of reached) fs.writeSync(2, `\n${job.limitMessages[limit]}\n`);
  exit(code ?? 128 + (signal ? constants.signals[signal] : 0));
}

function die(error: unknown): void {
  const { errno } = error as NodeJS.ErrnoException;
  fs.writeSync(2, `${errno ? getSystemErrorName(errno) : messageOf(error)}\n`);
  exit(1);
}

/** `process.exit` would wait for the worker, which never returns from its loop. */
function exit(code: number): void {
  sys.exit(code);
}

/** The loop's code is loaded here, so that the main thread does not pay for it as well. */
async function work(port: MessagePort): Promise<void> {
  const { serve } = await import('./serve.ts');
  port.postMessage('up');
  const [{ fd, job, ended }] = (await once(port, 'message')) as [
    { fd: number; job: Job; ended: Int32Array },
  ];
  serve(new Listener(fd), job, {
    onStarted: (started) => port.postMessage(started),
    hasEnded: () => Atomics.load(ended, 0) === 1,
  });
}

async function seal(folder: string): Promise<void> {
  (await import('../journal/epoch.ts')).sealLeftover(folder);
}

const [, , leftover] = process.argv;
(parentPort ? work(parentPort) : leftover ? seal(leftover) : launch()).catch(die);
