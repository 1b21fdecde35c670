// Tells which text in a reply may name a file. The host decides whether it does.

/** A word with no extension or folder counts only if it is written like `LICENSE` or `Makefile`. */
const FILE_LIKE = /\.[\p{L}\p{N}]|[\\/]\S|[A-Z]{4}|[A-Z][a-z]+file/u;
/** This matches `command:` and `//host`, but not `C:\a.ts` or `a.ts:3`. */
const NOT_A_PATH = /^(?:[a-z][a-z\d+.-]+:(?!\d)|\/\/)/i;
/** This matches up to an extension and a position, where a link's title or its end follows. */
const SPACED_ADDRESS =
  /(?:[^()<>"\n]|\([^()\n]{0,100}\)){1,300}?\.[a-z]\w{0,9}(?:[:#][\w:-]{1,30})?(?=\)| ")/iy;

export function mayNameFile(text: string): boolean {
  return FILE_LIKE.test(text);
}

/** Returns the path in a link's decoded address, with its position, if the address can be one. */
export function pathIn(address: string): string | undefined {
  const path = address.replace(/^file:\/\/(?=\/)(?:\/(?=[a-z]:))?/i, '');
  return mayNameFile(path) && !NOT_A_PATH.test(path) ? path : undefined;
}

/**
 * Returns the path at `start` in a link such as `[minutes](May minutes.docx)`. Markdown ends an
 * address at a space, but models write file names as they are.
 */
export function spacedPathAt(source: string, start: number): string | undefined {
  SPACED_ADDRESS.lastIndex = start;
  const [address] = (source[start - 1] === '(' && SPACED_ADDRESS.exec(source)) || [];
  return address?.includes(' ') && pathIn(address) ? address : undefined;
}
