import * as vscode from 'vscode';
import type { Server } from '../../mcp/server.ts';
import { rootsOf } from './status.ts';
import { rootsAmong, type Folder } from '../../base/folders.ts';
import type { Ledger } from '../../core/permissions/ledger.ts';
import { chooseRoots, chosenRoots } from '../../core/permissions/roots.ts';
import { quoteServerName, escapeQuickInput } from '../dialogs/escape.ts';
import { editorWorkspace } from '../workspace.ts';
import { t } from '../../base/l10n/translate.ts';

/**
 * Lets the user limit a server's roots to some folders, a subfolder or none, or give it all folders
 * again.
 */
export async function pickRoots(ledger: Ledger, server: Server): Promise<void> {
  const { config } = server;
  const folders = editorWorkspace.folders();
  const current = rootsAmong(folders, chosenRoots(ledger, config.name));
  const title = escapeQuickInput(t('Roots of {name}', { name: quoteServerName(config.name) }));
  const here = t('in any workspace that has these folders');
  const ways: (vscode.QuickPickItem & { paths(): PromiseLike<string[] | 'all' | undefined> })[] = [
    {
      label: t('All folders'),
      description: t('also those that you add later'),
      paths: () => Promise.resolve('all'),
    },
    { label: t('Some folders…'), description: here, paths: () => someOf(folders, current, title) },
    { label: t('A subfolder…'), description: here, paths: () => subfolder(folders, title) },
    {
      label: t('None'),
      description: config.proposal ? here : t('in every workspace'),
      paths: () => Promise.resolve([]),
    },
  ];
  const way = await vscode.window.showQuickPick(ways, {
    title,
    placeHolder: escapeQuickInput(t('Now: {roots}', { roots: rootsOf(server) })),
  });
  const paths = await way?.paths();
  if (paths) chooseRoots(ledger, config, paths);
}

async function someOf(
  folders: Folder[],
  current: Folder[],
  title: string,
): Promise<string[] | undefined> {
  const items = [...new Map([...folders, ...current].map(({ name, path }) => [path, name]))].map(
    ([path, name]) => ({
      label: escapeQuickInput(name),
      description: escapeQuickInput(path),
      picked: current.some((root) => root.path === path),
      path,
    }),
  );
  return (await vscode.window.showQuickPick(items, { title, canPickMany: true }))?.map(
    ({ path }) => path,
  );
}

async function subfolder(folders: Folder[], title: string): Promise<string[] | undefined> {
  const defaultUri = folders[0] && vscode.Uri.file(folders[0].path);
  const picked = await vscode.window.showOpenDialog({
    title,
    defaultUri,
    canSelectFolders: true,
    canSelectFiles: false,
    openLabel: t('Use as Root'),
  });
  const paths = picked?.map(({ fsPath }) => fsPath);
  if (!paths) return undefined;
  const roots = rootsAmong(folders, paths);
  if (roots.length === 0) throw new Error(t('A root must be inside a folder of this workspace.'));
  return roots.map(({ path }) => path);
}
