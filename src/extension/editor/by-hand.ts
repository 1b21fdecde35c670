import * as vscode from 'vscode';
import type { Servers } from '../../mcp/servers.ts';
import { argumentsFrom, fieldsFor } from '../../mcp/tool-form.ts';
import type { Conversation } from '../agent/conversation.ts';
import { runManually } from '../agent/manual.ts';
import { catalogFor } from '../agent/toolbox.ts';
import { fillForm } from './form.ts';
import { plain } from './plain.ts';

export interface ToolAt {
  server: string;
  tool: string;
}

/** Asks which tool, unless that is given, and for its arguments, and runs it in the chat. */
export async function runByHand(
  { conversation, servers }: { conversation: Conversation; servers: Servers },
  at?: ToolAt,
): Promise<void> {
  await (at && servers.named(at.server) ? servers.ready(at.server) : servers.startAll());
  const items = [...catalogFor(conversation.agent, 'user')].map(([alias, tool]) => ({
    label: plain(tool.name),
    description: plain(tool.server),
    detail: plain(tool.description.slice(0, 200)),
    alias,
    tool,
  }));
  const chosen =
    items.find(({ tool }) => tool.server === at?.server && tool.name === at.tool) ??
    (await vscode.window.showQuickPick(items, { title: 'Run a Tool', matchOnDescription: true }));
  if (!chosen) return;

  const { server, name, schema } = chosen.tool;
  const fields = fieldsFor(schema);
  const form = { server, message: `Run ${server} / ${name}`, fields };
  const result =
    fields.length > 0 ? await fillForm(form, new AbortController().signal, 'user') : undefined;
  if (result && result.action !== 'accept') return;
  await vscode.commands.executeCommand('rootbound.chat.focus');
  await runManually(conversation.agent, chosen.alias, argumentsFrom(fields, result?.content ?? {}));
}
