import * as vscode from 'vscode';
import * as z from 'zod/mini';
import { rootsAmong, type Folder } from '../../mcp/roots.ts';
import type { Memory } from '../guard/memory.ts';
import { nameOf, plain } from './plain.ts';
import { editorWorkspace } from './workspace.ts';

/** By name alone, so that a change to a server's entry never widens what it gets. */
function slotOf(server: string): string {
  return `roots.v1:${server}`;
}

export function rootsOf(memory: Memory, server: string): Folder[] {
  const chosen = z.catch(z.optional(z.array(z.string())), []).parse(memory.get(slotOf(server)));
  return rootsAmong(editorWorkspace.folders(), chosen);
}

export function describeRoots(roots: readonly Folder[]): string {
  return roots.map(({ name }) => name).join(', ') || 'no folder';
}

/** Narrows a server to some folders, a subfolder or none, or gives it all again. */
export async function chooseRoots(memory: Memory, server: string): Promise<void> {
  const folders = editorWorkspace.folders();
  const current = rootsOf(memory, server);
  const title = plain(`Roots of ${nameOf(server)}`);
  const ways: (vscode.QuickPickItem & { paths(): PromiseLike<string[] | 'all' | undefined> })[] = [
    {
      label: 'All folders',
      description: 'also those that you add later',
      paths: () => Promise.resolve('all'),
    },
    { label: 'Some folders…', paths: () => someOf(folders, current, title) },
    { label: 'A subfolder…', paths: () => subfolder(folders, title) },
    { label: 'None', paths: () => Promise.resolve([]) },
  ];
  const way = await vscode.window.showQuickPick(ways, {
    title,
    placeHolder: plain(`Now: ${describeRoots(current)}`),
  });
  const paths = await way?.paths();
  if (paths) await memory.update(slotOf(server), paths === 'all' ? undefined : paths);
}

async function someOf(
  folders: Folder[],
  current: Folder[],
  title: string,
): Promise<string[] | undefined> {
  const items = [...new Map([...folders, ...current].map(({ name, path }) => [path, name]))].map(
    ([path, name]) => ({
      label: plain(name),
      description: plain(path),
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
    openLabel: 'Use as Root',
  });
  const paths = picked?.map(({ fsPath }) => fsPath);
  if (!paths) return undefined;
  const roots = rootsAmong(folders, paths);
  if (roots.length === 0) throw new Error('A root must be inside a folder of this workspace.');
  return roots.map(({ path }) => path);
}
