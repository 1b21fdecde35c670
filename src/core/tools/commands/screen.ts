// Applies carriage returns and the common escape sequences as a terminal does, so that a line that
// redraws itself leaves only its last state.

/** A program can move its cursor back up through this many lines. */
const ROWS = 50;
/** A longer line is handed on in pieces, so that redrawing it stays cheap. */
const COLUMNS = 4000;
/** A sequence that is still unfinished after this many characters is dropped. */
const MAX_SEQUENCE = 2000;

/* eslint-disable no-control-regex */
const TOKEN =
  /\x1b\[([0-?]*)[ -/]*([@-~])|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b[ -/]*[0-Z\\^-~]|[^\x1b\r\n\x08]+|[^]/g;
const UNFINISHED = /\x1b(?:\[[0-?]*[ -/]*|\][^\x07\x1b\n]*\x1b?|[ -/]*)$/;
/* eslint-enable no-control-regex */

export class Screen {
  private lines = [''];
  private row = 0;
  private column = 0;
  private unfinished = '';

  /** `onScroll` gets the text that has left the screen, and so can no longer change. */
  constructor(private readonly onScroll: (text: string) => void) {}

  get text(): string {
    return this.lines.join('\n');
  }

  write(chunk: string): void {
    const text = this.unfinished + chunk;
    this.unfinished = UNFINISHED.exec(text.slice(-MAX_SEQUENCE))?.[0] ?? '';
    const complete = text.slice(0, text.length - this.unfinished.length);
    for (const [token, parameters, command] of complete.matchAll(TOKEN)) {
      if (command) this.control(command, Number(parameters) || 0);
      else if (token === '\n') this.moveDown();
      else if (token === '\r') this.column = 0;
      else if (token === '\b') this.column = Math.max(0, this.column - 1);
      else if (!token.startsWith('\x1b')) this.print(token);
    }
    const scrolled = this.lines.splice(0, Math.min(this.row, this.lines.length - ROWS));
    this.row -= scrolled.length;
    if (scrolled.length > 0) this.onScroll(`${scrolled.join('\n')}\n`);
  }

  private print(text: string): void {
    const { lines, row, column } = this;
    const line = lines[row] ?? '';
    const written = line.slice(0, column).padEnd(column) + text + line.slice(column + text.length);
    lines[row] = written;
    this.column += text.length;
    if (written.length <= COLUMNS) return;
    this.onScroll(lines.splice(0, row + 1, '').join('\n'));
    [this.row, this.column] = [0, 0];
  }

  private moveDown(): void {
    this.lines[++this.row] ??= '';
    this.column = 0;
  }

  private control(command: string, number: number): void {
    const { lines, row, column } = this;
    const count = Math.min(Math.max(number, 1), COLUMNS);
    const line = lines[row] ?? '';
    if ('AF'.includes(command)) this.row = Math.max(0, row - Math.min(count, ROWS));
    if ('BE'.includes(command)) this.row = Math.min(lines.length - 1, row + count);
    if ('EF'.includes(command)) this.column = 0;
    if (command === 'C') this.column = Math.min(COLUMNS, column + count);
    if (command === 'D') this.column = Math.max(0, column - count);
    if (command === 'G') this.column = count - 1;
    if (command === 'K')
      lines[row] = [line.slice(0, column), ' '.repeat(column) + line.slice(column)][number] ?? '';
    // Clearing the whole screen is ignored, because a terminal keeps that text in its scrollback.
    if (command === 'J' && number === 0) lines.splice(row, Infinity, line.slice(0, column));
  }
}
