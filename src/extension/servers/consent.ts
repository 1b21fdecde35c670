// Asks whether a server that the workspace proposes may start.
import * as vscode from 'vscode';
import type { Server } from '../../mcp/server.ts';
import { describePolicy } from '../../mcp/effective-policy.ts';
import { escapeInvisible } from '../../base/escape-invisible.ts';
import { chooseAccess } from '../../core/permissions/choose-access.ts';
import type { Ledger } from '../../core/permissions/ledger.ts';
import { changeAccess } from './access.ts';
import type { VirtualFiles } from '../virtual-files.ts';
import { forDialog, quoteServerName, escapeQuickInput, quoted } from '../dialogs/escape.ts';
import { rootsOf } from './status.ts';
import type { Term } from '../../mcp/config/consent-terms.ts';
import { isSocketAddress } from '../../mcp/config/launch.ts';
import { localize, t } from '../../base/l10n/translate.ts';

type Choice = vscode.MessageItem & { answer: 'start' | 'addFolder' | 'changeAccess' };

interface ConsentContext {
  ledger: Ledger;
  virtualFiles: VirtualFiles;
}

export async function askConsent(
  context: ConsentContext,
  server: Server,
  changed: boolean,
): Promise<'start' | 'declined' | 'again'> {
  const choice = await ask(context, server, changed);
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

async function ask(
  { virtualFiles }: ConsentContext,
  server: Server,
  changed: boolean,
): Promise<Choice['answer'] | undefined> {
  const { config, policy, proposedFolder } = server;
  const { name, proposal: { file = '', terms = [] } = {} } = config;
  const summary = terms.map(describeTerm).join('\n');
  const local = policy.kind !== 'remote';
  const question = t('Start the MCP server {name} from this workspace?', {
    name: quoteServerName(name),
  });
  const choices: Choice[] = [{ title: t('Start'), answer: 'start' }];
  if (local && proposedFolder)
    choices.push({ title: t('Let It Read That Folder'), answer: 'addFolder' });
  if (local) choices.push({ title: t('Change Access…'), answer: 'changeAccess' });
  // These lines hold paths from the workspace, so each is kept to one line.
  const reach = [
    t('Roots: {roots}.', { roots: rootsOf(server) }),
    ...(local ? [t('Access: {access}.', { access: localize(describePolicy(policy)) })] : []),
    ...(policy.kind === 'unconfined' && policy.unavailable ? [localize(policy.unavailable)] : []),
    ...(config.launch.type !== 'stdio' && isSocketAddress(config.launch.url)
      ? [
          t(
            'Its address is a socket of a program on this machine, which Rootbound does not confine.',
          ),
        ]
      : []),
    ...(config.inputs.some(({ source }) => source?.type === 'command')
      ? [t("An editor command runs with all of the editor's access.")]
      : []),
    ...policy.notes.map(localize),
    ...(proposedFolder
      ? [t('It cannot see {folder}, which its arguments name.', { folder: proposedFolder })]
      : []),
  ].map((line) => escapeInvisible(line.replace(/\s+/g, ' ')));
  const detail = [
    changed
      ? t('Its entry in {file} has changed to:', { file })
      : t('{file} defines it as:', { file }),
    quoted(summary),
    reach.join('\n'),
    t('You will be asked again if the entry changes.'),
    ...(policy.kind === 'confined' && editorStartsServers()
      ? [
          t(
            'VS Code\'s own chat can start this entry too, unconfined. To prevent that, set chat.mcp.access to "none", or move the entry to your rootbound.servers setting.',
          ),
        ]
      : []),
  ].join('\n\n');
  if ([summary, reach.join('\n')].every((text) => forDialog(text) === text))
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

function editorStartsServers(): boolean {
  return vscode.workspace.getConfiguration('chat.mcp').get('access') !== 'none';
}

function describeTerm([kind, value]: Term): string {
  const limit = (words: string): string => `${t('Limit')}: ${words}`;
  return {
    address: `${t('Address')}: ${value}`,
    header: `${t('Header')}: ${value}`,
    signIn: `${t('Sign-in')}: ${value}`,
    program: `${t('Command')}: ${value}`,
    directory: `${t('Directory')}: ${value}`,
    variable: `${t('Variable')}: ${value}`,
    envFile: t('Variables from {file}', { file: value }),
    command: `${t('Runs the editor command')}: ${value}`,
    config: `${t('Reads your setting')}: ${value}`,
    extensionInstallFolder: `${t('Uses the folder of the extension')}: ${value}`,
    setting: `${t('Workspace setting')}: ${value}`,
    watch: `${t('Restarts, and may change its tools without review, when these change')}: ${value}`,
    sandboxEnabled: limit('sandboxEnabled'),
    sandbox: limit(`sandbox ${value}`),
    fileSandbox: limit(`${t("the file's sandbox")} ${value}`),
    read: limit(t('it only reads the workspace')),
    none: limit(t('no workspace')),
    offline: limit(t('no network')),
    network: limit(`${t('network')} ${value}`),
  }[kind];
}
