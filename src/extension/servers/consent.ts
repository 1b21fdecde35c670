// Asks whether a server that the workspace proposes may start.
import * as vscode from 'vscode';
import type { Server } from '../../mcp/server.ts';
import { chooseAccess } from '../../core/permissions/choose-access.ts';
import { changeAccess } from './access.ts';
import { consentText } from '../../core/servers/consent-text.ts';
import type { EditorContext } from '../context.ts';
import { quoteServerName, escapeQuickInput, forDialog } from '../dialogs/escape.ts';
import { t } from '../../base/l10n/translate.ts';
import { virtualFiles } from '../virtual-files.ts';

type Choice = vscode.MessageItem & { answer: 'start' | 'addFolder' | 'changeAccess' };

export async function askConsent(
  context: EditorContext,
  server: Server,
  changed: boolean,
): Promise<'start' | 'declined' | 'again'> {
  const choice = await ask(server, changed);
  if (choice === 'start') return 'start';
  if (!choice) return 'declined';
  const { config, proposedFolder } = server;
  if (choice === 'addFolder' && proposedFolder)
    chooseAccess(context.ledger, config, {
      ...config.access,
      read: [...config.access.read, proposedFolder],
    });
  else await changeAccess(context.ledger, server);
  return 'again';
}

async function ask(server: Server, changed: boolean): Promise<Choice['answer'] | undefined> {
  const { name } = server.config;
  const question = t('Start the MCP server {name} from this workspace?', {
    name: quoteServerName(name),
  });
  const choices: Choice[] = [{ title: t('Start'), answer: 'start' }];
  if (server.proposedFolder)
    choices.push({ title: t('Let It Read That Folder'), answer: 'addFolder' });
  if (server.policy.kind !== 'remote')
    choices.push({ title: t('Change Access…'), answer: 'changeAccess' });
  const editorStartsServers =
    vscode.workspace.getConfiguration('chat.mcp').get('access') !== 'none';
  const { detail, passages } = consentText(server, { changed, editorStartsServers });
  if (passages.every((text) => forDialog(text) === text))
    return (await vscode.window.showWarningMessage(question, { modal: true, detail }, ...choices))
      ?.answer;

  // An entry that is too long for a dialog opens in the editor, so that padding cannot push a line
  // out of sight. A quick pick asks the question, because a modal dialog would keep the editor from
  // scrolling.
  // The text starts with blank lines, because the quick pick covers the top of the editor.
  const text = '\n'.repeat(5) + detail.replace(/.{80}(?=.)/gu, '$&\n│ ↪ ');
  await virtualFiles.show(`${name}.txt`, 'consent', text);
  const choice = await vscode.window.showQuickPick(
    [
      { label: t('Cancel'), answer: undefined },
      ...choices.map(({ title, answer }) => ({ label: title, answer })),
    ],
    {
      title: escapeQuickInput(question),
      placeHolder: t('Its entry is long. Read it in the editor first'),
      ignoreFocusOut: true,
    },
  );
  return choice?.answer;
}
