export type Span = [start: number, end: number];

/** Sorts the spans, and joins those that overlap. */
export function mergeSpans(spans: readonly Span[]): Span[] {
  const merged: Span[] = [];
  for (const [start, end] of spans.toSorted(([a], [b]) => a - b)) {
    const last = merged.at(-1);
    if (last && start < last[1]) last[1] = Math.max(last[1], end);
    else merged.push([start, end]);
  }
  return merged;
}

export function replaceSpans(
  text: string,
  spans: readonly Span[],
  replace: (piece: string) => string,
): string {
  let [result, done] = ['', 0];
  for (const [start, end] of mergeSpans(spans)) {
    result += text.slice(done, start) + replace(text.slice(start, end));
    done = end;
  }
  return result + text.slice(done);
}

/**
 * Returns the span of each match of a global pattern. If the pattern has the `d` flag and a group
 * named `secret`, the span is that group's.
 */
export function spansOf(pattern: RegExp, text: string): Span[] {
  // Most texts have no match, and `matchAll` would copy the pattern to find that out.
  if (text.search(pattern) < 0) return [];
  return Array.from(
    text.matchAll(pattern),
    ({ index, 0: match, indices }) => indices?.groups?.secret ?? [index, index + match.length],
  );
}
