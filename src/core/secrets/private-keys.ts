// Finds private keys in PEM form, also in a diff, a comment, a JSON string or a numbered listing,
// and also when the text was cut before the key's last line or after its first.
import { MAX_SECRET_LENGTH } from '../../base/redact.ts';
import type { Span } from '../../base/spans.ts';

const EDGE = /-----(BEGIN|END) [A-Z\d ]{0,30}PRIVATE KEY(?: BLOCK)?-----/g;
const BODY_LINE = /(?<![A-Za-z\d+/])[A-Za-z\d+/]{40,}={0,2}/g;
/**
 * The most characters between two lines of a key, which leaves room for a line's prefix or the
 * headers of an encrypted key.
 */
const MAX_GAP = 200;

export function privateKeySpans(text: string): Span[] {
  if (!text.includes('PRIVATE KEY')) return [];
  const edges = [...text.matchAll(EDGE)].map(({ index, 0: match, 1: kind }) => ({
    begins: kind === 'BEGIN',
    start: index,
    end: index + match.length,
  }));
  return edges.flatMap((edge, at): Span[] => {
    const [before, after] = [edges[at - 1], edges[at + 1]];
    if (edge.begins) {
      const lines = bodyLines(
        text,
        edge.end,
        Math.min(after?.start ?? Infinity, edge.end + MAX_SECRET_LENGTH),
      );
      let end = edge.end;
      for (const [from, to] of lines) if (from - end <= MAX_GAP) end = to;
      if (end === edge.end) return [];
      return [
        [edge.start, after && !after.begins && after.start - end <= MAX_GAP ? after.end : end],
      ];
    }
    const lines = bodyLines(
      text,
      Math.max(before?.end ?? 0, edge.start - MAX_SECRET_LENGTH),
      edge.start,
    );
    let start = edge.start;
    for (const [from, to] of lines.reverse()) if (start - to <= MAX_GAP) start = from;
    return start === edge.start ? [] : [[start, edge.end]];
  });
}

/**
 * Finds the base64 lines of a key. Such a line has both a capital and a digit, `+` or `/`, which a
 * long identifier or path usually does not.
 */
function bodyLines(text: string, start: number, end: number): Span[] {
  return [...text.slice(start, end).matchAll(BODY_LINE)]
    .filter(([line]) => /[\d+/]/.test(line) && /[A-Z]/.test(line))
    .map(({ index, 0: line }) => [start + index, start + index + line.length]);
}
