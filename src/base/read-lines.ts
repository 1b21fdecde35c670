import type { Readable } from 'node:stream';

const NEWLINE = 0x0a;

/**
 * Calls back with each line of a stream. Unlike `readline`, it buffers at most `maxBytes` of a
 * line: a longer line is delivered truncated as soon as it passes the limit, and the rest is
 * dropped.
 */
export function readLines(
  stream: Readable,
  maxBytes: number,
  onLine: (line: string, whole: boolean) => void,
  decode = (bytes: Buffer): string => bytes.toString(),
): void {
  let pieces: Buffer[] = [];
  let size = 0;
  const emit = (): void => {
    const line = decode(Buffer.concat(pieces, Math.min(size, maxBytes))).trimEnd();
    pieces = [];
    if (line) onLine(line, size <= maxBytes);
  };

  stream.on('data', (chunk: Buffer) => {
    // Read one chunk per turn of the event loop, so that a flood of output slows only its sender.
    stream.pause();
    setImmediate(() => stream.resume());
    for (let start = 0; start < chunk.length;) {
      const end = chunk.indexOf(NEWLINE, start);
      const piece = chunk.subarray(start, end < 0 ? undefined : end);
      if (size <= maxBytes) {
        pieces.push(piece);
        size += piece.length;
        if (end >= 0 || size > maxBytes) emit();
      }
      if (end < 0) return;
      size = 0;
      start = end + 1;
    }
  });
  stream.on('end', () => size <= maxBytes && emit());
}
