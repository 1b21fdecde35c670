import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { chatEvent, type ChatEvent } from './events.ts';
import { Failure, messageOf } from './failure.ts';

const HEADER = { format: 'rootbound-chat', version: 1 } as const;
const header = z.object({
  format: z.literal(HEADER.format),
  version: z.number(),
  id: z.string().optional(),
});
const record = z.object({ at: z.number(), event: chatEvent });

/**
 * A chat's file: a header line, then one event per line. Writes are synchronous, so an event is
 * in the file before anything acts on it.
 */
export class Log {
  private constructor(
    /** Stays the same when the chat goes on in another file. */
    readonly id: string,
    private file: string,
    /** The bytes of `file` that hold this chat's whole lines. */
    private size: number,
    private readonly recorded: ChatEvent[],
  ) {}

  /** An empty log, whose file appears with its first event. */
  static create(folder: string): Log {
    return new Log(randomUUID(), newFile(folder), 0, []);
  }

  /** Reads a log and leaves its file as it is. A last line that was cut short is ignored. */
  static open(file: string): Log {
    const bytes = fs.readFileSync(file);
    const whole = bytes.lastIndexOf('\n') + 1;
    const lines = bytes.toString('utf8', 0, whole).split('\n').slice(0, -1);
    const unreadable = (cause: string): Failure =>
      new Failure(`Cannot open the chat in ${file}: ${cause}. The file was left as it is.`);

    const { version, id = path.basename(file, '.jsonl') } = parseLine(header, lines[0] ?? '') ?? {};
    if (version === undefined) throw unreadable('it does not begin like a chat');
    if (version !== HEADER.version) throw unreadable('a newer Rootbound wrote it');

    const events = lines.slice(1).map((line, index) => {
      const event = parseLine(record, line)?.event;
      if (!event) throw unreadable(`line ${index + 2} is damaged or from a newer Rootbound`);
      return event;
    });
    return new Log(id, file, whole, events);
  }

  /** The file in `folder` that was written last. */
  static latest(folder: string): string | undefined {
    if (!fs.existsSync(folder)) return undefined;
    return fs
      .readdirSync(folder)
      .filter((name) => name.endsWith('.jsonl'))
      .map((name) => path.join(folder, name))
      .map((file) => ({ file, written: fs.statSync(file).mtimeMs }))
      .sort((a, b) => b.written - a.written)[0]?.file;
  }

  get events(): readonly ChatEvent[] {
    return this.recorded;
  }

  append(event: ChatEvent): void {
    this.write(`${JSON.stringify({ at: Date.now(), event })}\n`);
    this.recorded.push(event);
  }

  /** Creates the file now, which makes this the latest chat even while it is empty. */
  touch(): void {
    this.write('');
  }

  private write(line: string): void {
    try {
      if (this.size === 0)
        this.moveTo(Buffer.from(`${JSON.stringify({ ...HEADER, id: this.id })}\n`));
      else if (fs.statSync(this.file).size !== this.size) this.branch();
      fs.appendFileSync(this.file, line);
      this.size += Buffer.byteLength(line);
    } catch (error) {
      throw new Failure(`Cannot save the chat: ${messageOf(error)}`);
    }
  }

  /**
   * The file has bytes that are not ours: another window's events, or a write that was cut short.
   * Going on in a copy mixes nothing, overwrites nothing and needs no lock.
   */
  private branch(): void {
    this.moveTo(fs.readFileSync(this.file).subarray(0, this.size));
  }

  private moveTo(contents: Buffer): void {
    const folder = path.dirname(this.file);
    const file = newFile(folder);
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    // Renamed into place, so that a full disk cannot leave half a copy as the latest chat.
    fs.writeFileSync(`${this.file}.part`, contents, { mode: 0o600 });
    fs.renameSync(`${this.file}.part`, file);
    this.file = file;
    this.size = contents.length;
  }
}

function newFile(folder: string): string {
  return path.join(folder, `${randomUUID()}.jsonl`);
}

function parseLine<T>(schema: z.ZodType<T>, line: string): T | undefined {
  try {
    return schema.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}
