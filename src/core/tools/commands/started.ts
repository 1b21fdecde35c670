// One command from its start to its exit, whether a call waits for it or not.
import { causeIn, WordedError } from '../../../base/errors/errors.ts';
import { WANTS_INPUT } from '../../../base/errors/patterns.ts';
import {
  inEnglish,
  isWords,
  joinWords,
  phrase,
  words,
  type Words,
} from '../../../base/l10n/phrase.ts';
import { describePolicy, type EffectivePolicy } from '../../../mcp/effective-policy.ts';
import { SilenceTimer } from '../../../mcp/session/silence-timer.ts';
import { offlinePolicy } from '../../../mcp/offline-policy.ts';
import type { SandboxCall } from '../../../sandbox/confinement.ts';
import type { Refusal } from '../../../sandbox/journal/protocol.ts';
import type { Reach } from '../../../sandbox/plan.ts';
import { textResult, type Result } from '../../chat/events.ts';
import type { MissingAccess } from '../access/missing-access.ts';
import type { WorkspacePath } from '../files/workspace.ts';
import { repositoryNeeds, type AccessRequests } from './access-requests.ts';
import { OutputDecoder } from './decoder.ts';
import { Output } from './output.ts';
import type { CommandContext } from './policy.ts';
import { describeExit, runProcess, type Exit, type RunOptions } from './process.ts';
import { explainRefusals } from './refusals.ts';
import { confinedShell, unconfinedShell, type Setting, type Shell } from './shell.ts';
import { hideValuesIn } from './variables.ts';

export interface Order {
  command: string;
  place: WorkspacePath;
  background: boolean;
  /** Whether it is a command of read-only mode. */
  readOnly: boolean;
  /** In seconds. */
  timeout: number | undefined;
}

export class StartedCommand {
  readonly output: Output;
  /** Whether it waits for the user to give it git or a file. */
  isAsking = false;
  private readonly decoder: OutputDecoder;
  /** What the user has given while it ran, and how much of that and of its refusals has been told. */
  private readonly given: Refusal[] = [];
  private readonly told = { given: 0, refusals: 0, ignored: false };
  private finalRefusals: Refusal[] | undefined;

  private constructor(
    readonly order: Order,
    public policy: EffectivePolicy,
    readonly shell: Shell,
    private readonly context: CommandContext,
  ) {
    this.output = new Output(context.secrets);
    this.decoder = new OutputDecoder(context.workspace, order.place, context.commandMachine);
  }

  /** Builds the command's sandbox. Call `run` next, which also releases that. */
  static async prepare(
    order: Order,
    policy: EffectivePolicy,
    setting: Omit<Setting, 'reach'>,
    context: CommandContext,
  ): Promise<StartedCommand> {
    const script = { script: order.command, cwd: order.place.real, background: order.background };
    const build = async (): Promise<Shell | Words> => {
      if (policy.kind !== 'confined') return unconfinedShell(script, context);
      await hideValuesIn([...policy.read, ...policy.write], context);
      return confinedShell(script, { ...setting, reach: policy }, context);
    };
    const shell = await build().catch(causeIn);
    if (!isWords(shell)) return new StartedCommand(order, policy, shell, context);
    setting.signal.throwIfAborted();
    throw new WordedError(phrase('The command did not run: {cause}', { cause: shell }));
  }

  /** The policy that it really has, which lacks the network if that could not be filtered. */
  get effectivePolicy(): EffectivePolicy {
    return offlinePolicy(this.policy, this.shell.confinement?.whyOffline);
  }

  /** The timeout starts again after the user has been asked about a host or a file. */
  async run(
    call: SandboxCall,
    requests: AccessRequests,
    options: Pick<RunOptions, 'signal' | 'onOutput' | 'graceMs'>,
  ): Promise<Exit> {
    const { output, decoder, order, shell } = this;
    const { launch, confinement } = shell;
    const timer = order.timeout === undefined ? undefined : new SilenceTimer(order.timeout * 1000);
    if (timer) confinement?.pauseWhileAsking(() => timer.pause());
    if (confinement?.journal)
      confinement.journal.askForAccess = (refusal, signal) =>
        this.askFor(refusal, requests, AbortSignal.any([signal, options.signal]));
    const timeout = timer?.signal ?? new AbortController().signal;
    const start = (): Promise<Exit> => runProcess(launch, { ...options, output, decoder, timeout });
    try {
      return await (confinement?.during(call, start) ?? start());
    } finally {
      timer?.pause();
      this.finalRefusals = this.refusals();
    }
  }

  /** Call this before new output is shown, because the user may have edited a file that it reads. */
  async hideValues(): Promise<void> {
    if (this.policy.kind === 'confined')
      await hideValuesIn([...this.policy.read, ...this.policy.write], this.context);
  }

