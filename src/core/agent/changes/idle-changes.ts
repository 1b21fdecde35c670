// Gives a receipt to what a server changes outside any call: when it starts, after it has answered,
// and when it stops.
import { randomUUID } from 'node:crypto';
import { causeIn } from '../../../base/errors/errors.ts';
import { sealIfPending, type JournalOwner } from '../../../sandbox/journal/client.ts';
import type { Author, FileChange } from '../../../sandbox/journal/version.ts';
import {
  claimLeftovers,
  ownerOfServer,
  putOffEpoch,
  removeEpoch,
  serverOf,
  takeEpoch,
} from '../../changes/epochs.ts';
import type { VersionStore } from '../../changes/version-store.ts';
import type { Chat } from '../../chat/chat.ts';
import type { Notice } from '../../chat/events.ts';
import { askAboutLoss } from '../../tools/receipts/loss-request.ts';
import { receiptOf } from '../../tools/receipts/receipt.ts';
import type { Environment } from '../environment.ts';
import { phrase } from '../../../base/l10n/phrase.ts';

type Context = Pick<Environment, 'changes' | 'workspace' | 'commandMachine'>;

export async function idleJournalOwner(
  server: string,
  env: Context,
  openChats: { agent: { chat: Chat }; announce(notice: Notice): void },
): Promise<JournalOwner> {
  const changes = await env.changes();
  const owner = ownerOfServer(server);
  const chat = (): Chat => openChats.agent.chat;
  const report = (error: unknown): void =>
    openChats.announce({
      server,
      text: phrase('What "{server}" changed outside any call is not known, because {cause}.', {
        server,
        cause: causeIn(error),
      }),
    });
  await recoverChanges(chat(), env);
  return {
    nextEpoch: () => Promise.resolve(changes.nextEpoch(owner)),
    ask: (loss, signal) =>
      askAboutLoss({ chat: chat(), workspace: env.workspace, server }, loss, signal),
    record: ({ folder, last, isDoubtful }) =>
      logEpoch(
        chat(),
        env,
        { server, closing: last || undefined },
        folder,
        isDoubtful ? 'unknown' : undefined,
      ).catch(report),
    watch: (tops) =>
      changes.recorder.watch(server, tops, (recording, servers) =>
        logChanges(chat(), env, { server: servers.join(', ') }, (store) =>
          recording.save(store),
        ).catch(report),
      ),
  };
}

/** Logs the changes that a crash or a full disk has kept off a receipt. What fails is tried again later. */
export async function recoverChanges(chat: Chat, env: Context): Promise<void> {
  const { journals } = (await env.changes()).folders;
  for (const { folder, owner } of await claimLeftovers(
    journals,
    (each) => serverOf(each) !== undefined,
  )) {
    const isLate = await sealIfPending(folder, env.commandMachine.brokerScript);
    const source = { server: serverOf(owner) ?? '', recovered: true };
    await logEpoch(chat, env, source, folder, isLate ? 'unknown' : undefined).catch(
      () => undefined,
    );
  }
}

interface Source {
  server: string;
  closing?: boolean;
  recovered?: boolean;
}

async function logEpoch(
  chat: Chat,
  env: Context,
  source: Source,
  folder: string,
  by?: Author,
): Promise<void> {
  try {
    await logChanges(chat, env, source, (store) => takeEpoch(folder, store, [], by));
  } catch (error) {
    await putOffEpoch(folder, source.server);
    throw error;
  }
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
