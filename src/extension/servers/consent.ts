// Asks whether a server that the workspace proposes may start.
import * as vscode from 'vscode';
import type { Server } from '../../mcp/server.ts';
import { describePolicy } from '../../mcp/effective-policy.ts';
import { escapeInvisible } from '../../base/escape-invisible.ts';
import type { AccessChoices } from '../../core/permissions/choices/access.ts';
import { changeAccess } from './access.ts';
import type { VirtualFiles } from '../virtual-files.ts';
import { forDialog, quoteServerName, escapeQuickInput, quoted } from '../dialogs/escape.ts';
import type { NativeDialogs } from '../dialogs/dialogs.ts';
import { rootsOf } from './status.ts';
import { SOURCES, WATCH } from '../../mcp/config/consent-text.ts';
import { isSocketAddress } from '../../mcp/config/launch.ts';
import { localize, t } from '../../base/l10n/translate.ts';

type Choice = vscode.MessageItem & { answer: 'start' | 'addFolder' | 'changeAccess' };

interface ConsentContext {
  access: AccessChoices;
  virtualFiles: VirtualFiles;
  dialogs: Pick<NativeDialogs, 'enqueue'>;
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
    context.access.choose(config, {
      ...config.access,
      read: [...config.access.read, proposedFolder],
    });
  else await changeAccess(context.access, server);
  return 'again';
}

async function ask(
  { virtualFiles, dialogs }: ConsentContext,
  server: Server,
  changed: boolean,
): Promise<Choice['answer'] | undefined> {
  const { config, policy, proposedFolder } = server;
  const { name, proposal: { file = '', summary = '' } = {} } = config;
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
    quoted(localizeSummary(summary)),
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
  const choice = await dialogs.enqueue(new AbortController().signal, async () => {
    // The text starts with blank lines, because the quick pick covers the top of the editor.
    const text = '\n'.repeat(5) + detail.replace(/.{80}(?=.)/gu, '$&\n│ ↪ ');
    await virtualFiles.show(`${name}.txt`, 'consent', text);
    return vscode.window.showQuickPick(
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
  });
  return choice?.answer;
}

function editorStartsServers(): boolean {
  return vscode.workspace.getConfiguration('chat.mcp').get('access') !== 'none';
}

/**
 * Translates the label of each line, and the limits that are said in words. The summary itself is
 * always English, because a consent holds its digest.
 */
function localizeSummary(summary: string): string {
  const labels: Record<string, string | undefined> = {
    Address: t('Address'),
    Header: t('Header'),
    'Sign-in': t('Sign-in'),
    Command: t('Command'),
    Directory: t('Directory'),
    Variable: t('Variable'),
    Limit: t('Limit'),
    'Workspace setting': t('Workspace setting'),
    [SOURCES.command]: t('Runs the editor command'),
    [SOURCES.config]: t('Reads your setting'),
    [SOURCES.extensionInstallFolder]: t('Uses the folder of the extension'),
    [WATCH]: t('Restarts, and may change its tools without review, when these change'),
  };
  const limits: Record<string, string | undefined> = {
    'workspace read': t('it only reads the workspace'),
    'workspace none': t('no workspace'),
    'no network': t('no network'),
    network: t('network'),
    "the file's sandbox": t("the file's sandbox"),
  };
  return summary
    .replace(/(?<=^Limit: )[\w' ]*\w/gm, (words) => limits[words] ?? words)
    .replace(/^[^:\n]+/gm, (label) => labels[label] ?? label);
}
