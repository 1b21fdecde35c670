import { isDeepStrictEqual } from 'node:util';
import * as vscode from 'vscode';
import { networkOf, type Access } from '../../sandbox/access.ts';
import { describeNetwork, parsePattern } from '../../sandbox/network/hosts.ts';
import type { ServerConfig } from '../../mcp/config/server-config.ts';
import type { Server } from '../../mcp/server.ts';
import {
  describePolicy,
  describeWorkspaceAccess,
  workspaceAccessOf,
  type EffectivePolicy,
} from '../../mcp/effective-policy.ts';
import { chooseAccess } from '../../core/permissions/choose-access.ts';
import type { Ledger } from '../../core/permissions/ledger.ts';
import { quoteServerName, escapeQuickInput } from '../dialogs/escape.ts';
import type { Machine } from '../../sandbox/machine.ts';
import { hasWsl } from '../../sandbox/windows/wsl.ts';
import type { Reach } from '../../sandbox/plan.ts';
import { startsContainer } from '../../sandbox/availability.ts';
import { localize, t } from '../../base/l10n/translate.ts';
import { sentence, type Words } from '../../base/l10n/phrase.ts';

type Row = vscode.QuickPickItem & { change?: () => Partial<Access> | PromiseLike<Partial<Access>> };

/**
 * Shows a list of switches that stays open until the user saves or cancels. Resolves to whether
 * they saved.
 */
export async function changeAccess(ledger: Ledger, server: Server): Promise<boolean> {
  const { config } = server;
  const { name, launch, proposal } = config;
  if (launch.type !== 'stdio')
    throw new Error(
      t('{name} is reached over HTTP, so Rootbound does not run it and cannot confine it.', {
        name: quoteServerName(name),
      }),
    );
  let { access } = config;
  for (;;) {
    const options = {
      title: escapeQuickInput(t('Access of {name}', { name: quoteServerName(name) })),
      placeHolder: proposal
        ? t('Choose a line to change it, then Save')
        : t('What you take away holds in every workspace, and what you add only in this one'),
      ignoreFocusOut: true,
    };
    const chosen = await vscode.window.showQuickPick(
      rowsOf(access, server.policyWith(access), server.proposedFolder),
      options,
    );
    if (!chosen) return false;
    if (!chosen.change) break;
    access = { ...access, ...(await chosen.change()) };
  }
  chooseAccess(ledger, config, access);
  return true;
}

/** Each row shows the user's choice and, where something overrides it, the access in effect. */
function rowsOf(access: Access, policy: EffectivePolicy, proposed: string | undefined): Row[] {
  const { confined } = access;
  const unavailable = policy.kind === 'unconfined' && policy.unavailable;
  const described = describePolicy(policy);
  const summary = policy.notes.length > 0 ? [sentence(described), ...policy.notes] : [described];
  return [
    {
      ...row('check', t('Save'), t('restarts the server')),
      detail: escapeQuickInput(summary.map(localize).join(' ')),
    },
    ...(policy.kind === 'confined' ? limitRows(access, policy, proposed) : []),
    row(
      confined ? 'lock' : 'unlock',
      t('Confinement'),
      confined
        ? overruled(t('on'), !unavailable, t('off. {why}', { why: localize(unavailable || '') }))
        : t('off: it can reach everything that you can'),
      () => ({ confined: !confined }),
    ),
  ];
}

