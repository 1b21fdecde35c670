// Turns a command's output into text. Each line is UTF-8 if it can be, because `grep` and `git diff`
// print lines from files of several encodings. The editor decodes the rest by its settings.
import { isUtf8 } from 'node:buffer';
import path from 'node:path';
import type { Machine } from '../../../sandbox/machine.ts';
import { decodeByCodePage } from '../../../sandbox/windows/code-page.ts';
import type { Workspace, WorkspacePath } from '../files/workspace.ts';

/** In no encoding of several bytes does a character have a byte below this. */
const LOWEST_TRAIL_BYTE = 0x30;
const MAX_UNFINISHED_BYTES = 2 ** 20;

export class OutputDecoder {
  /** Whether some bytes have become replacement characters. */
  hasFailed = false;

  constructor(
    private readonly workspace: Workspace,
    private readonly cwd: WorkspacePath,
    private readonly machine: Pick<Machine, 'platform' | 'env'>,
  ) {}

  /** Resolves when the stream has ended or has been destroyed. */
  async read(stream: AsyncIterable<Buffer>, onText: (text: string) => void): Promise<void> {
    let unfinished: Buffer = Buffer.alloc(0);
    try {
      for await (const chunk of stream) {
        const bytes = Buffer.concat([unfinished, chunk]);
        const isWhole = isUtf8(bytes) || bytes.length > MAX_UNFINISHED_BYTES;
        const end = isWhole ? bytes.length : lengthOfFinished(bytes);
        unfinished = bytes.subarray(end);
        onText(await this.decode(bytes.subarray(0, end)));
      }
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'ERR_STREAM_PREMATURE_CLOSE') throw error;
    }
    onText(await this.decode(unfinished));
  }

  private async decode(bytes: Buffer): Promise<string> {
    if (isUtf8(bytes)) return bytes.toString();
    const text =
      this.workspace.encodingOf(this.cwd.root) === 'utf8'
        ? this.decodeBySystem(bytes)
        : await this.decodeByLine(bytes);
    this.hasFailed ||= text.includes('\ufffd');
    return text;
  }

  private decodeBySystem(bytes: Buffer): string {
    const { platform, env } = this.machine;
    return platform === 'win32' ? decodeByCodePage(bytes, env) : bytes.toString();
  }

  /** The lines go to the editor together, because each decoding is a round trip to its window. */
  private async decodeByLine(bytes: Buffer): Promise<string> {
    const lines = bytes
      .toString('latin1')
      .split('\n')
      .map((line) => Buffer.from(line, 'latin1'));
    const others = lines.filter((line) => !isUtf8(line)).map((line) => line.toString('latin1'));
    const decoded = await this.workspace
      .decode(Buffer.from(others.join('\n'), 'latin1'), path.join(this.cwd.real, 'output.txt'))
      .then(
        (text) => text.split('\n'),
        () => [],
      );
    if (decoded.length !== others.length) return this.decodeBySystem(bytes);
    let next = 0;
    return lines.map((line) => (isUtf8(line) ? line.toString() : decoded[next++])).join('\n');
  }
}

/** A whole line is best, since a short piece of another encoding can pass for UTF-8. */
function lengthOfFinished(bytes: Buffer): number {
  return bytes.lastIndexOf(0x0a) + 1 || bytes.findLastIndex((byte) => byte < LOWEST_TRAIL_BYTE) + 1;
}
