import os from 'node:os';
import * as z from 'zod';
import { WANTS_INPUT } from '../../../base/errors/patterns.ts';
import { WordedError, causeIn } from '../../../base/errors/errors.ts';
import { realPath, statOf } from '../../../base/real-paths.ts';
import {
  describePolicy,
  offlinePolicy,
  type EffectivePolicy,
} from '../../../mcp/effective-policy.ts';
import { SilenceTimer } from '../../../mcp/session/silence-timer.ts';
import { keepsJournal } from '../../../sandbox/journal/client.ts';
import type { Requester } from '../../../sandbox/network/approvals.ts';
import { portsMentionedIn } from '../../../sandbox/network/ports.ts';
import type { Machine } from '../../../sandbox/machine.ts';
import { textResult, type Result } from '../../chat/events.ts';
import { builtIn } from '../built-in.ts';
import { locate } from '../files/workspace.ts';
import { missingAccess } from '../access/missing-access.ts';
import type { RunContext, Tool } from '../tool.ts';
import { OutputDecoder } from './decoder.ts';
import { Output } from './output.ts';
import { commandPolicy, type CommandContext } from './policy.ts';
import { MAX_OUTPUT_MEGABYTES, runProcess, type Exit, type RunOptions } from './process.ts';
import { confinedShell, unconfinedShell, type Shell } from './shell.ts';
import {
  inEnglish,
  isWords,
  joinWords,
  phrase,
  words,
  type Words,
} from '../../../base/l10n/phrase.ts';

const parameters = z.object({
  command: z.string().min(1).max(50_000),
  cwd: z.string().optional().describe('A directory, relative to the workspace.'),
  timeout: z.number().positive().max(3600).default(120).describe('In seconds.'),
});

const NOBODY: Requester = {
  granted: () => [],
  ask: () => Promise.resolve(false),
  onContact: () => undefined,
};

/** The machines on which a sandbox has been tried, each with the reason if it did not start. */
const probed = new WeakMap<Machine, Words | undefined>();

export function runCommand(context: CommandContext): Tool {
  const { commandMachine: machine, workspace } = context;
  const currentPolicy = (): EffectivePolicy => {
    const policy = commandPolicy(context);
    const unavailable = policy.kind === 'confined' && probed.get(machine);
    return unavailable
      ? { kind: 'unconfined', roots: policy.roots, notes: [], unavailable }
      : policy;
  };
  const shell = machine.platform === 'win32' ? 'PowerShell' : 'shell';
  const description = `Run a ${shell} command in the workspace, and get its output and exit code. It gets no input.`;
  return {
    ...builtIn('run_command', description, parameters, (args, run) =>
      execute(args, currentPolicy(), context, run),
    ),
    effect: 'write',
    acts: 'command',
    bases: () => ({ folders: workspace.folders(), home: os.homedir() }),
    writesTo() {
      const policy = currentPolicy();
      if (keepsJournal(policy, machine)) return [];
      const paths =
        policy.kind === 'confined'
          ? [...policy.writable, ...policy.write]
          : workspace.folders().map(({ path }) => path);
      return paths.flatMap((path) => realPath(path) ?? []);
    },
    probe: () => probe(context),
    reach() {
      const policy = currentPolicy();
      if (policy.kind === 'confined') {
        const text = joinWords(
          [phrase('Confined: {access}.', { access: describePolicy(policy) }), ...policy.notes],
          ' ',
        );
        return { description: text, confined: true };
      }
      const why = (policy.kind === 'unconfined' && policy.unavailable) || '';
      const text = phrase(
        'Commands cannot be confined here, so this can reach everything that you can. {why}',
        { why },
      );
      return { description: text, confined: false };
    },
  };
}

/** Tries a sandbox once, because only its self-check shows whether the system allows one. */
async function probe(context: CommandContext): Promise<void> {
  const { commandMachine: machine } = context;
  const policy = commandPolicy(context);
  if (probed.has(machine) || policy.kind !== 'confined') return;
  const nothing = { ...policy, roots: [], writable: [], read: [], write: [], network: false };
  const network = { idle: NOBODY, ports: [] };
  try {
    const shell = await confinedShell(
      '',
      '/',
      { reach: nothing, network, signal: AbortSignal.timeout(60_000) },
      context,
    );
    if (!isWords(shell)) await shell.confinement?.release();
    probed.set(machine, isWords(shell) ? shell : shell.confinement?.whyNoBroker);
  } catch {
    // Nothing is known yet, so the command is tried confined, and fails with the cause.
  }
}

