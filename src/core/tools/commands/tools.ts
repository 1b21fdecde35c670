// The tools that run commands: run_command, read_output and stop_command.
import os from 'node:os';
import * as z from 'zod';
import { WordedError } from '../../../base/errors/errors.ts';
import { joinWords, phrase } from '../../../base/l10n/phrase.ts';
import { realPath, statOf } from '../../../base/real-paths.ts';
import { describePolicy, networkIn } from '../../../mcp/effective-policy.ts';
import { keepsJournal } from '../../../sandbox/journal/client.ts';
import { hasWsl } from '../../../sandbox/windows/wsl.ts';
import { callsOf, type ChatEvent, type Result } from '../../chat/events.ts';
import { builtIn } from '../built-in.ts';
import { locate } from '../files/workspace.ts';
import type { RunContext, Tool } from '../tool.ts';
import { currentPolicy, probeSandbox } from './availability.ts';
import type { CommandContext } from './policy.ts';
import type { CommandSession } from './session.ts';

const DEFAULT_TIMEOUT = 120;

const parameters = z.object({
  command: z.string().min(1).max(50_000),
  cwd: z.string().optional().describe('A directory, relative to the workspace.'),
  timeout: z
    .number()
    .positive()
    .max(3600)
    .optional()
    .describe(`In seconds. ${DEFAULT_TIMEOUT} by default.`),
  background: z
    .boolean()
    .optional()
    .describe('Keep it running, as for a dev server, and return an id.'),
});
const id = z.string().optional().describe('Not needed if only one runs.');

export interface CommandToolsContext extends CommandContext {
  session: () => CommandSession;
  events: readonly ChatEvent[];
}

export function commandTools(context: CommandToolsContext): Tool[] {
  const { session } = context;
  const wait = z
    .number()
    .min(0)
    .max(600)
    .default(10)
    .describe('Seconds to wait if nothing is new.');
  const readOutput = builtIn(
    'read_output',
    "Get a background command's new output.",
    z.object({ id, wait }),
    (args, run) => session().readOutput(args.id, args.wait, run),
  );
  const stopCommand = builtIn(
    'stop_command',
    'End a background command.',
    z.object({ id }),
    async (args, run) => {
      const command = session().find(args.id);
      await session().stop(command.id, phrase('It has been stopped.'));
      return { ...(await command.report(run.requester)), outcome: 'ok' };
    },
  );
  const forBackground = {
    requires: 'run_command',
    suitsSmallWindow: (): boolean => context.events.some(asksForBackground),
  };
  const stop: Tool = { ...stopCommand, ...forBackground, effect: 'write' };
  const reading = { ...context, readOnly: true };
  const changesNothing = (): boolean => currentPolicy(reading).kind === 'confined';
  return [
    { ...runCommand(context), readOnlyForm: { ...runCommand(reading), changesNothing } },
    { ...readOutput, ...forBackground },
    { ...stop, readOnlyForm: { ...stop, changesNothing } },
  ];
}

function asksForBackground(event: ChatEvent): boolean {
  return (
    event.type === 'reply' &&
    callsOf(event.blocks).some(({ name, args }) => name === 'run_command' && args.background)
  );
}

function runCommand(context: CommandToolsContext): Tool {
  const { commandMachine: machine, workspace } = context;
  const shell = machine.platform === 'win32' ? 'PowerShell' : 'shell';
  const description = `Run a ${shell} command in the workspace, and get its output and exit code. It gets no input.`;
  return {
    ...builtIn('run_command', description, parameters, (args, run) => execute(args, context, run)),
    effect: 'write',
    acts: 'command',
    bases: () => ({ folders: workspace.folders(), home: os.homedir() }),
    writesTo({ background }) {
      const policy = currentPolicy(context);
      // What a background command changes has receipts of its own.
      if (background === true || keepsJournal(policy, machine)) return [];
      const paths =
        policy.kind === 'confined'
          ? [...policy.writable, ...policy.write]
          : workspace.folders().map(({ path }) => path);
      return paths.flatMap((path) => realPath(path) ?? []);
    },
    probe: () => probeSandbox(context),
    async prepare(signal, { cwd }) {
      const [place] = await locate(workspace, typeof cwd === 'string' && cwd ? cwd : '.');
      if (place)
        await context.session().offerRepository(place.real, currentPolicy(context), signal);
    },
    network: () => networkIn(currentPolicy(context)),
    isConfined: () => currentPolicy(context).kind === 'confined',
    offersWsl: () => hasWsl(machine),
    reach() {
      const policy = currentPolicy(context);
      if (policy.kind === 'confined') {
        const access = phrase('Confined: {access}.', { access: describePolicy(policy) });
        return joinWords([access, ...policy.notes], ' ');
      }
      const why = (policy.kind === 'unconfined' && policy.unavailable) || '';
      return phrase(
        'Commands cannot be confined here, so this can reach everything that you can. {why}',
        { why },
      );
    },
  };
}

async function execute(
  { command, cwd, timeout, background = false }: z.output<typeof parameters>,
  context: CommandToolsContext,
  run: RunContext,
): Promise<Result> {
  const [place, ...others] = await locate(context.workspace, cwd || '.');
  if (!place || (cwd && others.length > 0) || !statOf(place.real)?.isDirectory())
    throw new WordedError(
      phrase('"{cwd}" is not one directory. Name one as cwd.', { cwd: cwd ?? '.' }),
    );
  const [session, policy] = [context.session(), currentPolicy(context)];
  const { readOnly = false } = context;
  if (readOnly && policy.kind !== 'confined')
    throw new WordedError(phrase('The chat is in read-only mode.'));
  const order = { command, place, background, readOnly };
  return background
    ? session.runInBackground({ ...order, timeout }, policy, run)
    : session.runToEnd({ ...order, timeout: timeout ?? DEFAULT_TIMEOUT }, policy, run);
}
