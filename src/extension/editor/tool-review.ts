import * as vscode from 'vscode';
import type { Connection } from '../../mcp/connection.ts';
import { visible } from '../../mcp/visible.ts';
import type { Surroundings } from '../agent/surroundings.ts';
import type { Changed } from '../guard/pins.ts';
import { matchesWildcards } from '../guard/rules.ts';
import type { Documents } from './documents.ts';
import { nameOf, plain } from './plain.ts';
import { listSetting, saveSetting } from './settings.ts';

/** Shows each server's changed tools in a diff. What is accepted is what the diff showed. */
export async function reviewChangedTools(
  { servers, pins, grants }: Surroundings,
  documents: Documents,
): Promise<void> {
  const pending = servers.all
    .map(({ config, listing }) => ({
      config,
      changed: listing ? pins.changed(config, listing.tools) : [],
    }))
    .filter(({ changed }) => changed.length > 0);
  if (pending.length === 0)
    void vscode.window.showInformationMessage('No running server has changed a tool.');

  for (const { config, changed } of pending) {
    const side = (which: keyof Changed): vscode.Uri =>
      documents.put(
        `${config.name}.json`,
        which,
        visible(
          JSON.stringify(
            changed.map((change) => change[which]),
            null,
            2,
          ),
        ),
      );
    await vscode.commands.executeCommand(
      'vscode.diff',
      side('pinned'),
      side('current'),
      plain(`${config.name}: pinned ↔ changed tools`),
    );
    const choice = await vscode.window.showWarningMessage(
      plain(
        `Accept the changes that ${nameOf(config.name)} has made to ${changed.length === 1 ? 'a tool' : `${changed.length} tools`}?`,
      ),
      'Accept All',
      'Choose…',
      'Stop Pinning',
    );
    if (!choice) return;
    const items = changed.map(({ current }) => ({ label: plain(current.name), current }));
    const accepted =
      choice === 'Choose…'
        ? await vscode.window.showQuickPick(items, { title: 'Tools to accept', canPickMany: true })
        : items;
    if (choice === 'Stop Pinning')
      grants.add({ type: 'unpinned', server: config.name, identity: config.identity });
    pins.accept(
      config,
      (accepted ?? []).map(({ current }) => current),
    );
  }
}

/** Edits `rootbound.readOnlyTools`. Patterns, and the tools of servers that are not running, stay. */
export async function markReadOnlyTools(servers: readonly Connection[]): Promise<void> {
  const marked = listSetting('readOnlyTools');
  const items = servers.flatMap(({ config, listing }) =>
    (listing?.tools ?? []).map(({ name, annotations }) => {
      const id = `${config.name}/${name}`;
      const description = annotations?.readOnlyHint ? 'the server says that it only reads' : '';
      // A name with a star in it would be a pattern.
      return {
        id: id.replaceAll('*', ''),
        label: plain(id),
        description,
        picked: marked.some((pattern) => matchesWildcards(pattern, id)),
      };
    }),
  );
  const chosen = await vscode.window.showQuickPick(items, {
    title: 'Tools that read-only mode offers',
    canPickMany: true,
  });
  if (!chosen) return;
  const others = marked.filter((pattern) => !items.some(({ id }) => id === pattern));
  await saveSetting('readOnlyTools', [...others, ...chosen.map(({ id }) => id)]);
}
