// A process together with its children. `spawnLaunch` makes each process a group's leader.
import { execFile, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { systemProgram } from '../windows/system.ts';
import type { Command } from './command.ts';
import { spawnLaunch } from './spawn.ts';

/** A broker has this long to seal its journal, once the programs in its sandbox have been killed. */
const SEAL_MS = 5000;
const TASKKILL_MS = 10_000;

export interface Patience {
  /** The time that the program gets after the end of its input, and again after SIGTERM. */
  graceMs: number;
  /** A child that has escaped the kill may hold the pipes for this long. */
  drainMs: number;
}

/** Starts a server or a command, confined or not, and leaves none of its processes behind. */
export class ProcessTree {
  readonly child: ChildProcessWithoutNullStreams;
  private readonly closed: Promise<unknown>;
  private ending: Promise<void> | undefined;

  constructor(
    private readonly launch: Command,
    private readonly patience: Patience,
  ) {
    this.child = spawnLaunch(launch);
    this.closed = new Promise((resolve) => this.child.on('close', resolve));
    // Children that outlive the program would hold its pipes open, and `close` would never come.
    this.child.on('exit', () => void this.end());
  }

  /** Resolves when the program has ended and its pipes have closed. */
  end(): Promise<void> {
    return (this.ending ??= this.endOnce());
  }

  private get isRunning(): boolean {
    return this.child.exitCode === null && this.child.signalCode === null;
  }

  private async endOnce(): Promise<void> {
    const { child, patience } = this;
    if (child.pid === undefined) return;
    child.stdin.end();
    await waitWhile(() => this.isRunning, patience.graceMs);
    if (process.platform !== 'win32') await this.endGroup(child.pid);
    // On Windows the id of a process that has ended may already be another's.
    else if (this.isRunning) await this.endOnWindows(child.pid);
    setTimeout(() => child.stdio.forEach((pipe) => pipe?.destroy()), patience.drainMs).unref();
    await this.closed;
  }

  private async endOnWindows(pid: number): Promise<void> {
    const taskkill = systemProgram('taskkill.exe', process.env);
    const options = { windowsHide: true, timeout: TASKKILL_MS };
    await new Promise((done) => execFile(taskkill, ['/pid', `${pid}`, '/t', '/f'], options, done));
    // Where taskkill fails or is blocked, the program itself still has to end.
    this.child.kill();
  }

  private async endGroup(pid: number): Promise<void> {
    const { graceMs } = this.patience;
    const hasBroker = this.launch.attach !== undefined;
    const leader = this.launch.pipe ? (innerGroupOf(pid) ?? (!hasBroker && pid)) : pid;
    if (graceMs > 0 && leader && signalGroup(leader, 'SIGTERM'))
      await waitWhile(() => signalGroup(leader, 0), graceMs);
    // The kill is repeated, because a sandbox that is still being set up has no group of its own yet.
    await waitWhile(() => {
      if (!hasBroker || !this.isRunning) return false;
      const inner = innerGroupOf(pid);
      if (inner) signalGroup(inner, 'SIGKILL');
      return true;
    }, SEAL_MS);
    // Under bubblewrap this also ends the children that have left the group, with their namespace.
    signalGroup(pid, 'SIGKILL');
  }
}

async function waitWhile(holds: () => boolean, ms: number): Promise<void> {
  for (const deadline = Date.now() + ms; Date.now() < deadline && holds();) await sleep(10);
}

/** Signals a process group, and returns whether any process was there to receive the signal. */
function signalGroup(leader: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-leader, signal);
  } catch {
    return false;
  }
}

/**
 * Returns the first descendant that leads another process group. A sandboxed program is in that group,
 * and would be killed at once, with no time to tidy up, if a signal ended the processes above it.
 */
function innerGroupOf(leader: number): number | undefined {
  const read = (pid: number, file: string): string =>
    readFileSync(`/proc/${pid}/${file}`, 'latin1');
  const groupOf = (pid: number): number =>
    Number(read(pid, 'stat').replace(/^.*\)/s, '').split(' ')[3]);
  try {
    let pid = leader;
    while (groupOf(pid) === leader) pid = parseInt(read(pid, `task/${pid}/children`));
    return pid;
  } catch {
    return undefined;
  }
}
