// Finding, renaming, exporting and deleting a workspace's chats.
import os from 'node:os';
import path from 'node:path';
import * as vscode from 'vscode';
import type { OpenChats } from '../../core/agent/open-chats.ts';
import { jsonOf, markdownOf } from '../../core/chat/export.ts';
import type { StoredChat } from '../../core/chat/history.ts';
import { ChatLock } from '../../core/chat/log/lock.ts';
import { Log } from '../../core/chat/log/log.ts';
import { search } from '../../core/chat/search.ts';
import { escapeQuickInput, quoted } from '../dialogs/escape.ts';
import { titleOf } from '../../core/chat/title.ts';
import { t, translations } from '../../base/l10n/translate.ts';

type Chosen = Pick<StoredChat, 'file' | 'title'>;
type Act = (openChats: OpenChats, chat: Chosen) => Promise<void>;

export function shownChat({ agent: { chat } }: OpenChats): Chosen {
  if (chat.log.length === 0) throw new Error(t('This chat is empty.'));
  return { file: chat.log.file, title: titleOf(chat.log.outline) };
}

/** Resolves to whether a chat was opened. The list is shown again after Rename or Delete. */
export async function browseChats(openChats: OpenChats): Promise<boolean> {
  for (;;) {
    const picked = await pickChat(openChats, await openChats.history.list());
    if (!picked) return false;
    if (!picked.act) {
      openChats.open(picked.chat.file);
      return true;
    }
    await picked.act(openChats, picked.chat);
    if (picked.act === exportChat) return false;
  }
}

export async function renameChat(openChats: OpenChats, { file, title }: Chosen): Promise<void> {
  const name = await vscode.window.showInputBox({
    title: t('Rename Chat'),
    value: title,
    ignoreFocusOut: true,
    validateInput: (value) => (value.trim() ? undefined : t('Give it a name.')),
  });
  if (name !== undefined) openChats.rename(file, name.trim());
}

export async function deleteChat(openChats: OpenChats, { file, title }: Chosen): Promise<void> {
  const detail = `${quoted(title)}\n\n${t('This cannot be undone.')}`;
  if (
    await vscode.window.showWarningMessage(
      t('Delete this chat and its trace?'),
      { modal: true, detail },
      t('Delete'),
    )
  )
    await openChats.remove(file);
}

export async function exportChat(openChats: OpenChats, { file, title }: Chosen): Promise<void> {
  const formats = [
    { label: 'Markdown', description: t('to read'), extension: 'md', textOf: markdownOf },
    {
      label: 'JSON',
      description: t('every event, with the trace'),
      extension: 'json',
      textOf: jsonOf,
    },
  ];
  const format = await vscode.window.showQuickPick(formats, { title: t('Export Chat') });
  if (!format) return;
  const text = format.textOf(openChats.agentIn(file)?.chat.log ?? Log.open(file));
  const stem =
    title
      .match(/[\p{L}\p{M}\p{N}]+/gu)
      ?.join('-')
      .slice(0, 40)
      .toWellFormed() ?? 'chat';
  const target = await vscode.window.showSaveDialog({
    title: t('Export Chat'),
    defaultUri: vscode.Uri.file(path.join(os.homedir(), `${stem}.${format.extension}`)),
    filters: { [format.label]: [format.extension] },
  });
  if (!target) return;
  await vscode.workspace.fs.writeFile(target, Buffer.from(text));
  await vscode.commands.executeCommand('vscode.open', target);
}

function pickChat(
  openChats: OpenChats,
  chats: StoredChat[],
): Promise<{ chat: StoredChat; act?: Act } | undefined> {
  const picker = vscode.window.createQuickPick<vscode.QuickPickItem & { chat: StoredChat }>();
  const buttons: (vscode.QuickInputButton & { act: Act })[] = [
    { iconPath: new vscode.ThemeIcon('edit'), tooltip: t('Rename'), act: renameChat },
    { iconPath: new vscode.ThemeIcon('export'), tooltip: t('Export'), act: exportChat },
    { iconPath: new vscode.ThemeIcon('trash'), tooltip: t('Delete'), act: deleteChat },
  ];
  const { language } = translations();
  const when = new Intl.DateTimeFormat(language === 'en' ? vscode.env.language : language, {
    dateStyle: 'medium',
    timeStyle: 'short',
  });
  const list = (query: string): void => {
    picker.items = search(chats, query).map((chat) => {
      const agent = openChats.agentIn(chat.file);
      const state = agent?.awaitsUser
        ? t('waits for you')
        : agent?.busy === true || new ChatLock(chat).isHeldElsewhere()
          ? t('running')
          : agent === openChats.agent && t('open');
      return {
        chat,
        label: escapeQuickInput(chat.title),
        description: [when.format(chat.written), state].filter(Boolean).join(' · '),
        detail: escapeQuickInput(chat.excerpt) || undefined,
        buttons,
        // The editor's own filter is bypassed, because it would match only the title.
        alwaysShow: true,
      };
    });
  };
  picker.title = t('Chats');
  picker.placeholder =
    chats.length > 0
      ? t('Search the chats of this workspace')
      : t('This workspace has no chats yet');
  list('');
  picker.show();
  return new Promise<{ chat: StoredChat; act?: Act } | undefined>((resolve) => {
    picker.onDidChangeValue(list);
    picker.onDidAccept(() => picker.selectedItems[0] && resolve(picker.selectedItems[0]));
    picker.onDidTriggerItemButton(({ item, button }) =>
      resolve({ chat: item.chat, act: buttons.find((known) => known === button)?.act }),
    );
    picker.onDidHide(() => resolve(undefined));
  }).finally(() => picker.dispose());
}
