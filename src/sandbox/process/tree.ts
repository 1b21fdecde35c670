// Ends a process together with its children. `spawnLaunch` makes each process a group's leader.
import { execFile, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const SEAL_MS = 5000;

/** Signals a process group, and returns whether any process was there to receive the signal. */
export function signalGroup(leader: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-leader, signal);
  } catch {
    return false;
  }
}

/** Under bubblewrap this also ends the children that have left the group, with their namespace. */
export async function killTree(pid: number): Promise<void> {
  if (process.platform !== 'win32') signalGroup(pid, 'SIGKILL');
  else await once(execFile('taskkill', ['/pid', String(pid), '/t', '/f']), 'close');
}

/**
 * Returns the first descendant that leads another process group. A sandboxed program is in that group,
 * and would be killed at once, with no time to tidy up, if a signal ended the processes above it.
 */
export function innerGroupOf(leader: number): number | undefined {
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

/** Kills the programs in a broker's sandbox, and gives the broker time to seal its journal. */
export async function killSandbox(broker: ChildProcess): Promise<void> {
  const { pid } = broker;
  if (pid === undefined) return;
  const deadline = Date.now() + SEAL_MS;
  // The sandbox may still be being set up, and then has no group of its own yet.
  while (broker.exitCode === null && broker.signalCode === null && Date.now() < deadline) {
    const inner = innerGroupOf(pid);
    if (inner) signalGroup(inner, 'SIGKILL');
    await sleep(10);
  }
  await killTree(pid);
}
