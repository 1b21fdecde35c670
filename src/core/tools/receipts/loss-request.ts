// The card that asks before a change that could not be undone. No other card carries that warning.
import path from 'node:path';
import { statOf } from '../../../base/real-paths.ts';
import type { Loss } from '../../../sandbox/journal/protocol.ts';
import type { Chat } from '../../chat/chat.ts';
import { whyNoCopy } from '../../chat/receipt-text.ts';
import type { Workspace } from '../files/workspace.ts';
import { displayPaths } from './display-paths.ts';
import { mapStrings, type Words } from '../../../base/l10n/phrase.ts';

export interface LossAsker {
  chat: Chat;
  workspace: Workspace;
  server: string;
  /** The tool whose call waits. It is absent outside a call. */
  tool?: string;
}

/** Resolves to the file, or to its folder, if the user allows that. `cause` replaces the gap's own words. */
export async function askAboutLoss(
  { chat, workspace, server, tool }: LossAsker,
  { file, gap, cause = whyNoCopy(gap) }: Loss & { cause?: Words },
  signal: AbortSignal,
): Promise<string | undefined> {
  const nameOf = (place: string): string => chat.redact(displayPaths(workspace)(place));
  // One secret file says nothing about the next, while one large file is often among many.
  const folder = gap === 'secret' || statOf(file)?.isDirectory() ? undefined : path.dirname(file);
  const answer = await chat.ask(
    {
      type: 'loss',
      server,
      tool,
      path: nameOf(file),
      folder: folder && nameOf(folder),
      cause: mapStrings(cause, chat.redact),
    },
    signal,
  );
  if (answer.type === 'deny') return undefined;
  return (answer.folder && folder) || file;
}
