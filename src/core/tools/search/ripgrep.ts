// Has ripgrep name the files that a search has to read.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { text } from 'node:stream/consumers';
import { TimeSlices } from '../../../base/time-slices.ts';
import { MAX_TEXT_MEGABYTES } from '../files/contents.ts';
import type { Batch } from './batches.ts';

const OPTIONS = [
  '--no-config --no-messages --no-ignore --hidden --max-depth=1 --no-mmap',
  `--max-filesize=${MAX_TEXT_MEGABYTES}M --text --encoding=utf-8 --ignore-case --file=-`,
  '--files-with-matches --null --max-count=1 --stats',
].flatMap((line) => line.split(' '));

/**
 * Matches the character that ripgrep puts for invalid UTF-8, the escape of ISO-2022-JP, and the header
 * of a PDF or an Office file. Such a file is named whatever the query, to be decoded or counted as skipped.
 */
const NOT_PLAIN = String.raw`(?-i:\u{fffd}|\x1b\$[B@]|%PDF-|PK\x03\x04)`;

/**
 * Finds the binary files that happen to be valid UTF-8. With a pattern of one byte, ripgrep can no
 * longer skip ahead to the query's letters, and takes about a quarter longer.
 */
export const NULL_BYTE = String.raw`\x00`;

export class Ripgrep {
  /** Once this is set, every file is a candidate. */
  trouble: 'was not found' | 'failed' | undefined;

  constructor(
    private readonly program: string | undefined,
    private readonly signal: AbortSignal,
  ) {
    if (!program) this.trouble = 'was not found';
  }

  /**
   * Returns the files that match a pattern or are not plain text, and those that ripgrep leaves out as
   * large or unreadable. Reading those all the same finds documents, and names the cause.
   */
  async candidatesIn(top: string, batch: Batch, patterns: string[]): Promise<string[]> {
    const isLarge = (file: string): boolean => sizeOf(top, file) > MAX_TEXT_MEGABYTES * 2 ** 20;
    // ripgrep's limit on size does not hold for a file that is an argument.
    const singles = await this.filter(batch.singles, (file) => !isLarge(file));
    const folders = batch.folders.map((folder) => folder.path);
    const report = await this.run(top, [...folders, ...singles], patterns);
    if (!report) return batch.files();
    if (report.searched === batch.size) return report.named;
    // ripgrep also finds a file that is newer than the listing, and which may be ignored.
    const named = new Set(report.named.map((file) => path.normalize(file)));
    return this.filter(
      batch.files(),
      (file) =>
        named.has(path.normalize(file)) ||
        isLarge(file) ||
        (report.hadErrors && !isReadable(top, file)),
    );
  }

  private async run(
    cwd: string,
    paths: string[],
    patterns: string[],
  ): Promise<{ named: string[]; searched: number; hadErrors: boolean } | undefined> {
    const { program, signal } = this;
    if (!program || this.trouble || paths.length === 0) return undefined;
    try {
      const child = spawn(program, [...OPTIONS, ...paths], { cwd, signal, windowsHide: true });
      const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
      child.stdin.on('error', () => undefined).end([...patterns, NOT_PLAIN].join('\n'));
      const [output, errors] = await ended;
      const named = output.split('\0');
      // The figures follow the last name's null byte, so no name can pass for them.
      const searched = /^(\d+) files searched/m.exec(named.pop() ?? '')?.[1];
      // The code 1 means that nothing was found, and 2 with no message that something was unreadable.
      const hadErrors = child.exitCode === 2 && !errors;
      if (searched && (child.exitCode === 0 || child.exitCode === 1 || hadErrors))
        return { named, searched: Number(searched), hadErrors };
    } catch {
      signal.throwIfAborted();
    }
    this.trouble = 'failed';
    return undefined;
  }

  private async filter(files: string[], test: (file: string) => boolean): Promise<string[]> {
    const slices = new TimeSlices();
    const kept: string[] = [];
    for (const file of files) {
      if (slices.over) await slices.pause().then(() => this.signal.throwIfAborted());
      if (test(file)) kept.push(file);
    }
    return kept;
  }
}

function sizeOf(top: string, file: string): number {
  try {
    return fs.statSync(top + path.sep + file).size;
  } catch {
    return 0;
  }
}

function isReadable(top: string, file: string): boolean {
  try {
    fs.accessSync(top + path.sep + file, fs.constants.R_OK);
    return true;
  } catch {
    return false;
  }
}
