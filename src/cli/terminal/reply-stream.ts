import type { Redact } from '../../base/redact.ts';
import type { Screen } from './screen.ts';

/** Redaction reads the whole reply so far, so it is not run for every fragment. */
const INTERVAL_MS = 40;

/**
 * Prints a reply as it arrives. A terminal cannot take back what it has shown, so the text is redacted
 * first, and the last word waits until it is whole.
 */
export class ReplyStream {
  private text = '';
  private printed = '';
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly screen: Screen,
    private readonly redact: Redact,
  ) {}

  add(fragment: string): void {
    this.text += fragment;
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      let end = this.text.length;
      while (/[!-~\r\ud800-\udbff]/.test(this.text.charAt(end - 1))) end--;
      this.printUpTo(this.redact(this.text.slice(0, end)));
    }, INTERVAL_MS);
  }

  /** `logged` is the reply's text as the log has it. */
  end(logged: string): void {
    clearTimeout(this.timer);
    this.printUpTo(logged);
    if (this.printed && !this.printed.endsWith('\n')) this.screen.print('\n');
    [this.text, this.printed, this.timer] = ['', '', undefined];
  }

  private printUpTo(given: string): void {
    const text = given.trimStart();
    // The log leaves out what turned out to be a call, and a later line can reveal a secret's start.
    let same = 0;
    while (same < text.length && text[same] === this.printed[same]) same++;
    if (same === text.length) return;
    this.screen.print(`${same < this.printed.length ? '\n' : ''}${text.slice(same)}`);
    this.printed = text;
  }
}
