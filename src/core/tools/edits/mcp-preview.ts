// A diff for the card of a server's tool, when its arguments are plainly a file's new content or
// edits of it. The diff is only what the arguments ask for. The receipt shows what the server did.
import { isJsonObject, type JsonObject } from '../../../base/json.ts';
import { splitName } from '../../../base/secret-names.ts';
import type { Secrets } from '../../secrets/secrets.ts';
import { readLines } from '../files/lines.ts';
import { locate, type Workspace } from '../files/workspace.ts';
import { statOf } from '../../../base/real-paths.ts';
import type { Preview } from '../tool.ts';
import { basisOf, diffOf } from './diff.ts';
import { replaceText, type Replacement } from './replace-text.ts';

const KEYS = {
  path: /^(file|relative)?_?(path|file|name)$/i,
  content: /^(new|file)?_?(contents?|text)$/i,
  old: /^old_?(text|str|string)$/i,
  new: /^new_?(text|str|string)$/i,
};
/** A tool with `path` and `content` could also append or insert, so its name has to say. */
const OVERWRITES = ['write', 'create', 'save', 'overwrite', 'put'];

/** Never rejects, since a server may take a path or an edit in a way of its own. */
export async function previewMcpEdit(
  tool: string,
  args: JsonObject,
  { workspace, secrets }: { workspace: Workspace; secrets: Secrets },
): Promise<Preview | undefined> {
  const path = stringAt(args, KEYS.path);
  const edits = (Array.isArray(args.edits) ? args.edits : [args]).flatMap(replacementIn);
  const overwrites =
    splitName(tool).some((word) => OVERWRITES.includes(word.toLowerCase())) &&
    args.mode !== 'append' &&
    args.append !== true;
  const content = overwrites ? stringAt(args, KEYS.content) : undefined;
  if (!path || (content === undefined && edits.length === 0)) return undefined;

  try {
    const [target] = await locate(workspace, path, { mayBeNew: true });
    if (!target) return undefined;
    const before = statOf(target.real)
      ? `${(await readLines(workspace, target)).join('\n')}\n`
      : '';
    const after = content ?? edits.reduce((text, edit) => replaceText(text, edit, secrets), before);
    const basis = basisOf(before, content === undefined ? edits : undefined);
    return { diff: diffOf(target.displayPath, before, after, secrets), basis };
  } catch {
    const side = (key: 'old_text' | 'new_text'): string =>
      edits.map((edit) => edit[key]).join('\n…\n');
    return edits.length > 0
      ? { diff: diffOf(path, side('old_text'), side('new_text'), secrets) }
      : undefined;
  }
}

function replacementIn(edit: unknown): Replacement[] {
  if (!isJsonObject(edit)) return [];
  const [old_text, new_text] = [stringAt(edit, KEYS.old), stringAt(edit, KEYS.new)];
  const replace_all = (edit.replace_all ?? edit.replaceAll) === true;
  return old_text && new_text !== undefined ? [{ old_text, new_text, replace_all }] : [];
}

function stringAt(args: JsonObject, key: RegExp): string | undefined {
  const [only, ...others] = Object.entries(args).filter(([name]) => key.test(name));
  return others.length === 0 && typeof only?.[1] === 'string' ? only[1] : undefined;
}
