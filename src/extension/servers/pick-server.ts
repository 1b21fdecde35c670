import * as vscode from 'vscode';
import type { Server } from '../../mcp/server.ts';
import { isJsonObject } from '../../base/json.ts';
import type { Servers } from '../../mcp/servers.ts';
import { escapeQuickInput } from '../dialogs/escape.ts';
import { t } from '../../base/l10n/translate.ts';

/**
 * Returns the server that a command was given, by name or as a tree row, or else asks the user to
 * pick one.
 */
export async function pickServer(servers: Servers, given: unknown): Promise<Server | undefined> {
  await servers.refresh();
  if (servers.all.length === 0)
    throw new Error(t('There are no servers. Use Add Server or Import Servers.'));
  const named = servers.named(isJsonObject(given) ? given.server : given);
  const items = servers.all.map((server) => ({
    label: escapeQuickInput(server.config.name),
    server,
  }));
  return named ?? (await vscode.window.showQuickPick(items, { title: t('Which server?') }))?.server;
}
