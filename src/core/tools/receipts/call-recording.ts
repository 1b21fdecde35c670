// The gate's side of receipts. A Linux sandbox keeps a journal of its own changes. For any other call
// that can write, the disk is compared with a snapshot.
import { untilAborted } from '../../../base/abort.ts';
import { causeIn } from '../../../base/errors/errors.ts';
import type { JsonObject } from '../../../base/json.ts';
import type { EndedEpoch, JournalOwner, Watch } from '../../../sandbox/journal/client.ts';
import type { EpochStart, Loss } from '../../../sandbox/journal/protocol.ts';
import type { FileChange } from '../../../sandbox/journal/version.ts';
import type { Changes } from '../../changes/changes.ts';
import { ownerOfCall, putOffEpoch, removeEpoch, takeEpoch } from '../../changes/epochs.ts';
import type { Recording } from '../../changes/snapshots/recording.ts';
import { textResult, type Receipt, type Result } from '../../chat/events.ts';
import { noteOfReceipt } from '../../chat/receipt-text.ts';
import type { GateContext } from '../gate-context.ts';
import type { Tool } from '../tool.ts';
import { displayPaths } from './display-paths.ts';
import { askAboutLoss } from './loss-request.ts';
import { receiptOf } from './receipt.ts';
import { joinWords, phrase, words, type Words } from '../../../base/l10n/phrase.ts';
import { lossesIn, readOnlyPathsIn } from '../../changes/snapshots/snapshot.ts';

/** A snapshot that takes longer than this shows under its call. */
const SLOW_MS = 1500;

export class CallRecording implements JournalOwner {
  /** After Stop nobody waits for a server's call. This settles once it has all that the call changed. */
  ended: Promise<unknown> | undefined;
  private snapshot: { changes: Changes; recording: Recording } | undefined;
  private failure: Words | undefined;
  private readonly epochs: EndedEpoch[] = [];
  private hasJournal = false;
  private refused: string | undefined;

  constructor(
    private readonly call: string,
    private readonly tool: Pick<Tool, 'server' | 'name' | 'builtIn'>,
    private readonly context: GateContext,
  ) {}

  /** Takes the snapshot, if the call needs one. Resolves to a result if the call will not run. */
  async begin(tool: Tool, args: JsonObject): Promise<Result | undefined> {
    await this.releaseSnapshot();
    if (tool.effect === 'write') await this.context.recoverChanges();
    const tops = [...new Set(await tool.writesTo?.(args))];
    const changes = tops.length > 0 ? await this.context.changes() : undefined;
    if (!changes?.limits().enabled) return undefined;
    await this.takeSnapshot(changes, tops);

    // An edit is sure to change its file. What else is left uncopied is read-only to a confined call.
    const gaps = tool.acts === 'edit' ? lossesIn(this.snapshot?.recording.snapshots ?? []) : [];
    const losses = this.snapshot
      ? gaps
      : tops.map((file) => ({ file, gap: 'full' as const, cause: this.failure }));
    for (const loss of losses)
      if (!(await this.ask(loss, this.context.signal))) {
        this.context.signal.throwIfAborted();
        return textResult('denied', this.noteOfRefusal() ?? '');
      }
    return undefined;
  }

  async nextEpoch(): Promise<EpochStart> {
    const start = (await this.context.changes()).nextEpoch(
      ownerOfCall(this.context.chat.log.id, this.call),
    );
    this.hasJournal = start.limits !== undefined;
    return start;
  }

  async ask(loss: Loss, signal: AbortSignal): Promise<string | undefined> {
    const { server, name } = this.tool;
    const either = AbortSignal.any([signal, this.context.signal]);
    const asker = { ...this.context, server, tool: name };
    const allowed = await askAboutLoss(asker, loss, either).catch(() => undefined);
    if (!allowed) this.refused = loss.file;
    return allowed;
  }

