import * as vscode from 'vscode';
import { t } from '../../../base/l10n/translate.ts';
import { limitsTools } from '../../../mcp/config/adding/foreign-entry.ts';
import type { Pasted } from '../../../mcp/config/parse-pasted.ts';
import type { Vault } from '../../../mcp/host.ts';
import { escapeQuickInput, quoteServerName } from '../../dialogs/escape.ts';
import { userSetting } from '../../settings.ts';
import type { ConfigFile } from '../../../core/servers/discovery.ts';
import { configFiles, textIn } from '../config-files.ts';
import { addEntries } from './entry-files.ts';
import { withSecretsStored, type InputScope } from '../../../core/servers/store-secrets.ts';

/** Saves pasted or imported entries without their secrets, in a file or else in the user's settings. */
export async function saveNewEntries(
  pasted: Pasted,
  vault: Vault,
  file?: ConfigFile,
): Promise<void> {
  await addEntries(await withSecretsStored(pasted, vault, await scopeOf(file)), file);
  for (const [name] of Object.entries(pasted.entries).filter(([, entry]) => limitsTools(entry)))
    void vscode.window.showWarningMessage(
      escapeQuickInput(
        t(
          'Rootbound does not apply the list of tools in the entry of {name}. Untick the tools that you do not want in the Servers view.',
          { name: quoteServerName(name) },
        ),
      ),
    );
  await vscode.commands.executeCommand('rootbound.servers.focus');
}

async function scopeOf(file: ConfigFile | undefined): Promise<InputScope> {
  if (!file) return { texts: [JSON.stringify(userSetting('servers'))] };
  const files = configFiles().filter(({ folder }) => folder === file.folder);
  const texts = await Promise.all(files.map(async ({ path }) => (await textIn(path)) ?? ''));
  return { folder: file.folder, texts };
}
