import { escapeInvisible } from '../../base/escape-invisible.ts';
import { localize, t } from '../../base/l10n/translate.ts';
import { quoted } from '../../base/text/quote.ts';
import type { Term } from '../../mcp/config/consent-terms.ts';
import { isSocketAddress } from '../../mcp/config/launch.ts';
import { describePolicy, describeRoots } from '../../mcp/effective-policy.ts';
import type { Server } from '../../mcp/server.ts';

/** Says what a workspace's entry runs, and what it can reach. The workspace decides how long `passages` are. */
export function consentText(
  { config, policy, proposedFolder }: Server,
  { changed, editorStartsServers }: { changed: boolean; editorStartsServers: boolean },
): { detail: string; passages: string[] } {
  const { file = '', terms = [] } = config.proposal ?? {};
  const summary = terms.map(describeTerm).join('\n');
  // These lines hold paths from the workspace, so each is kept to one line.
  const reach = [
    t('Roots: {roots}.', { roots: localize(describeRoots(policy.roots)) }),
    ...(policy.kind !== 'remote'
      ? [t('Access: {access}.', { access: localize(describePolicy(policy)) })]
      : []),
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
  ]
    .map((line) => escapeInvisible(line.replace(/\s+/g, ' ')))
    .join('\n');
  const detail = [
    changed
      ? t('Its entry in {file} has changed to:', { file })
      : t('{file} defines it as:', { file }),
    quoted(summary),
    reach,
    t('You will be asked again if the entry changes.'),
    ...(policy.kind === 'confined' && editorStartsServers
      ? [
          t(
            'VS Code\'s own chat can start this entry too, unconfined. To prevent that, set chat.mcp.access to "none", or move the entry to your rootbound.servers setting.',
          ),
        ]
      : []),
  ].join('\n\n');
  return { detail, passages: [summary, reach] };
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
