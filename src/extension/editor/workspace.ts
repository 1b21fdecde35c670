import { createHash } from 'node:crypto';
import os from 'node:os';
import path from 'node:path';
import * as vscode from 'vscode';
import type { Machine } from '../../mcp/host.ts';
import type { Folder } from '../../mcp/roots.ts';
import type { Workspace } from '../tools/files/workspace.ts';

export const editorWorkspace: Workspace = {
  folders() {
    const folders: Folder[] = [];
    for (const { name: given, uri } of vscode.workspace.workspaceFolders ?? []) {
      if (uri.scheme !== 'file') continue;
      // A folder's name is the first segment of a path, and the editor lets two folders share one.
      const base = given.replace(/[\\/]/g, '-');
      let name = base;
      for (let count = 2; folders.some((folder) => folder.name === name); count++)
        name = `${base}-${count}`;
      folders.push({ name, path: uri.fsPath });
    }
    return folders;
  },
  trusted: () => vscode.workspace.isTrusted,
  decode: (bytes, file) => vscode.workspace.decode(bytes, { uri: vscode.Uri.file(file) }),
};

export function chatFolder(context: vscode.ExtensionContext): string {
  return storageFor(context, 'chats');
}

export function machineOf(context: vscode.ExtensionContext): Machine {
  const { platform, env } = process;
  return {
    platform,
    env,
    home: os.homedir(),
    storage: storageFor(context, 'servers'),
    folders: () => editorWorkspace.folders(),
  };
}

/**
 * A folder of this workspace's own. Not `storageUri`: that moves to a sibling directory when another
 * extension host still holds it, as the one before a reload may.
 */
function storageFor(context: vscode.ExtensionContext, kind: string): string {
  const { workspaceFile, workspaceFolders } = vscode.workspace;
  const identity = workspaceFile?.scheme === 'file' ? workspaceFile : workspaceFolders?.[0]?.uri;
  const digest = createHash('sha256')
    .update(identity?.toString() ?? '')
    .digest('hex');
  return path.join(context.globalStorageUri.fsPath, kind, digest.slice(0, 16));
}
