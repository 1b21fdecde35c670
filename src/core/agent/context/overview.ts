// A small model invents paths instead of listing files, so it is shown the top of the workspace.
import os from 'node:os';
import { isSecretFile } from '../../../base/secret-files.ts';
import { BUILT_IN_SERVER } from '../../../mcp/config/server-config.ts';
import type { Chat } from '../../chat/chat.ts';
import { firstRule, pathFilter, type Rule } from '../../permissions/rules.ts';
import { walk } from '../../tools/files/walk.ts';
import { locate, type Workspace } from '../../tools/files/workspace.ts';

/** Local models get a window of at most this many tokens, unless the user sets another. */
const SMALL_WINDOW = 32_768;
const MAX_CHARACTERS = 400;

/** An overview is kept for its chat, because a system prompt that changes loses the model's cache. */
const overviews = new WeakMap<Chat, { key: string; lines: string[] }>();

export async function overviewOf(
  chat: Chat,
  workspace: Workspace,
  rules: readonly Rule[],
  window: number,
  signal: AbortSignal,
): Promise<string[]> {
  const folders = workspace.folders();
  if (window > SMALL_WINDOW || !workspace.trusted() || folders.length === 0) return [];
  const key = JSON.stringify([folders, rules.map(({ source }) => source)]);
  const kept = overviews.get(chat);
  if (kept?.key === key) return kept.lines;

  const listing = {
    server: BUILT_IN_SERVER,
    tool: 'list_files',
    args: { path: '.', recursive: true },
    builtIn: 'reads' as const,
    bases: () => ({ folders, home: os.homedir() }),
  };
  // A rule for every read is about the files' contents, and this shows only names.
  const aboutPaths = rules.filter(({ args }) => Object.keys(args).length > 0);
  const allows = pathFilter(aboutPaths, listing, ['read_file']) ?? (() => true);
  const names: string[] = [];
  for (const folder of (firstRule(rules, listing)?.action ?? 'allow') === 'allow'
    ? await locate(workspace, '.')
    : []) {
    let room = MAX_CHARACTERS / folders.length;
    for await (const { displayPath, kind } of walk(folder, true, { signal })) {
      if ((room -= displayPath.length) < 0) break;
      if (!/(^|\/)\./.test(displayPath) && !isSecretFile(displayPath) && allows(displayPath))
        names.push(JSON.stringify(kind === 'directory' ? `${displayPath}/` : displayPath));
    }
  }
  const lines = names.length > 0 ? [`Some paths in the workspace: ${names.join(', ')}`] : [];
  overviews.set(chat, { key, lines });
  return lines;
}
