// Gives a receipt to what a server changes outside any call: when it starts, after it has answered,
// and when it stops.
import { randomUUID } from 'node:crypto';
import { messageOf } from '../../../base/errors.ts';
import { sealIfPending, type JournalOwner } from '../../../sandbox/journal/client.ts';
import type { Author, FileChange } from '../../../sandbox/journal/version.ts';
import { claimLeftovers, removeEpoch, takeEpoch } from '../../changes/epochs.ts';
import type { VersionStore } from '../../changes/version-store.ts';
import type { Chat } from '../../chat/chat.ts';
import { askAboutLoss } from '../../tools/receipts/loss-request.ts';
import { receiptOf } from '../../tools/receipts/receipt.ts';
import type { Environment } from '../environment.ts';
import type { OpenChats } from '../open-chats.ts';
import { phrase } from '../../../base/l10n/translate.ts';

const PREFIX = 'idle-';
/** The name of an epoch's folder has this much of the server's name. */
const NAME_LENGTH = 30;

type Context = Pick<Environment, 'changes' | 'workspace' | 'commandMachine'>;

export async function idleJournalOwner(
  server: string,
  env: Context,
  openChats: OpenChats,
): Promise<JournalOwner> {
  const changes = await env.changes();
  const owner = PREFIX + Buffer.from(server.slice(0, NAME_LENGTH)).toString('base64url');
  const chat = (): Chat => openChats.agent.chat;
  const report = (error: unknown): void =>
    openChats.announce({
      server,
      text: phrase('What "{server}" changed outside any call is not known, because {cause}.', {
        server,
        cause: messageOf(error),
      }),
    });
  await recoverIdleChanges(chat(), env).catch(report);
  return {
    nextEpoch: () => Promise.resolve(changes.nextEpoch(owner)),
    ask: (loss, signal) =>
      askAboutLoss({ chat: chat(), workspace: env.workspace, server }, loss, signal),
    record: ({ folder, last }) =>
      logEpoch(chat(), env, { server, closing: last || undefined }, folder).catch(report),
    watch: (tops) =>
      changes.recorder.watch(server, tops, (recording, servers) =>
        logChanges(chat(), env, { server: servers.join(', ') }, (store) =>
          recording.save(store),
        ).catch(report),
      ),
  };
}

/** Logs what servers had changed outside any call when an earlier window crashed. */
export async function recoverIdleChanges(chat: Chat, env: Context): Promise<void> {
  const { journals } = (await env.changes()).folders;
  for (const { folder, owner } of await claimLeftovers(journals, (each) =>
    each.startsWith(PREFIX),
  )) {
    const server = Buffer.from(owner.slice(PREFIX.length), 'base64url').toString();
    const wasSealed = await sealIfPending(folder, env.commandMachine.brokerScript);
    await logEpoch(chat, env, { server }, folder, wasSealed ? 'unknown' : undefined);
  }
}

interface Source {
  server: string;
  closing?: boolean;
}

async function logEpoch(
  chat: Chat,
  env: Context,
  source: Source,
  folder: string,
  by?: Author,
): Promise<void> {
  await logChanges(chat, env, source, (store) => takeEpoch(folder, store, [], by));
  await removeEpoch(folder);
}

async function logChanges(
  chat: Chat,
  { changes, workspace }: Context,
  source: Source,
  take: (store: VersionStore) => Promise<FileChange[]>,
): Promise<void> {
  const store = (await changes()).storeOf(chat.log.id);
  const found = (await take(store)).filter(({ by }) => by !== 'user');
  const receipt = await receiptOf(`idle_${randomUUID()}`, found, { chat, store, workspace });
  if (receipt.total > 0) chat.append({ ...receipt, ...source });
}
