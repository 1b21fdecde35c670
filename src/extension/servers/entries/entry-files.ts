// Writes servers' entries through the editor, which keeps a file's encoding and line ends, and allows
// undo.
import type { Edit } from 'jsonc-parser';
import * as vscode from 'vscode';
import { causeIn } from '../../../base/errors/errors.ts';
import { localize, t } from '../../../base/l10n/translate.ts';
import {
  additions,
  removal,
  serverRemoval,
  settingAdditions,
} from '../../../mcp/config/edit-file.ts';
import type { Pasted } from '../../../mcp/config/parse-pasted.ts';
import { onSettingsChange, saveSetting } from '../../settings.ts';
import type { ConfigFile } from '../../../core/servers/discovery.ts';
import { textIn } from '../config-files.ts';
import { openUserSettings } from './reveal.ts';

const SETTING = 'rootbound.servers';
const USER_SETTINGS_PATH = /\/(User|Machine|User\/profiles\/[^/]+)\/settings\.json$/;
const EDITOR_WAIT_MS = 10_000;

/** Without a file, the entries go in the user's settings. */
export async function addEntries(pasted: Pasted, file?: ConfigFile): Promise<void> {
  if (file) {
    if ((await textIn(file.path)) === undefined)
      await vscode.workspace.fs.writeFile(vscode.Uri.file(file.path), Buffer.from('{}\n'));
    const wrapper = file.label.includes('.vscode/') ? 'servers' : 'mcpServers';
    return editFile(file, (current) => additions(current, pasted, wrapper));
  }
  const isUnset = vscode.workspace.getConfiguration().inspect(SETTING)?.globalValue === undefined;
  return isUnset
    ? saveSetting('servers', pasted.entries)
    : editSettings((current) => settingAdditions(current, pasted, SETTING));
}

export function removeEntry(name: string, file?: ConfigFile): Promise<void> {
  function* editing(current: () => string): Generator<Edit[]> {
    const before = current();
    yield* file ? serverRemoval(current, name) : [removal(before, name, [SETTING])];
    if (current() === before) throw new Error(t('it has no entry of that name'));
  }
  return file ? editFile(file, editing) : editSettings(editing);
}

type Editing = (current: () => string) => Iterable<Edit[]>;

async function editFile({ path, label }: ConfigFile, editing: Editing): Promise<void> {
  const { document } = await vscode.window.showTextDocument(vscode.Uri.file(path));
  await editAndSave(document, label, editing);
}

/** The file is edited as text, because saving the setting would drop the comments inside its value. */
async function editSettings(editing: Editing): Promise<void> {
  const wasOpen = settingsTabs();
  const opened = nextEvent(vscode.window.onDidChangeActiveTextEditor, activeSettings);
  await openUserSettings();
  // The command returns before the extension host has heard of the editor that it opened.
  if (!activeSettings()) await opened;
  const document = activeSettings();
  if (!document) throw new Error(t('The settings file could not be opened.'));

  const reloaded = nextEvent(onSettingsChange, () => true);
  await editAndSave(document, 'settings.json', editing);
  await reloaded;
  // Newer editors show the settings in a modal window, which would cover the Servers view.
  if (wasOpen.length === 0) await vscode.window.tabGroups.close(settingsTabs());
}

function activeSettings(): vscode.TextDocument | undefined {
  const document = vscode.window.activeTextEditor?.document;
  return document && USER_SETTINGS_PATH.test(document.uri.path) ? document : undefined;
}

function settingsTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .filter(
      ({ input }) =>
        input instanceof vscode.TabInputText && USER_SETTINGS_PATH.test(input.uri.path),
    );
}

/** Resolves at the first event after which `isDone` holds, or when the wait is over. */
function nextEvent(
  subscribe: (listener: () => void) => vscode.Disposable,
  isDone: () => unknown,
): Promise<void> {
  return new Promise((resolve) => {
    const finish = (): void => {
      clearTimeout(timer);
      watcher.dispose();
      resolve();
    };
    const timer = setTimeout(finish, EDITOR_WAIT_MS);
    const watcher = subscribe(() => isDone() && finish());
  });
}

async function editAndSave(
  document: vscode.TextDocument,
  file: string,
  editing: Editing,
): Promise<void> {
  try {
    for (const edits of editing(() => document.getText())) {
      const edit = new vscode.WorkspaceEdit();
      for (const { offset, length, content } of edits)
        edit.replace(
          document.uri,
          new vscode.Range(document.positionAt(offset), document.positionAt(offset + length)),
          content,
        );
      await vscode.workspace.applyEdit(edit);
    }
  } catch (error) {
    throw new Error(
      t('Cannot change {file}: {why}. Correct that first.', {
        file,
        why: localize(causeIn(error)),
      }),
      { cause: error },
    );
  }
  if (await document.save()) return;
  // The editor refuses a save while Auto Save is preparing its own, which then saves the edit.
  if (document.isDirty)
    await nextEvent(vscode.workspace.onDidSaveTextDocument, () => !document.isDirty);
  if (document.isDirty) throw new Error(t('{file} could not be saved.', { file }));
}
