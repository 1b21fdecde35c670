// All output passes through here, so that no text reaches a terminal as a control sequence. The
// answer goes to stdout, and everything else to stderr.
import { messageOf } from '../../base/errors/errors.ts';
import { t } from '../../base/l10n/translate.ts';
import { formatElapsed } from '../../base/text/format.ts';
import { columnsOf, escapeControls, oneLine, truncate, wrap } from './text.ts';

const STYLES = { plain: 0, bold: 1, dim: 2, error: 31, added: 32, warning: 33 };
export type Style = keyof typeof STYLES;

const ERASE_LINE = '\r\x1b[K';
const SPINNER = ['|', '/', '-', '\\'];
const SPIN_MS = 150;
/** A margin can hold a server's name, which may be wider than the terminal. */
const MIN_ROOM = 15;

export class Screen {
  readonly isTerminal = process.stderr.isTTY;
  /** Called when stdout takes nothing more, as when `head` has had enough. */
  onClosed: (() => void) | undefined;
  private canRedraw = this.isTerminal && process.env.TERM !== 'dumb';
  private readonly hasColour = this.canRedraw && !process.env.NO_COLOR;
  private failure: NodeJS.ErrnoException | undefined;
  private status = { text: '', since: 0 };
  private spinner: NodeJS.Timeout | undefined;
  private isStatusShown = false;
  /** Whether a streamed reply has left the terminal's cursor inside a line. */
  private isMidLine = false;
  /** The output that waits while a question has the terminal. */
  private deferred: (() => void)[] | undefined;

  constructor() {
    process.stdout.on('error', (error: NodeJS.ErrnoException) => {
      this.failure ??= error;
      this.onClosed?.();
    });
    // There is nowhere left to report a failure of stderr, and the answer may still be wanted.
    process.stderr.on('error', () => undefined);
  }

  get columns(): number {
    return this.isTerminal ? Math.max(20, process.stderr.columns || 80) : Infinity;
  }

  /** Writes to stdout. */
  print(text: string): void {
    if (!text || this.failure) return;
    if (!process.stdout.isTTY) {
      // The pipe's reader may print to the same terminal, where a status line would overwrite its text.
      this.eraseStatus();
      this.canRedraw = false;
      return void process.stdout.write(escapeControls(text));
    }
    this.whenFree(() => {
      this.eraseStatus();
      process.stdout.write(escapeControls(text));
      this.isMidLine = !text.endsWith('\n');
    });
  }

  /** Writes whole lines to stderr, each after `margin`. */
  say(text: string, style: Style = 'plain', margin = ''): void {
    this.whenFree(() => this.sayNow(text, style, margin));
  }

  /** Writes at once, even while a question has the terminal. Wrapped rows keep the margin. */
  sayNow(text: string, style: Style = 'plain', margin = ''): void {
    const room = Math.max(MIN_ROOM, this.columns - columnsOf(margin) - 1);
    const rows = escapeControls(text)
      .split(/\r?\n/)
      .flatMap((line) => (margin ? wrap(line, room) : line));
    this.eraseStatus();
    const start = this.isMidLine && this.isTerminal ? '\n' : '';
    this.isMidLine = false;
    process.stderr.write(
      start + rows.map((row) => `${margin}${this.paint(row, style)}\n`).join(''),
    );
  }

  /** Shows what is going on, in one line that the next replaces. An empty text removes it. */
  showStatus(text: string): void {
    if (!this.canRedraw || text === this.status.text) return;
    this.status = { text, since: Date.now() };
    if (text) this.spinner ??= setInterval(() => this.drawStatus(), SPIN_MS).unref();
    else this.eraseStatus();
  }

  /** Gives the terminal to a question, and holds all other output back until that is answered. */
  async exclusively<T>(ask: () => Promise<T>): Promise<T> {
    const deferred = (this.deferred ??= []);
    try {
      return await ask();
    } finally {
      this.deferred = undefined;
      for (const write of deferred) write();
    }
  }

  /** Resolves to whether the output was written. A reader that has stopped reading is no failure. */
  async flush(): Promise<boolean> {
    this.showStatus('');
    const drained = (stream: NodeJS.WriteStream): Promise<unknown> =>
      new Promise((resolve) => stream.write('', () => setImmediate(resolve)));
    await drained(process.stdout);
    const hasFailed =
      this.failure !== undefined && !/^(EPIPE|EOF|ECONNRESET)$/.test(this.failure.code ?? '');
    if (hasFailed)
      this.say(t('Cannot write to stdout: {cause}', { cause: messageOf(this.failure) }), 'error');
    await drained(process.stderr);
    return !hasFailed;
  }

  private whenFree(write: () => void): void {
    if (this.deferred) this.deferred.push(write);
    else write();
  }

  private drawStatus(): void {
    const { text, since } = this.status;
    if (!text || !this.canRedraw || this.deferred || this.isMidLine) return;
    const elapsed = Date.now() - since;
    const frame = SPINNER[Math.floor(Date.now() / SPIN_MS) % SPINNER.length] ?? '';
    const clock = elapsed >= 3000 ? ` ${formatElapsed(elapsed)}` : '';
    // Some terminals draw marks such as … in two columns, and a line that wrapped could not be erased.
    const line = truncate(oneLine(text), this.columns - 16);
    process.stderr.write(ERASE_LINE + this.paint(`${frame} ${line}${clock}`, 'dim'));
    this.isStatusShown = true;
  }

  private eraseStatus(): void {
    if (this.isStatusShown) process.stderr.write(ERASE_LINE);
    this.isStatusShown = false;
  }

  private paint(text: string, style: Style): string {
    return this.hasColour && style !== 'plain' ? `\x1b[${STYLES[style]}m${text}\x1b[0m` : text;
  }
}
