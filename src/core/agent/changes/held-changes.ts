// Carries out the user's decision on changes that a sandbox has held back.
import { readManifest } from '../../changes/manifest.ts';
import { planReversal } from '../../changes/undo/plan.ts';
import { restore, StepFailed } from '../../changes/undo/restore.ts';
import type { VersionStore } from '../../changes/version-store.ts';
import type { ChatEvent, EventOf } from '../../chat/events.ts';
import { displayPaths } from '../../tools/receipts/display-paths.ts';
import { receiptOf } from '../../tools/receipts/receipt.ts';
import type { Agent } from '../agent.ts';
import { phrase, words } from '../../../base/l10n/phrase.ts';
import { WordedError } from '../../../base/errors/errors.ts';

/** A second click can arrive before the first has been logged. */
const deciding = new Set<string>();

/** Writes exactly what the card showed, and logs a receipt, so that it can be undone like any change. */
export function acceptHeld(agent: Agent, id: string): Promise<void> {
  return decide(agent, id, async (held, store) => {
    const { chat, env } = agent;
    const nameOf = displayPaths(env.workspace);
    const { rows } = await readManifest(store, held.manifest);
    const inverse = rows.map(({ changes: [{ file, before, after }] }) => ({
      file,
      before: after,
      after: before,
    }));
    const steps = await planReversal(inverse, store);
    const unsaved = env.workspace.unsaved();
    const outdated = steps.find(({ file, diverged }) => diverged || unsaved.includes(file));
    if (outdated)
      throw new WordedError(
        phrase(
          '{file} has been edited since, so this diff is out of date. Discard it, and ask for the change again.',
          { file: nameOf(outdated.file) },
        ),
      );

    const { recorder } = await env.changes();
    await recorder
      .asUser(
        steps.map(({ file }) => file),
        () => restore(steps, store),
      )
      .catch((error: unknown) => {
        if (!(error instanceof StepFailed)) throw error;
        throw new WordedError(
          phrase('Not written: {cause}.', { cause: words`${nameOf(error.file)}: ${error.words}` }),
        );
      });
    const written = rows.flatMap(({ changes }) => changes);
    const receipt = await receiptOf(
      id,
      written,
      { chat, store, workspace: env.workspace },
      held.call !== undefined,
    );
    chat.append({ ...receipt, accepted: true });
  });
}

export function discardHeld(agent: Agent, id: string): Promise<void> {
  return decide(agent, id, () => Promise.resolve(agent.chat.append({ type: 'discarded', id })));
}

export function undecidedHeld(events: readonly ChatEvent[]): EventOf<'held'>[] {
  const decided = new Set(
    events.flatMap((event) =>
      event.type === 'receipt' ? event.call : event.type === 'discarded' ? event.id : [],
    ),
  );
  return events.filter((event) => event.type === 'held').filter(({ id }) => !decided.has(id));
}

async function decide(
  { chat, env }: Agent,
  id: string,
  act: (held: EventOf<'held'>, store: VersionStore) => Promise<void>,
): Promise<void> {
  // The lock comes first, so that no file is written whose receipt could not be logged.
  const release = chat.log.hold();
  const held = undecidedHeld(chat.events).find((event) => event.id === id);
  if (!held || deciding.has(id)) return release();
  deciding.add(id);
  try {
    const store = (await env.changes()).storeOf(chat.log.id);
    await act(held, store);
    const manifest = await readManifest(store, held.manifest).catch(() => undefined);
    for (const { changes } of manifest?.rows ?? [])
      env.servers.named(held.server)?.dropHeld(changes[0].file);
  } finally {
    deciding.delete(id);
    release();
  }
}
