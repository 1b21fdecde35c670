import * as vscode from 'vscode';
import { messageOf } from '../../mcp/errors.ts';
import type { Conversation } from '../agent/conversation.ts';
import type { Prompts } from '../agent/features.ts';
import type { Surroundings } from '../agent/surroundings.ts';
import type { Draft } from '../chat/draft.ts';
import type { Memory } from '../guard/memory.ts';
import type { ConfigFiles } from './config-files.ts';
import type { Documents } from './documents.ts';
import { plain } from './plain.ts';
import type { ServerLogs } from './server-logs.ts';

/** What commands and the panel work on. */
export interface Parts extends Surroundings {
  context: vscode.ExtensionContext;
  conversation: Conversation;
  draft: Draft;
  prompts: Prompts;
  memory: Memory;
  files: ConfigFiles;
  documents: Documents;
  logs: ServerLogs;
}

/** Left to the editor, a server's words in an error's message could become links. */
export function complain({ secrets }: Parts, error: unknown): undefined {
  void vscode.window.showErrorMessage(plain(secrets.redact(messageOf(error))));
}
