// What in a reply may name a file. Whether it does is for the host to say.

export interface Mention {
  path: string;
  line: string | undefined;
}

const MAX_LENGTH = 300;
/** As in `a.ts:3`, `a.ts:3:14`, `a.ts:3-5` and `a.ts#L3-L5`. */
const POSITION = String.raw`(?::|#L)([1-9]\d{0,8})(?:[:-]L?\d+)?`;
const WHOLE = new RegExp(String.raw`^((?:[a-z]:[\\/])?[^:#<>"|*?\n]+)(?:${POSITION})?$`, 'i');
const FILE_LIKE = /\.[a-z]\w{0,9}$|[\\/].*[^\\/]$|^[A-Z][a-z]+file$/i;
/** Only ASCII, since nothing sets a path apart from the Japanese around it. */
export const WORDS = new RegExp(String.raw`[\w@./\\-]*\w(?:${POSITION})?|[@./\\-]+`, 'g');

export function mentionIn(text: string): Mention | undefined {
  const [, path, line] = (text.length <= MAX_LENGTH && WHOLE.exec(text)) || [];
  return path && FILE_LIKE.test(path) ? { path, line } : undefined;
}
