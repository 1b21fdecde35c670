// One question in the terminal: what it shows, and the lines that the user types.
import fs from 'node:fs';
import readline from 'node:readline/promises';
import { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import tty from 'node:tty';
import { untilAborted } from '../../base/abort.ts';
import { escapeInvisible } from '../../base/escape-invisible.ts';
import { t } from '../../base/l10n/translate.ts';
import { formatExact, plural, withoutGaps } from '../../base/text/format.ts';
import type { Diff } from '../../core/chat/live.ts';
import type { Screen, Style } from './screen.ts';
import { oneLine } from './text.ts';

/** Keys that arrive this soon after a question were typed before it could be read, and are dropped. */
const TYPE_AHEAD_MS = 150;
const QUOTE = '  │ ';

/** The user has pressed Ctrl-D, which closes the question without an answer. */
export class Dismissed extends Error {}

export type Option<T> = [label: string, value: T];

/** Returns the terminal's own input, which is there even when the prompt was piped in. */
export function openKeyboard(): tty.ReadStream | undefined {
  if (tty.isatty(0) && !process.stdin.readableEnded) return process.stdin;
  try {
    const device = process.platform === 'win32' ? '\\\\.\\CONIN$' : '/dev/tty';
    return new tty.ReadStream(fs.openSync(device, 'r+'));
  } catch {
    return undefined;
  }
}

export class Dialog {
  private hasRead = false;

  constructor(
    private readonly screen: Screen,
    private readonly keyboard: tty.ReadStream,
    private readonly signal: AbortSignal,
  ) {}

  title(text: string): void {
    this.screen.sayNow(`\n? ${oneLine(text)}`, 'bold');
  }

  /** Shows a sentence of ours. The names in it cannot begin a line of their own. */
  note(text: string | false | undefined, style: Style = 'plain'): void {
    if (text) this.screen.sayNow(oneLine(text), style, '  ');
  }

  warn(text: string | false | undefined): void {
    this.note(text && `! ${text}`, 'warning');
  }

  /** Shows someone else's text, whole. */
  quote(text: string, style: Style = 'plain'): void {
    this.screen.sayNow(withoutGaps(escapeInvisible(text)), style, QUOTE);
  }

  /** Shows an address with no margin, so that the terminal can open or copy it whole. */
  link(url: string): void {
    this.screen.sayNow(oneLine(url));
  }

  diff({ path, lines, omitted }: Diff): void {
    this.note(path, 'bold');
    for (const line of lines)
      if (line.startsWith('@')) this.quote(t('Line {line}', { line: line.slice(1) }), 'dim');
      else
        this.quote(line, line.startsWith('+') ? 'added' : line.startsWith('-') ? 'error' : 'plain');
    if (lines.length === 0) this.note(t('No line changes.'), 'dim');
    if (omitted > 0)
      this.warn(
        plural(omitted, t('1 more line'), t('{count} more lines', { count: formatExact(omitted) })),
      );
  }

  /** `yes` and `no` are chosen by y and n, and the others by number. No answer is a default. */
  async choose<T>(yes: Option<T>, no: Option<T>, others: (Option<T> | false)[] = []): Promise<T> {
    const numbered = others.filter((option) => option !== false);
    const options = new Map([
      ['y', yes],
      ['n', no],
      ...numbered.map((option, at) => [String(at + 1), option] as const),
    ]);
    for (const [key, [label]] of options) this.note(`[${key}] ${label}`);
    for (;;) {
      // An input method types full-width letters, and ん for n.
      const typed = (await this.read()).normalize('NFKC').trim().toLowerCase();
      const key = /^(yes|はい)$/.test(typed) ? 'y' : /^(no|いいえ|ん)$/.test(typed) ? 'n' : typed;
      const chosen = options.get(key);
      if (chosen) return chosen[1];
      this.warn(
        t('Type one of {keys}, and press Enter.', { keys: [...options.keys()].join(', ') }),
      );
    }
  }

  /** Reads one line, which begins as `initial`. A secret is not shown as it is typed. */
  async read({ initial = '', isSecret = false } = {}): Promise<string> {
    const { keyboard: input, signal } = this;
    if (!this.hasRead) await this.dropTypeAhead();
    signal.throwIfAborted();
    const silent = new Writable({ write: (_chunk, _encoding, done) => done() });
    if (isSecret) process.stderr.write(`  ${t('(hidden)')} > `);
    const lines = readline.createInterface({
      input,
      output: isSecret ? silent : process.stderr,
      terminal: true,
      historySize: 0,
    });
    let isEntered = false;
    try {
      const typed = await untilAborted(
        new Promise<string>((resolve, reject) => {
          // In raw mode Ctrl-C is a key, so the signal that it stands for is raised here.
          lines.on('SIGINT', () => process.emit('SIGINT', 'SIGINT'));
          lines.on('SIGTSTP', () => {
            this.suspend();
            lines.prompt(true);
          });
          lines.on('line', resolve).on('close', () => reject(new Dismissed()));
          lines.setPrompt('  > ');
          lines.prompt();
          lines.write(oneLine(initial) === initial ? initial : '');
        }),
        signal,
      );
      isEntered = true;
      return typed;
    } finally {
      stopReading(input);
      lines.close();
      if (isSecret || !isEntered) process.stderr.write('\n');
    }
  }

  /** Returns after `fg`. On Ctrl-Z readline would stop only this process of a pipeline, and never read again. */
  private suspend(): void {
    this.keyboard.setRawMode(false);
    process.kill(0, 'SIGTSTP');
    this.keyboard.setRawMode(true);
  }

  private async dropTypeAhead(): Promise<void> {
    const { keyboard } = this;
    const drop = (keys: Buffer): unknown => keys.includes(3) && process.emit('SIGINT', 'SIGINT');
    this.hasRead = true;
    keyboard.setRawMode(true).on('data', drop).resume();
    await sleep(TYPE_AHEAD_MS);
    stopReading(keyboard.off('data', drop));
    keyboard.setRawMode(false);
  }
}

/**
 * Stops reading at once, as Node does for stdin a tick after `pause`. On Windows, leaving raw mode during
 * a read starts the read of a whole line, which takes the next question's keys unless it can be cancelled.
 */
function stopReading(keyboard: tty.ReadStream): void {
  const { _handle: handle, _readableState: state } = keyboard.pause() as unknown as {
    _handle?: { reading: boolean; readStop: () => void } | null;
    _readableState: { reading: boolean };
  };
  if (process.platform !== 'win32' || !handle?.reading) return;
  handle.reading = state.reading = false;
  handle.readStop();
}
