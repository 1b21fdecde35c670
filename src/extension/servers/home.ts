import fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import type { Server } from '../../mcp/server.ts';
import { quoteServerName } from '../dialogs/escape.ts';
import { t } from '../../base/l10n/translate.ts';

/**
 * Shows the files that a confined server keeps. The folder is not opened as a workspace, because the
 * server could have put settings or tasks in it.
 */
export async function openHome({ config, machine }: Server): Promise<void> {
  const home = path.join(machine.storage, config.identity, 'home');
  const name = quoteServerName(config.name);
  if (!fs.existsSync(home))
    throw new Error(
      t('{name} has no private home, because it has not run confined in this workspace.', { name }),
    );
  const files = await vscode.window.showOpenDialog({
    title: t('The private home of {name}', { name }),
    defaultUri: vscode.Uri.file(home + path.sep),
    canSelectMany: true,
  });
  for (const file of files ?? []) await vscode.commands.executeCommand('vscode.open', file);
}