  /** The call's own snapshot covers a command that keeps no journal. */
  watch(): Promise<Watch> {
    const uncopied = readOnlyPathsIn(this.snapshot?.recording.snapshots ?? []);
    return Promise.resolve({ uncopied, close: () => Promise.resolve() });
  }

  record(epoch: EndedEpoch): Promise<void> {
    this.epochs.push(epoch);
    return Promise.resolve();
  }

  /**
   * Logs the receipt, and resolves to the note that the model gets of it. `unfinished` means that the
   * server never said that the call was over.
   */
  async finish(unfinished: boolean): Promise<Words | undefined> {
    const receipt = await this.receipt().catch((error: unknown) => this.failed(causeIn(error)));
    if (receipt && unfinished && !this.hasJournal)
      receipt.failure ??= phrase('the server may have gone on after the call');
    let isRecorded = false;
    try {
      if (receipt) this.context.chat.append(receipt);
      isRecorded = !receipt?.failure;
    } finally {
      const { builtIn, name, server } = this.tool;
      for (const { folder } of this.epochs)
        await (isRecorded ? removeEpoch(folder) : putOffEpoch(folder, builtIn ? name : server));
    }
    const refusal = this.noteOfRefusal();
    return joinWords([refusal && words`[${refusal}]`, receipt && noteOfReceipt(receipt)], ' ');
  }

  async releaseSnapshot(): Promise<void> {
    const { snapshot } = this;
    [this.snapshot, this.failure] = [undefined, undefined];
    await snapshot?.changes.recorder.release(snapshot.recording).catch(() => undefined);
  }

  private async takeSnapshot(changes: Changes, tops: string[]): Promise<void> {
    const { chat, signal } = this.context;
    const progress = { done: 0, message: phrase('Taking a snapshot for undo…') };
    const timer = setTimeout(() => chat.setProgress(this.call, progress), SLOW_MS);
    const beginning = changes.recorder.begin(chat.log.id, this.call, tops);
    try {
      this.snapshot = { changes, recording: await untilAborted(beginning, signal) };
    } catch (error) {
      // After a Stop the snapshot goes on, so that the next call does not have to start it over.
      beginning.then((recording) => changes.recorder.release(recording)).catch(() => undefined);
      signal.throwIfAborted();
      this.failure = causeIn(error);
    } finally {
      clearTimeout(timer);
      chat.setProgress(this.call, undefined);
    }
  }

  private async receipt(): Promise<Receipt | undefined> {
    const { snapshot, context } = this;
    if (!snapshot && !this.hasJournal)
      return this.failure === undefined ? undefined : this.failed(this.failure);
    const store = (await context.changes()).storeOf(context.chat.log.id);
    const failure = await snapshot?.changes.recorder.end(snapshot.recording);
    let changes: FileChange[] = (await snapshot?.recording.save(store)) ?? [];
    for (const epoch of this.epochs) changes = await takeEpoch(epoch, store, changes);
    return { failure, ...(await receiptOf(this.call, changes, { ...context, store }, true)) };
  }

  private noteOfRefusal(): Words | undefined {
    const path = this.refused && displayPaths(this.context.workspace)(this.refused);
    return (
      path &&
      phrase(
        'A change to {path} could not be undone, and the user has not allowed it. Do not try another way.',
        { path },
      )
    );
  }

  private failed(failure: Words): Receipt {
    return { type: 'receipt', call: this.call, files: [], total: 0, undoable: 0, failure };
  }
}

/** Takes the first snapshot while a call's card waits. Never rejects. */
export async function prepareSnapshot(
  tool: Tool,
  args: JsonObject,
  context: GateContext,
): Promise<void> {
  try {
    const tops = tool.acts === 'edit' ? [] : [...new Set(await tool.writesTo?.(args))];
    const changes = tops.length > 0 ? await context.changes() : undefined;
    if (changes?.limits().enabled) await changes.recorder.prepare(tops);
  } catch {
    // The call's own snapshot meets the same failure, and asks the user.
  }
}
