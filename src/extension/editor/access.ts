import * as vscode from 'vscode';
import type { Access } from '../../mcp/access.ts';
import type { ServerConfig } from '../../mcp/config.ts';
import type { Grants } from '../guard/grants.ts';
import { nameOf, plain } from './plain.ts';

type Row = vscode.QuickPickItem & { change?: () => Partial<Access> | PromiseLike<Partial<Access>> };

/** A list of switches that stays open until the user saves. Resolves to whether they did. */
export async function changeAccess(grants: Grants, server: ServerConfig): Promise<boolean> {
  const { name, identity, launch } = server;
  if (launch.type !== 'stdio')
    throw new Error(
      `${nameOf(name)} is reached over HTTP, so Rootbound does not run it and cannot confine it.`,
    );
  let { access } = server;
  for (;;) {
    const options = {
      title: plain(`Access of ${nameOf(name)}`),
      placeHolder: 'Choose a line to change it, then Save',
      ignoreFocusOut: true,
    };
    const row = await vscode.window.showQuickPick(rowsOf(access), options);
    if (!row) return false;
    if (!row.change) break;
    access = { ...access, ...(await row.change()) };
  }
  grants.revoke(
    ...grants
      .in()
      .flatMap((grant) => (grant.type === 'access' && grant.server === name ? [grant.id] : [])),
  );
  grants.add({ type: 'access', server: name, identity, access });
  return true;
}

function rowsOf(access: Access): Row[] {
  const { confined, workspace, network, git } = access;
  const row = (icon: string, label: string, description: string, change?: Row['change']): Row => ({
    label,
    description,
    change,
    iconPath: new vscode.ThemeIcon(icon),
  });
  const extra = (mode: 'read' | 'write'): Row[] => [
    ...access[mode].map((path) =>
      row('close', plain(path), `${mode}; choose to remove`, () => ({
        [mode]: access[mode].filter((other) => other !== path),
      })),
    ),
    ...(mode === 'read' ? ['folder', 'file'] : ['folder']).map((kind) =>
      row('add', `Add a ${kind} to ${mode}…`, '', async () => {
        const picked = await vscode.window.showOpenDialog({
          canSelectFolders: kind === 'folder',
          canSelectFiles: kind === 'file',
          canSelectMany: true,
        });
        return { [mode]: [...access[mode], ...(picked ?? []).map(({ fsPath }) => fsPath)] };
      }),
    ),
  ];
  const limits = [
    row('folder', 'Workspace', workspace, () => ({
      workspace: ({ write: 'read', read: 'none', none: 'write' } as const)[workspace],
    })),
    row('globe', 'Network', network ? 'on' : 'off', () => ({ network: !network })),
    row('git-commit', 'Git writes', git ? 'on; hooks and config stay read-only' : 'off', () => ({
      git: !git,
    })),
    ...extra('read'),
    ...extra('write'),
  ];
  return [
    row('check', 'Save', 'restarts the server'),
    ...(confined ? limits : []),
    row(
      confined ? 'lock' : 'unlock',
      'Confinement',
      confined ? 'on' : 'off: it can reach everything that you can',
      () => ({ confined: !confined }),
    ),
  ];
}

/** Asks once per server, and one dialog at a time. */
export function unconfinedConsent(
  grants: Grants,
): (server: ServerConfig, why: string) => Promise<boolean> {
  let last = Promise.resolve(false);
  const ask = async ({ name, identity }: ServerConfig, why: string): Promise<boolean> => {
    if (grants.of('unconfined', identity).length > 0) return true;
    const choice = await vscode.window.showWarningMessage(
      `The server ${nameOf(name)} cannot be confined. Start it anyway?`,
      {
        modal: true,
        detail: `${why}\n\nUnconfined, it can read and change everything that you can.`,
      },
      'Start Unconfined',
    );
    if (choice) grants.add({ type: 'unconfined', server: name, identity });
    return choice !== undefined;
  };
  return (server, why) => (last = last.then(() => ask(server, why)));
}
