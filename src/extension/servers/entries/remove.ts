import * as vscode from 'vscode';
import { t } from '../../../base/l10n/translate.ts';
import type { Server } from '../../../mcp/server.ts';
import { dataOf, forgetServer, type ServerData } from '../../../core/servers/stored-data.ts';
import type { EditorContext } from '../../context.ts';
import { escapeQuickInput, quoteServerName } from '../../dialogs/escape.ts';
import { configFiles } from '../config-files.ts';
import { removeEntry } from './entry-files.ts';

/** Removes a server's entry, and those of its data that the user ticks. */
export async function removeServer(editor: EditorContext, server: Server): Promise<void> {
  const { name, proposal } = server.config;
  const names = { name: quoteServerName(name), file: proposal?.file ?? 'settings.json' };
  const data = await dataOf(server, editor, editor.context.secrets);
  const chosen =
    data.length > 0
      ? await vscode.window.showQuickPick(data.map(rowOf), {
          title: escapeQuickInput(t('Remove {name} from {file}?', names)),
          placeHolder: t('Tick what to delete with it for good, and choose OK'),
          canPickMany: true,
          ignoreFocusOut: true,
        })
      : (await vscode.window.showWarningMessage(
          t('Remove {name} from {file}?', names),
          { modal: true },
          t('Remove'),
        )) && [];
  if (!chosen) return;

  // The entry goes first, so that nothing is deleted if its file cannot be changed.
  await removeEntry(name, proposal && configFiles().find(({ label }) => label === proposal.file));
  await forgetServer(
    server,
    editor.ledger,
    chosen.map(({ data }) => data),
  );
}

function rowOf(data: ServerData): vscode.QuickPickItem & { data: ServerData } {
  const words = {
    secrets: { label: t('Its secrets'), detail: t('The keys and the sign-in in secret storage') },
    grants: { label: t('Its grants'), detail: t('What you have allowed it in this workspace') },
    home: {
      label: t('Its private home'),
      detail: t('The files that it keeps for this workspace, such as its memories'),
    },
  };
  return { ...words[data.kind], data };
}