async function execute(
  { command, cwd, timeout }: z.output<typeof parameters>,
  intended: EffectivePolicy,
  context: CommandContext,
  run: RunContext,
): Promise<Result> {
  const [place, ...others] = await locate(context.workspace, cwd || '.');
  if (!place || (cwd && others.length > 0) || !statOf(place.real)?.isDirectory())
    throw new WordedError(
      phrase('"{cwd}" is not one directory. Name one as cwd.', { cwd: cwd ?? '.' }),
    );
  // A command's loopback ports are left to its own servers, such as those that its tests start.
  const network = { idle: NOBODY, ports: portsMentionedIn(command, { local: false }) };
  const shell =
    intended.kind === 'confined'
      ? await confinedShell(
          command,
          place.real,
          { reach: intended, network, signal: run.signal, journalOwner: run.journalOwner },
          context,
        ).catch(causeIn)
      : await unconfinedShell(command, place.real, context);
  if (isWords(shell)) {
    run.signal.throwIfAborted();
    throw new WordedError(phrase('The command did not run: {cause}', { cause: shell }));
  }
  const policy = offlinePolicy(intended, shell.confinement?.whyOffline);
  if (policy !== intended) run.onNotice(words`run_command: ${policy.notes.at(-1) ?? ''}`);

  const output = new Output(context.secrets);
  const decoder = new OutputDecoder(context.workspace, place);
  const exit = await runToExit(shell, { output, decoder }, timeout, run).finally(async () => {
    const held = await shell.confinement?.release();
    run.onHeld?.(held ?? []);
  });

  const text = output.final();
  const succeeded = exit.type === 'exited' && exit.code === 0;
  const missing =
    !succeeded && policy.kind === 'confined'
      ? missingAccess({ error: text, home: context.commandMachine.home }, policy)
      : undefined;
  const notes = [
    missing &&
      phrase('Commands are confined, and may not {why}. Their access: {access}.', {
        why: missing.lacked,
        access: describePolicy(policy),
      }),
    decoder.hasFailed &&
      'Some bytes could not be decoded, and show as \ufffd. If they are Shift_JIS, pipe the command through "iconv -f cp932 -t utf-8", or ask the user to set files.encoding.',
    mayHaveWantedInput(text, exit) &&
      'Commands get no input. If this one waited for some, pass it with a flag or a pipe.',
    describeExit(exit, timeout),
  ];
  const outcome = exit.type === 'stopped' ? 'stopped' : succeeded ? 'ok' : 'error';
  const all = [text.trimEnd(), ...notes.map((note) => note && words`[${note}]`)];
  return {
    ...textResult(outcome, inEnglish(joinWords(all, '\n'))),
    exited: true,
    ...missing,
    ...((policy.kind !== 'confined' || policy.network === true) && { unrecorded: 'all' }),
  };
}

/** The timeout starts again after the user has been asked about a host or a file. */
function runToExit(
  { launch, confinement }: Shell,
  { output, decoder }: Pick<RunOptions, 'output' | 'decoder'>,
  seconds: number,
  run: RunContext,
): Promise<Exit> {
  const { signal, requester, journalOwner } = run;
  const timer = new SilenceTimer(seconds * 1000);
  confinement?.pauseWhileAsking(() => timer.pause());
  const onOutput = (): void => run.onProgress({ done: 0, output: output.live() });
  const start = (): Promise<Exit> =>
    runProcess(launch, { output, decoder, timeout: timer.signal, signal, onOutput });
  const call = { network: { requester, ports: [] }, journalOwner };
  return (confinement?.during(call, start) ?? start()).finally(() => timer.pause());
}

/** A read meets the end of the input at once, so only the last output shows that one was tried. */
function mayHaveWantedInput(text: string, exit: Exit): boolean {
  if (exit.type !== 'exited') return exit.type === 'timeout';
  // A shell gives these codes to a program that could not start, or that a signal ended.
  if (exit.code === null || exit.code >= 126) return false;
  const endsInPrompt = text !== '' && !text.endsWith('\n') && /[:?>\])] ?$/.test(text);
  return endsInPrompt || (exit.code !== 0 && (text === '' || WANTS_INPUT.test(text.slice(-500))));
}

function describeExit(exit: Exit, timeout: number): Words {
  switch (exit.type) {
    case 'exited':
      return exit.signal
        ? phrase('Ended by {signal}.', { signal: exit.signal })
        : phrase('Exit code {code}.', { code: exit.code ?? 0 });
    case 'stopped':
      return phrase('The user stopped the command before it ended.');
    case 'timeout':
      return phrase(
        'The command timed out after {timeout} s and was ended. Give a longer timeout if it needs one.',
        { timeout },
      );
    case 'flood':
      return phrase('The command was ended, because it printed over {limit} MB.', {
        limit: MAX_OUTPUT_MEGABYTES,
      });
  }
}
