import { messageOf } from '../../../base/errors/errors.ts';
import { sealIfPending } from '../../../sandbox/journal/client.ts';
import type { FileChange } from '../../../sandbox/journal/version.ts';
import { claimLeftovers, ownerOfCall, removeEpoch, takeEpoch } from '../../changes/epochs.ts';
import type { Chat } from '../../chat/chat.ts';
import { receiptOf } from '../../tools/receipts/receipt.ts';
import type { Environment } from '../environment.ts';
import { phrase } from '../../../base/l10n/translate.ts';

/** Gives receipts to the calls that were running when the host crashed. Never rejects. */
export async function recoverReceipts(
  chat: Chat,
  env: Environment,
  calls: readonly string[],
): Promise<void> {
  try {
    for (const call of calls) await recoverReceipt(chat, env, call);
  } catch (error) {
    try {
      chat.notice(
        phrase('What the interrupted call changed is not known, because {cause}.', {
          cause: messageOf(error),
        }),
      );
    } catch {
      // The chat cannot be written at all, which the next message will report.
    }
  }
}

async function recoverReceipt(chat: Chat, env: Environment, call: string): Promise<void> {
  const changes = await env.changes();
  const store = changes.storeOf(chat.log.id);
  const log = async (found: FileChange[]): Promise<void> => {
    const receipt = await receiptOf(call, found, { chat, store, workspace: env.workspace });
    chat.append({ ...receipt, recovered: true });
  };
  await changes.recorder.recover(chat.log.id, call, async (recording) =>
    log(await recording.save(store)),
  );

  const owner = ownerOfCall(chat.log.id, call);
  const epochs = await claimLeftovers(changes.folders.journals, (other) => other === owner);
  let found: FileChange[] = [];
  for (const { folder } of epochs) {
    const wasSealed = await sealIfPending(folder, env.commandMachine.brokerScript);
    found = await takeEpoch(folder, store, found, wasSealed ? 'unknown' : undefined);
  }
  if (epochs.length > 0) await log(found);
  for (const { folder } of epochs) await removeEpoch(folder);
}