function limitRows(access: Access, reach: Reach, proposed: string | undefined): Row[] {
  const { workspace, network, git, read, write } = access;
  const proposals = (folder: string): Row[] =>
    (['read', 'write'] as const).map((mode) =>
      row(
        'lightbulb',
        mode === 'read'
          ? t('Let it read {folder}', { folder })
          : t('Let it write {folder}', { folder }),
        t('its arguments name this folder'),
        () => ({ [mode]: [...access[mode], folder] }),
      ),
    );
  const removals = (mode: 'read' | 'write', description: string): Row[] =>
    access[mode].map((path) =>
      row('close', path, description, () => ({
        [mode]: access[mode].filter((other) => other !== path),
      })),
    );
  const addition = (mode: 'read' | 'write', kind: 'folder' | 'file', label: string): Row =>
    row('add', label, '', async () => {
      const picked = await vscode.window.showOpenDialog({
        canSelectFolders: kind === 'folder',
        canSelectFiles: kind === 'file',
        canSelectMany: true,
      });
      return { [mode]: [...access[mode], ...(picked ?? []).map(({ fsPath }) => fsPath)] };
    });
  const switches = { true: t('on'), false: t('off'), ask: t('ask') };
  return [
    ...(proposed && ![...read, ...write].includes(proposed) ? proposals(proposed) : []),
    row(
      'folder',
      t('Workspace'),
      overruled(
        { write: t('write'), read: t('read'), none: t('none') }[workspace],
        workspaceAccessOf(reach) === workspace,
        localize(describeWorkspaceAccess(reach)),
      ),
      () => ({ workspace: ({ write: 'read', read: 'none', none: 'write' } as const)[workspace] }),
    ),
    row(
      'globe',
      t('Network'),
      overruled(
        Array.isArray(network) ? network.join(', ') : switches[`${network}`],
        isDeepStrictEqual(
          reach.network,
          networkOf(access, { allowedHosts: undefined, deniedHosts: [] }),
        ),
        t('{access}, by its entry', { access: localize(describeNetwork(reach.network)) }),
      ),
      async () => ({ network: await chooseNetwork(network) }),
    ),
    row(
      'git-commit',
      t('Git writes'),
      git ? t('on; hooks and settings that run programs wait for you') : t('off'),
      () => ({ git: !git }),
    ),
    ...removals('read', t('read; choose to remove')),
    addition('read', 'folder', t('Add a folder to read…')),
    addition('read', 'file', t('Add a file to read…')),
    ...removals('write', t('write; choose to remove')),
    addition('write', 'folder', t('Add a folder to write…')),
  ];
}

function row(icon: string, label: string, description: string, change?: Row['change']): Row {
  return {
    label: escapeQuickInput(label),
    description: escapeQuickInput(description),
    iconPath: new vscode.ThemeIcon(icon),
    change,
  };
}

function overruled(chosen: string, holds: boolean, instead: string): string {
  return holds ? chosen : t('{chosen}, but in effect: {instead}', { chosen, instead });
}

/** Resolves to the current value if the user cancels. */
async function chooseNetwork(current: Access['network']): Promise<Access['network']> {
  const chosen = await vscode.window.showQuickPick(
    [
      {
        label: t('Ask'),
        description: t('before the first connection to each host'),
        value: 'ask' as const,
      },
      { label: t('Only these hosts…'), value: undefined },
      { label: t('Off'), value: false },
      { label: t('On'), description: t('every host, and none is recorded'), value: true },
    ],
    { title: t('Network'), ignoreFocusOut: true },
  );
  if (!chosen) return current;
  if (chosen.value !== undefined) return chosen.value;
  const hostsIn = (text: string): string[] =>
    text
      .normalize('NFKC')
      .split(/[\s,、]+/)
      .filter(Boolean);
  const typed = await vscode.window.showInputBox({
    title: t('Hosts'),
    value: Array.isArray(current) ? current.join(', ') : '',
    placeHolder: 'api.github.com, *.example.com, localhost:5432',
    ignoreFocusOut: true,
    validateInput(text) {
      const wrong = hostsIn(text).find((host) => !parsePattern(host));
      return (
        wrong &&
        escapeQuickInput(t('{host} is not a host, with or without a port.', { host: wrong }))
      );
    },
  });
  return typed === undefined ? current : hostsIn(typed);
}

export async function acceptUnconfined(
  { name, launch }: ServerConfig,
  why: Words,
  machine: Machine,
): Promise<boolean> {
  const offersWsl = launch.type === 'stdio' && !startsContainer(launch.command) && hasWsl(machine);
  const choice = await vscode.window.showWarningMessage(
    t('The server {name} cannot be confined. Start it anyway?', { name: quoteServerName(name) }),
    {
      modal: true,
      detail: `${localize(why)}\n\n${t('Unconfined, it can read and change everything that you can.')}`,
    },
    ...(offersWsl ? [{ title: t('Reopen in WSL'), starts: false }] : []),
    { title: t('Start Unconfined'), starts: true },
  );
  if (choice?.starts === false) void vscode.commands.executeCommand('rootbound.reopenInWsl');
  return choice?.starts ?? false;
}
