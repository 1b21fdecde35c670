// Finds out whether commands can be confined on this machine, which only a trial shows for sure.
import { isWords, type Words } from '../../../base/l10n/phrase.ts';
import type { EffectivePolicy } from '../../../mcp/effective-policy.ts';
import type { Machine } from '../../../sandbox/machine.ts';
import { NOBODY } from '../../../sandbox/network/approvals.ts';
import { commandPolicy, type CommandContext } from './policy.ts';
import { confinedShell } from './shell.ts';

/** The machines on which a sandbox has been tried, each with the reason if it did not start. */
const probed = new WeakMap<Machine, Words | undefined>();

/** Returns the policy of commands, which is that of no sandbox if the trial has failed. */
export function currentPolicy(context: CommandContext): EffectivePolicy {
  const policy = commandPolicy(context);
  const unavailable = policy.kind === 'confined' && probed.get(context.commandMachine);
  return unavailable ? { kind: 'unconfined', roots: policy.roots, notes: [], unavailable } : policy;
}

export function hasFailedProbe(machine: Machine): boolean {
  return probed.get(machine) !== undefined;
}

/** Whether a confined command could make any change that the tools for editing can. */
export function coversEdits(context: CommandContext): boolean {
  const policy = currentPolicy(context);
  const folders = context.workspace.folders();
  return policy.kind === 'confined' && folders.every(({ path }) => policy.writable.includes(path));
}

export async function probeSandbox(context: CommandContext): Promise<void> {
  const { commandMachine: machine } = context;
  const policy = commandPolicy(context);
  if (probed.has(machine) || policy.kind !== 'confined') return;
  const reach = { ...policy, roots: [], writable: [], read: [], write: [], network: false };
  const setting = {
    reach,
    idle: NOBODY,
    filled: new Set<string>(),
    signal: AbortSignal.timeout(60_000),
  };
  try {
    const shell = await confinedShell(
      { script: '', cwd: '/', background: false },
      setting,
      context,
    );
    if (!isWords(shell)) await shell.release();
    probed.set(machine, isWords(shell) ? shell : shell.confinement?.whyNoBroker);
  } catch {
    // Nothing is known yet, so the command is tried confined, and fails with the cause.
  }
}
