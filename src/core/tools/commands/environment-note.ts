import type { CommandContext } from './policy.ts';
import { currentPolicy } from './availability.ts';
import { shellName } from './shell.ts';

const SYSTEMS: Partial<Record<NodeJS.Platform, string>> = {
  linux: 'Linux',
  darwin: 'macOS',
  win32: 'Windows',
};

/** Tells the model where its commands run. No grant changes this text, so the prompt's cache holds. */
export function describeCommands(context: CommandContext, isBrief: boolean): string[] {
  const { commandMachine: machine } = context;
  const where = `Commands run in ${shellName(machine)} on ${SYSTEMS[machine.platform] ?? machine.platform}`;
  if (currentPolicy(context).kind !== 'confined')
    return context.readOnly ? [] : [`${where}, with no sandbox.`];
  // A command that the sandbox refuses is told the cause in its result.
  if (isBrief && !context.readOnly) return [`${where}.`];
  const limits = context.readOnly
    ? 'They can only read, and have no network.'
    : 'The user is asked when one needs a host or git.';
  return [
    `${where}, in a sandbox that hides the home folder, secret files such as .env, and all else outside the project. ${limits}`,
  ];
}