  /** Returns `text`, which is some of the output, with the notes that are new. `status` comes last. */
  resultOf(text: string, exit: Exit | undefined, status?: Words): Result {
    const { effectivePolicy: policy, order, shell, told, context } = this;
    const { home, platform } = context.commandMachine;
    const iconv =
      platform === 'win32' ? '' : 'pipe the command through "iconv -f cp932 -t utf-8", or ';
    const hasFailed = exit !== undefined && !(exit.type === 'exited' && exit.code === 0);
    const refusals = this.refusals();
    const refused =
      policy.kind === 'confined'
        ? explainRefusals(
            {
              output: text,
              hasFailed: hasFailed && exit.type !== 'stopped',
              refusals: refusals.slice(exit ? 0 : told.refusals),
              repository: repositoryNeeds(
                order.place.real,
                order.readOnly ? asWritable(policy) : policy,
                home,
              ),
              home,
            },
            policy,
          )
        : undefined;
    const missing = refused && order.readOnly ? withOnlyReading(refused) : refused;
    const notes = [
      ...this.given.slice(told.given).map(describeGiven),
      missing &&
        phrase('Commands are confined, and may not {why}. Their access: {access}.', {
          why: missing.lacked,
          access: describePolicy(policy),
        }),
      missing?.needs && 'If the job needs that, ask the user, who can allow it.',
      !told.ignored &&
        shell.ignored.length > 0 &&
        `Git was told to ignore these secret files: ${shell.ignored.slice(0, 10).join(', ')}.`,
      this.decoder.hasFailed &&
        `Some bytes could not be decoded, and show as \ufffd. If they are Shift_JIS, ${iconv}ask the user to set files.encoding.`,
      exit &&
        !order.background &&
        mayHaveWantedInput(text, exit) &&
        'Commands get no input. If this one waited for some, pass it with a flag or a pipe.',
      exit?.type === 'timeout' &&
        !order.background &&
        'To keep a server running, call run_command with background: true.',
      status ?? (exit && describeExit(exit, order.timeout)),
    ];
    Object.assign(told, { given: this.given.length, ignored: true });
    if (missing) told.refusals = refusals.length;
    const outcome = exit?.type === 'stopped' ? 'stopped' : hasFailed ? 'error' : 'ok';
    const all = [text.trimEnd(), ...notes.map((note) => note && words`[${note}]`)];
    return {
      ...textResult(outcome, inEnglish(joinWords(all, '\n'))),
      exited: true,
      ...missing,
      ...((policy.kind !== 'confined' || policy.network === true) && { unrecorded: 'all' }),
    };
  }

  private refusals(): Refusal[] {
    const reports = this.finalRefusals ?? this.shell.confinement?.mailbox.readReports() ?? [];
    return reports.filter((report) => report.type !== 'listen');
  }

  private async askFor(
    refusal: Refusal,
    requests: AccessRequests,
    signal: AbortSignal,
  ): Promise<boolean> {
    const { type, file, program } = refusal;
    const { policy } = this;
    if (policy.kind !== 'confined' || (type !== 'git' && type !== 'secret')) return false;
    if (type === 'git' && this.order.readOnly) return false;
    this.isAsking = true;
    const asking = requests.ask({ need: type, paths: [file], program }, signal);
    if (!(await asking.finally(() => (this.isAsking = false)))) return false;
    this.policy =
      type === 'git' ? { ...policy, git: true } : { ...policy, read: [...policy.read, file] };
    this.given.push(refusal);
    return true;
  }
}

/** The rest of a repository is looked for only above folders that can be written. */
function asWritable(reach: Reach): Reach {
  return { ...reach, writable: reach.roots.map(({ path }) => path) };
}

/** Read-only mode offers no grant that it would not honour, and offers a repository only for reading. */
function withOnlyReading({ lacked, needs = [] }: MissingAccess): MissingAccess {
  const reads = needs
    .filter(({ type }) => type === 'read' || type === 'repository')
    .map(({ target }) => ({ type: 'read' as const, target }));
  if (reads.length > 0) return { lacked, needs: reads };
  return { lacked: phrase('{access} in read-only mode', { access: lacked }) };
}

function describeGiven({ type, file }: Refusal): string {
  return type === 'git'
    ? 'The user lets commands write to git.'
    : `The user lets commands read ${file}. Its values are hidden from you.`;
}

/** A read meets the end of the input at once, so only the last output shows that one was tried. */
function mayHaveWantedInput(text: string, exit: Exit): boolean {
  if (exit.type !== 'exited') return exit.type === 'timeout';
  // A shell gives these codes to a program that could not start, or that a signal ended.
  if (exit.code === null || exit.code >= 126) return false;
  const endsInPrompt = text !== '' && !text.endsWith('\n') && /[:?>\])] ?$/.test(text);
  return endsInPrompt || (exit.code !== 0 && (text === '' || WANTS_INPUT.test(text.slice(-500))));
}
