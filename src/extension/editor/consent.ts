// Whether a server that the workspace proposes may start.
import { createHash } from 'node:crypto';
import * as vscode from 'vscode';
import { describeAccess } from '../../mcp/access.ts';
import type { ServerConfig } from '../../mcp/config.ts';
import type { Proposal, Source } from '../../mcp/servers.ts';
import { withGrants } from '../guard/granted.ts';
import { changeAccess } from './access.ts';
import type { Parts } from './parts.ts';
import { forDialog, nameOf, plain, quoted } from './plain.ts';
import type { NativePrompts } from './prompts.ts';

export interface Means extends Pick<Parts, 'memory' | 'grants' | 'documents'> {
  prompts: Pick<NativePrompts, 'queued'>;
}

export async function consent(
  parts: Means,
  server: ServerConfig,
  proposal: Proposal,
): ReturnType<Source['consent']> {
  const { memory, grants } = parts;
  if (!vscode.workspace.isTrusted) return 'untrusted';
  const key = `consent.v1:${server.name}`;
  const digest = createHash('sha256').update(proposal.summary).digest('hex');
  const remembered = memory.get(key);
  if (remembered === digest) return 'start';

  const choice = await ask(parts, server, proposal, remembered !== undefined);
  if (!choice) return 'declined';
  if (choice !== 'Start') {
    await changeAccess(grants, server);
    return consent(parts, withGrants(server, grants), proposal);
  }
  await memory.update(key, digest);
  return 'start';
}

async function ask(
  { documents, prompts }: Means,
  { name, launch, access }: ServerConfig,
  { file, summary }: Proposal,
  changed: boolean,
): Promise<string | undefined> {
  const local = launch.type === 'stdio';
  const question = `Start the MCP server ${nameOf(name)} from this workspace?`;
  const choices = local ? ['Start', 'Change Access…'] : ['Start'];
  const detail = [
    changed ? `Its entry in ${file} has changed to:` : `${file} defines it as:`,
    quoted(summary),
    ...(local ? [`Access: ${describeAccess(access)}.`] : []),
    'You will be asked again if the entry changes.',
  ].join('\n\n');
  if (forDialog(summary) === summary)
    return vscode.window.showWarningMessage(question, { modal: true, detail }, ...choices);

  // Padding must not push a line out of sight, and under a dialog the editor cannot be scrolled.
  const choice = await prompts.queued(new AbortController().signal, async () => {
    // The question covers the editor's first lines.
    const text = '\n'.repeat(5) + detail.replace(/.{80}(?=.)/gu, '$&\n│ ↪ ');
    await documents.show(`${name}.txt`, 'consent', text);
    return vscode.window.showQuickPick(['Cancel', ...choices], {
      title: plain(question),
      placeHolder: 'Its entry is long. Read it in the editor first',
      ignoreFocusOut: true,
    });
  });
  return choice === 'Cancel' ? undefined : choice;
}
