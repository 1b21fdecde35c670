// Picks the part of a failed program's output that says why it failed.

export const MAX_EXCERPT = 600;
const MAX_LINE = 400;

/** Stack frames fill a traceback, but the cause is in the line before or after them. */
const STACK_FRAMES = [
  // Node, Java and .NET begin a frame with "at".
  /^[ \t]+(at |\.\.\. \d+ more$).*\n?/gm,
  // Python quotes the source below each frame.
  /^ {2}File ".*", line \d+.*\n?( {4}.*\n?)*/gm,
  // Go ends with the stack of each goroutine.
  /^goroutine \d+ \[.*\]:$[^]*/gm,
];

/** Returns the last lines that fit. A long line keeps its start, which names the kind of error. */
export function errorExcerpt(output: string): string {
  const whole = output.trim();
  if (whole.length <= MAX_EXCERPT) return whole;
  const lines = STACK_FRAMES.reduce((text, frames) => text.replace(frames, ''), whole)
    .split('\n')
    .filter((line) => line.trim())
    .map((line) => (line.length > MAX_LINE ? `${line.slice(0, MAX_LINE).toWellFormed()}…` : line));
  let length = 0;
  const lastLeftOut = lines.findLastIndex((line) => (length += line.length + 1) > MAX_EXCERPT);
  return lines.slice(lastLeftOut + 1).join('\n');
}
