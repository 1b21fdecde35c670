// Records what went over the wire in one chat. Unlike the log, the trace is limited in size, and
// nothing depends on it. This is a stored format: see docs/architecture.md.
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { parseLine } from './log-lines.ts';
import type { Log } from './log.ts';
import { GrowingBuffer } from '../../../base/text/growing-buffer.ts';
import { renameSync } from '../../../base/windows/rename.ts';

/** A chat has two trace files, a newer and an older one, each of at most this size. */
export const FILE_BYTES = 8 * 2 ** 20;
export const WORKSPACE_BYTES = 200 * 2 ** 20;

/**
 * A message to or from a server, the HTTP exchange that carried one, or a line of its log. `text` is JSON, unless it
 * is cut.
 */
const wireRecord = z.object({
  call: z.string(),
  at: z.number(),
  kind: z.enum(['sent', 'received', 'http', 'log']),
  label: z.string(),
  text: z.string(),
});

/**
 * A request to the model. Its body is the first `shared` bytes of the request of step `base`,
 * followed by `rest`.
 */
const request = z.object({
  step: z.string(),
  to: z.string(),
  base: z.optional(z.string()),
  shared: z.number(),
  rest: z.string(),
});

const record = z.union([wireRecord, request]);

export type WireRecord = z.infer<typeof wireRecord>;

/** A request as the model's provider got it. */
export interface SentRequest {
  to: string;
  body: string | Buffer;
}

export class TraceFile {
  private readonly older: string;
  private readonly newer: string;
  private size: number | undefined;
  /** The last request that the newer file holds. Its body is a copy, because the sender reuses its own. */
  private lastStep: string | undefined;
  private readonly lastBody = new GrowingBuffer();

  constructor({ file, id }: Pick<Log, 'file' | 'id'>) {
    const stem = path.join(path.dirname(file), 'traces.v1', id);
    [this.older, this.newer] = [`${stem}.older.jsonl`, `${stem}.jsonl`];
  }

  addWireRecord(added: WireRecord): void {
    this.write(() => added);
  }

  /** A request mostly repeats the one before, so only what is new is written. */
  addRequest(step: string, { to, body: given }: SentRequest): void {
    const body = typeof given === 'string' ? Buffer.from(given) : given;
    let [shared, rest] = [0, ''];
    const written = this.write(() => {
      shared = this.lastStep === undefined ? 0 : sharedLength(this.lastBody.bytes, body);
      rest = body.toString('utf8', shared);
      return { step, to, base: this.lastStep, shared, rest };
    });
    if (!written) return;
    [this.lastStep, this.lastBody.length] = [step, shared];
    this.lastBody.append(rest);
  }

  wireRecordsOf(call: string): WireRecord[] {
    return this.read(wireRecord, `"call":${JSON.stringify(call)}`);
  }

  /** Returns the last request that a step sent, unless it is no longer kept. */
  requestOf(step: string): { to: string; body: string } | undefined {
    const pieces: Buffer[] = [];
    let [wanted, missing]: [string | undefined, number] = [step, Infinity];
    let to: string | undefined;
    for (const stored of this.read(request, '"step":').reverse()) {
      if (stored.step !== wanted) continue;
      to ??= stored.to;
      pieces.push(Buffer.from(stored.rest).subarray(0, Math.max(0, missing - stored.shared)));
      [wanted, missing] = [stored.base, Math.min(missing, stored.shared)];
      if (missing === 0) return { to, body: Buffer.concat(pieces.reverse()).toString() };
    }
    return undefined;
  }

  all(): z.infer<typeof record>[] {
    return this.read(record, '{');
  }

  /** Copies another chat's records of these calls and of all its steps. */
  inherit(other: TraceFile, calls: ReadonlySet<string>): void {
    for (const kept of other.all())
      if ('step' in kept || calls.has(kept.call)) this.write(() => kept);
  }

  remove(): void {
    for (const file of [this.older, this.newer]) fs.rmSync(file, { force: true });
  }

  private read<T>(schema: z.ZodMiniType<T, T>, marker: string): T[] {
    return [this.older, this.newer]
      .filter((file) => fs.existsSync(file))
      .flatMap((file) => fs.readFileSync(file, 'utf8').split('\n'))
      .flatMap((line) => (line.includes(marker) && parseLine(schema, line)) || []);
  }

  /**
   * Returns false instead of throwing, because a turn must not fail when its trace cannot be
   * written. The panel shows a missing record as no longer kept.
   */
  private write(recordOf: () => z.infer<typeof record>): boolean {
    // The line break comes first, so that a write which is cut short spoils no other record.
    const line = Buffer.from(`\n${JSON.stringify(recordOf())}`);
    if (line.length > FILE_BYTES) return false;
    try {
      this.size ??= this.prepare();
      if (this.size + line.length > FILE_BYTES) {
        [this.size, this.lastStep] = [undefined, undefined];
        renameSync(this.newer, this.older);
        return this.write(recordOf);
      }
      fs.appendFileSync(this.newer, line, { mode: 0o600 });
      this.size += line.length;
      return true;
    } catch {
      return false;
    }
  }

  /**
   * Removes the workspace's oldest trace files until a full file would fit, and returns the current
   * size of this chat's newer file.
   */
  private prepare(): number {
    const folder = path.dirname(this.newer);
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    const files = fs
      .readdirSync(folder)
      .map((name) => path.join(folder, name))
      .map((file) => ({ file, stats: fs.statSync(file) }))
      .sort((a, b) => b.stats.mtimeMs - a.stats.mtimeMs);
    let total = FILE_BYTES;
    for (const { file, stats } of files)
      if (file !== this.newer && (total += stats.size) > WORKSPACE_BYTES) fs.rmSync(file);
    return files.find(({ file }) => file === this.newer)?.stats.size ?? 0;
  }
}

/**
 * Returns the length of the common prefix. It uses binary search, because `Buffer.compare` is far
 * faster than a loop over bytes.
 */
function sharedLength(a: Buffer, b: Buffer): number {
  let [low, high] = [0, Math.min(a.length, b.length)];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (a.compare(b, low, middle, low, middle) === 0) low = middle;
    else high = middle - 1;
  }
  // Step back over UTF-8 continuation bytes, so that the prefix does not end inside a character.
  while (((b[low] ?? 0) & 0xc0) === 0x80) low--;
  return low;
}
