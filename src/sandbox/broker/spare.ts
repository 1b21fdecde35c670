// The extension host's end of a broker that is started ahead of its job, and loads while that is planned.
import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import type { Duplex } from 'node:stream';
import type { Command } from '../process/command.ts';
import { spawnWaiting } from '../process/spawn.ts';
import { lineOf, type Job } from './job.ts';

const TRIAL_LIMIT_MS = 60_000;

export class SpareBroker {
  private readonly child: ChildProcessWithoutNullStreams;
  /** Resolves to the cause, if the broker ends before it is taken. */
  private readonly failure: Promise<string>;
  private errors = '';
  private isTaken = false;

  constructor(command: Command) {
    this.child = spawnWaiting(command);
    this.child.stderr.on('data', (bytes: Buffer) => {
      if (!this.isTaken) this.errors += bytes.toString();
    });
    this.failure = new Promise((resolve) => {
      this.child.on('error', (error) => resolve(String(error)));
      this.child.on('close', (code, signal) => {
        const errors = this.errors.trim();
        const cause = errors.split('\n').find((line) => /^(\w*Error\b|E[A-Z]+$)/.test(line));
        resolve((cause ?? errors) || String(code ?? signal));
      });
    });
  }

  /** Resolves to the cause if the broker fails this job. Otherwise it is still there to be taken. */
  tryOut(job: Job): Promise<string | undefined> {
    const socket = this.child.stdio[3] as Duplex;
    const limit = setTimeout(() => {
      this.errors = 'ETIMEDOUT';
      this.kill();
    }, TRIAL_LIMIT_MS);
    const passed = new Promise<undefined>((pass) => socket.once('data', () => pass(undefined)));
    socket.write(lineOf({ ...job, isTrial: true }));
    return Promise.race([passed, this.failure]).finally(() => clearTimeout(limit));
  }

  /** Returns the process to the first caller, unless it has ended. */
  take(): ChildProcessWithoutNullStreams | undefined {
    const { child, isTaken } = this;
    this.isTaken = true;
    return !isTaken && child.exitCode === null && !child.signalCode ? child : undefined;
  }

  kill(): void {
    this.child.kill('SIGKILL');
  }
}
