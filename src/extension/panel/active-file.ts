import path from 'node:path';
import * as vscode from 'vscode';
import { isInside } from '../../base/folders.ts';
import type { ActiveFile } from '../../core/chat/events.ts';
import { userSetting } from '../settings.ts';
import { editorWorkspace } from '../workspace.ts';

/** Select All Occurrences can make thousands of selections, so only the first ones are listed. */
const MAX_RANGES = 20;

/** The file that the user has chosen to leave out, until they choose otherwise. */
let leftOut: string | undefined;
const toggled = new vscode.EventEmitter<void>();

/** Returns the active tab's file, if that is in the workspace. Only its path is ever sent. */
export function activeFile(): (ActiveFile & { isLeftOut: boolean }) | undefined {
  const { input, isDirty } = vscode.window.tabGroups.activeTabGroup.activeTab ?? {};
  const { modified, uri = modified } = (input ?? {}) as { uri?: vscode.Uri; modified?: vscode.Uri };
  const folders = editorWorkspace.folders();
  const folder = uri?.scheme === 'file' && folders.find((each) => isInside(each.path, uri.fsPath));
  if (!uri || !folder || !userSetting('context.activeFile')) return undefined;
  const segments = path.relative(folder.path, uri.fsPath).split(path.sep);
  const file = [...(folders.length > 1 ? [folder.name] : []), ...segments].join('/');
  const editor = vscode.window.activeTextEditor;
  const selections = editor?.document.uri.toString() === uri.toString() ? selectionsIn(editor) : [];
  const lines = [...new Set(selections.map(linesOf))];
  if (lines.length > MAX_RANGES) lines.splice(MAX_RANGES, Infinity, '…');
  return {
    path: file,
    ...(lines.length > 0 && { lines: lines.join(', ') }),
    ...(isDirty && { unsaved: true }),
    isLeftOut: file === leftOut,
  };
}

/** Returns the selections that hold text, from the top of the file down. */
export function selectionsIn({ selections }: vscode.TextEditor): vscode.Selection[] {
  return selections.filter(({ isEmpty }) => !isEmpty).sort((a, b) => a.start.compareTo(b.start));
}

export function linesOf({ start, end }: vscode.Selection): string {
  // A selection of whole lines ends at the start of the next one.
  const [first, last] = [start.line + 1, end.line + (end.character > 0 ? 1 : 0)];
  return last > first ? `${first}-${last}` : String(first);
}

export function toggleActiveFile(): void {
  const file = activeFile();
  leftOut = file?.isLeftOut ? undefined : file?.path;
  toggled.fire();
}

/** Reports only what changes the answer of `activeFile`, since the caret moves all the time. */
export function watchActiveFile(onChange: () => void): vscode.Disposable {
  let last = '';
  const check = (): void => {
    const now = JSON.stringify(activeFile() ?? null);
    if (now !== last) onChange();
    last = now;
  };
  const { window } = vscode;
  return vscode.Disposable.from(
    toggled.event(check),
    window.tabGroups.onDidChangeTabs(check),
    window.tabGroups.onDidChangeTabGroups(check),
    window.onDidChangeActiveTextEditor(check),
    window.onDidChangeTextEditorSelection(check),
  );
}
