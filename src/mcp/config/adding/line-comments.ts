// The editor's input box turns each pasted line break into a space, after which a `//` comment would
// run to the end of the text. The indentation of the next line shows where the break was.

const STRING_OR_BLOCK = String.raw`"(?:[^"\\]|\\.)*"|/\*.*?\*/`;
/** A break is followed by an indented line, or by the first or last brace, which are not indented. */
const NEXT_LINE = String.raw`(?: {3}| ?\t)\s*(?:["{}[\]]|/[/*])| \{(?: {3}| \t)| \}[\s,]*$|$`;
const TOKEN = new RegExp(`${STRING_OR_BLOCK}|(//.*?)(?=${NEXT_LINE})`, 'g');

/** Ends each `//` comment with a line break. A text that still has its own is left as it is. */
export function withCommentsEnded(text: string): string {
  if (/[\r\n]/.test(text)) return text;
  return text.replace(TOKEN, (token, comment?: string) => (comment ? `${token}\n` : token));
}
