// One command's use of the core: it shows the chat, answers questions, and ends every process.
import type { ReadStream } from 'node:tty';
import { causeIn, WordedError } from '../base/errors/errors.ts';
import type { Words } from '../base/l10n/phrase.ts';
import { localize, t } from '../base/l10n/translate.ts';
import type { Answer, Question } from '../core/chat/questions/question.ts';
import { createCore, type Core } from '../core/core.ts';
import type { Flags } from './arguments.ts';
import { EXIT } from './exit-codes.ts';
import type { LocalPlatform } from './platform/platform.ts';
import type { Dialog } from './terminal/dialog.ts';
import type { Screen } from './terminal/screen.ts';
import { oneLine } from './terminal/text.ts';
import { Transcript } from './terminal/transcript.ts';

/** The model is told this, so that it does not try the call again or wait for a person. */
const UNATTENDED = 'This run is unattended, so nobody can approve it. Go on without it.';

/** After a signal, a reader of the output gets this long to take the rest. */
const LAST_OUTPUT_MS = 2000;

export class Session {
  readonly core: Core;
  private readonly stopping = new AbortController();
  /** The exit code of whatever has stopped the command. */
  private stoppedWith: number | undefined;
  private readonly denials = new Set<string>();
  /** The values of `--answer` whose field no form has had so far. */
  private unusedAnswers: string[];
  private keyboard: Promise<ReadStream | undefined> | undefined;
  /** Settles when the terminal is free for the next question. */
  private conversations: Promise<unknown> = Promise.resolve();

  constructor(
    platform: LocalPlatform,
    private readonly flags: Flags,
    readonly screen: Screen,
  ) {
    this.unusedAnswers = flags.answer ?? [];
    this.core = createCore({
      ...platform,
      frontEnd: { ask: (question, signal) => this.ask(question, signal) },
      log(server, line) {
        if (flags.verbose) screen.say(line, 'dim', `[${oneLine(server)}] `);
      },
      onChange: () => undefined,
    });
  }

  get signal(): AbortSignal {
    return this.stopping.signal;
  }

  get hasDenied(): boolean {
    return this.denials.size > 0;
  }

  /** Does the command's work on the open chat, and resolves to the exit code once no process is left. */
  async perform(work: (transcript: Transcript) => Promise<number>): Promise<number> {
    const { core, screen } = this;
    const transcript = new Transcript(screen, core.openChats.agent.chat, this.flags.json ?? false);
    core.openChats.listen((change) => {
      if (change.type !== 'opened' && change.type !== 'elsewhere') transcript.show(change);
    });
    const signalled = new Promise<number>((resolve) => {
      for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const)
        process.on(name, () => {
          this.stop(name);
          resolve(EXIT[name]);
        });
    });
    screen.onClosed = () => this.stop('SIGPIPE');
    const fail = (error: unknown): number => {
      if (!this.signal.aborted) screen.say(core.secrets.redact(localize(causeIn(error))), 'error');
      return EXIT.failed;
    };
    // By default Node would exit at once, and leave the servers that have no sandbox running.
    process.on('uncaughtException', (error) => {
      fail(error);
      this.stop('failed');
    });

    const code = await work(transcript).catch(fail);
    const { stoppedWith } = this;
    this.stopping.abort();
    screen.showStatus(t('Stopping…'));
    await core.close().catch(fail);
    await this.conversations;
    screen.showStatus('');
    for (const [field = ''] of this.unusedAnswers.map((each) => each.split('=')))
      screen.say(
        t('--answer {field} was not used, because no form had that field.', { field }),
        'warning',
      );
    // No process is left now, so a reader that has stalled must not make a signal wait for ever.
    void signalled.then((exitCode) => setTimeout(() => process.exit(exitCode), LAST_OUTPUT_MS));
    return stoppedWith ?? code;
  }

  /** Whether the folder has a last chat. Throws the cause if it has one that cannot be read. */
  hasChat(): boolean {
    const { outline } = this.core.openChats.agent.chat.log;
    if (outline.some(({ type }) => type === 'user')) return true;
    const notice = outline.find((event) => event.type === 'notice');
    if (notice) throw new WordedError(notice.phrase ?? notice.text);
    return false;
  }

  async canAsk(): Promise<boolean> {
    return (await this.openKeyboard()) !== undefined;
  }

  /** Has the terminal for one question. Resolves to undefined if that is dismissed or withdrawn. */
  converse<T>(
    ask: (dialog: Dialog) => Promise<T>,
    withdrawn = this.signal,
  ): Promise<T | undefined> {
    const signal = AbortSignal.any([withdrawn, this.signal]);
    const answer = this.conversations.then(async () => {
      const { Dialog, Dismissed } = await import('./terminal/dialog.ts');
      const keyboard = await this.openKeyboard();
      if (!keyboard || signal.aborted) return undefined;
      const dialog = new Dialog(this.screen, keyboard, signal);
      return this.screen.exclusively(() =>
        ask(dialog).catch((error: unknown) => {
          if (!signal.aborted && !(error instanceof Dismissed)) throw error;
          dialog.note(
            signal.aborted && !this.signal.aborted && t('No answer is needed any more.'),
            'dim',
          );
          return undefined;
        }),
      );
    });
    this.conversations = answer.catch(() => undefined);
    return answer;
  }

  /** Logs that a question could not be asked. The notice reaches stderr and `--json` from there. */
  deny(notice: Words): void {
    const key = JSON.stringify(notice);
    if (!this.denials.has(key)) this.core.openChats.agent.chat.notice(notice);
    this.denials.add(key);
  }

  private async ask(question: Question, signal: AbortSignal): Promise<Answer> {
    const { core, flags } = this;
    const { answerFromFlags, describeDenial } = await import('./questions/unattended.ts');
    if (question.type === 'form')
      for (const { key } of question.form.fields)
        this.unusedAnswers = this.unusedAnswers.filter(
          (each) => !each.startsWith(`${question.form.server}/${key}=`),
        );
    const given = answerFromFlags(question, flags, core);
    if (given) return given;
    if (!(await this.canAsk())) {
      this.deny(describeDenial(question, flags, core));
      return { type: 'deny', reason: UNATTENDED };
    }
    const { askInTerminal } = await import('./questions/ask.ts');
    const { chat } = core.openChats.agent;
    const answer = await this.converse((dialog) => askInTerminal(dialog, question, chat), signal);
    return answer ?? { type: 'deny', cancelled: true };
  }

  /** A question is asked only where it can be seen, so stderr has to be the terminal too. */
  private openKeyboard(): Promise<ReadStream | undefined> {
    if (!this.screen.isTerminal || this.flags['no-input']) return Promise.resolve(undefined);
    return (this.keyboard ??= import('./terminal/dialog.ts').then(({ openKeyboard }) =>
      openKeyboard(),
    ));
  }

  /** A second signal changes nothing, because exiting before the servers have would leave them running. */
  private stop(cause: 'SIGINT' | 'SIGTERM' | 'SIGHUP' | 'SIGPIPE' | 'failed'): void {
    if (this.signal.aborted) return;
    // A reader that leaves after the turn has ended has taken all that it wanted.
    if (cause === 'SIGPIPE' && !this.core.openChats.agent.busy) return;
    this.stoppedWith = EXIT[cause];
    void this.core.openChats.stopAll(cause === 'SIGINT' ? 'stopped' : 'interrupted');
    this.stopping.abort();
  }
}
