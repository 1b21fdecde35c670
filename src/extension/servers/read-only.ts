import * as vscode from 'vscode';
import type { Server } from '../../mcp/server.ts';
import { matchesWildcards } from '../../core/permissions/rules.ts';
import { saveSetting, userSetting } from '../settings.ts';
import { readOnlyToolsAfter } from '../../core/permissions/read-only-tools.ts';
import { escapeQuickInput } from '../dialogs/escape.ts';
import { t } from '../../base/l10n/translate.ts';

/**
 * Edits `rootbound.readOnlyTools`. A name with a star in it is left out, because it would be a
 * pattern.
 */
export async function markReadOnlyTools(servers: readonly Server[]): Promise<void> {
  const marked = userSetting('readOnlyTools');
  const items = servers
    .flatMap(({ config, listing }) =>
      (listing?.tools ?? []).map(({ name, annotations }) => {
        const id = `${config.name}/${name}`;
        const description = annotations?.readOnlyHint
          ? t('the server says that it only reads')
          : '';
        return {
          id,
          label: escapeQuickInput(id),
          description,
          picked: marked.some((pattern) => matchesWildcards(pattern, id)),
        };
      }),
    )
    .filter(({ id }) => !id.includes('*'));
  const chosen = await vscode.window.showQuickPick(items, {
    title: t('Tools that only read'),
    placeHolder: t('Read-only mode offers these, and they may run at the same time'),
    canPickMany: true,
  });
  if (!chosen) return;
  const idsOf = (rows: typeof items): string[] => rows.map(({ id }) => id);
  await saveSetting('readOnlyTools', readOnlyToolsAfter(marked, idsOf(items), idsOf(chosen)));
}
