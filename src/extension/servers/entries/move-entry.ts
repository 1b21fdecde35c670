// Moves an entry out of `.vscode/mcp.json`, where its `dev` key makes VS Code start a copy of its own.
import * as vscode from 'vscode';
import { isJsonObject } from '../../../base/json.ts';
import { t } from '../../../base/l10n/translate.ts';
import { movableEntry } from '../../../mcp/config/adding/movable-entry.ts';
import { CONFIG_FILES } from '../../../mcp/config/server-config.ts';
import type { EditorContext } from '../../context.ts';
import { escapeQuickInput, quoteServerName } from '../../dialogs/escape.ts';
import { configFiles, textIn } from '../config-files.ts';
import { addEntries, removeEntry } from './entry-files.ts';

const [OWN_FILE, SHARED_FILE] = CONFIG_FILES;

/** Without a name, the user picks one of the entries that VS Code starts. */
export async function moveEntry({ servers }: EditorContext, given: unknown): Promise<void> {
  await servers.refresh();
  const wanted = isJsonObject(given) ? given.server : given;
  const items = servers.editorServers.map(({ name }) => ({ label: escapeQuickInput(name), name }));
  if (items.length === 0) throw new Error(t('VS Code starts none of your servers by itself.'));
  const { name } =
    items.find((item) => item.name === wanted) ??
    (await vscode.window.showQuickPick(items, { title: t('Which server?') })) ??
    {};
  if (name === undefined) return;

  const files = configFiles();
  for (const from of files.filter(({ label }) => label.endsWith(OWN_FILE))) {
    const to = files.find(
      ({ folder, label }) => folder === from.folder && label.endsWith(SHARED_FILE),
    );
    const { entry, inputs = [] } = movableEntry((await textIn(from.path)) ?? '', name) ?? {};
    if (!to || !entry?.dev) continue;
    if (movableEntry((await textIn(to.path)) ?? '', name))
      throw new Error(
        t('{file} has a server called {name} already. Remove one of the two.', {
          file: to.label,
          name: quoteServerName(name),
        }),
      );
    // The entry is added first, so that a failure leaves it in two files and not in none.
    await addEntries({ entries: { [name]: entry }, guessed: false, inputs }, to);
    await removeEntry(name, from);
  }
  await servers.refresh();
}
