// All that one chat's commands have in common: /tmp, localhost, and those of them that keep running.
import type { AddressInfo } from 'node:net';
import { isDeepStrictEqual } from 'node:util';
import { causeIn, WordedError } from '../../../base/errors/errors.ts';
import { phrase, words, type Words } from '../../../base/l10n/phrase.ts';
import { realPath } from '../../../base/real-paths.ts';
import type { EffectivePolicy } from '../../../mcp/effective-policy.ts';
import type { HeldChange } from '../../../sandbox/broker/mailbox.ts';
import type { JournalOwner } from '../../../sandbox/journal/client.ts';
import { NOBODY, type Requester } from '../../../sandbox/network/approvals.ts';
import { SharedSpace } from '../../../sandbox/shared-space.ts';
import type { Chat } from '../../chat/chat.ts';
import type { Notice, Result } from '../../chat/events.ts';
import { BUILT_IN } from '../../permissions/fingerprint.ts';
import { hostRequester } from '../access/host-requests.ts';
import { logHeld, type HeldContext } from '../receipts/held.ts';
import type { RunContext } from '../tool.ts';
import { AccessRequests, repositoryNeeds } from './access-requests.ts';
import { BackgroundCommand } from './background.ts';
import { commandPolicy, isNarrower, type CommandContext } from './policy.ts';
import type { Setting } from './shell.ts';
import { StartedCommand, type Order } from './started.ts';

const MAX_RUNNING = 8;
const MAX_TOLD_HOSTS = 20;
const REVIEW_MS = 500;
/** The call that starts a command waits this long at most, so that an immediate failure is its result. */
const FIRST_OUTPUT_MS = 1500;
const GRACE_MS = 700;
const LABEL_LENGTH = 60;
const ACCESS_CHANGED = phrase('It was ended, because the access of commands has changed.');

export interface SessionContext extends CommandContext, HeldContext {
  chat: Chat;
  isReadOnlyMode: () => boolean;
  /** Resolves to whoever gives receipts to what a command changes outside any call. */
  journalOwnerFor: (label: string, announce: (notice: Notice) => void) => Promise<JournalOwner>;
}

/** Each mode has its own, so that a read-only command can leave nothing for one that writes. */
type Commons = Pick<Setting, 'filled'> & { space: SharedSpace };

export class CommandSession {
  private readonly commons: Record<'writing' | 'readOnly', Commons>;
  private readonly requests: AccessRequests;
  private readonly commands = new Map<string, BackgroundCommand>();
  /** The commands that the panel lists. One that has ended by itself stays until the user has seen that. */
  private readonly listed = new Set<BackgroundCommand>();
  private awaited = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly context: SessionContext) {
    const create = (): Commons => ({
      space: new SharedSpace(context.commandMachine, NOBODY),
      filled: new Set(),
    });
    this.commons = { writing: create(), readOnly: create() };
    this.requests = new AccessRequests(context.chat, context);
  }

  get running(): BackgroundCommand[] {
    return [...this.commands.values()].filter(({ isRunning }) => isRunning);
  }

  /** Offers the rest of the repository. Call this first, because a sandbox cannot grow once it runs. */
  async offerRepository(cwd: string, policy: EffectivePolicy, signal: AbortSignal): Promise<void> {
    const { home } = this.context.commandMachine;
    const needs = policy.kind === 'confined' ? repositoryNeeds(cwd, policy, home) : [];
    const paths = needs.map(({ target }) => target);
    if (paths.length > 0) await this.requests.ask({ need: 'repository', paths }, signal);
  }

  async runToEnd(order: Order, policy: EffectivePolicy, run: RunContext): Promise<Result> {
    const started = await this.prepare(order, policy, run.journalOwner, run);
    const onOutput = (): void => run.onProgress({ done: 0, output: started.output.live() });
    const locked = new AbortController();
    const watchMode = (): void => {
      if (!order.readOnly && this.context.isReadOnlyMode()) locked.abort();
    };
    const timer = setInterval(watchMode, REVIEW_MS);
    watchMode();
    this.awaited++;
    const exit = await started
      .run(run, this.requests, { signal: AbortSignal.any([run.signal, locked.signal]), onOutput })
      .finally(async () => {
        clearInterval(timer);
        this.awaited--;
        const held = await started.shell.release();
        run.onHeld?.(held);
      });
    await started.hideValues();
    const wasLocked = exit.type === 'stopped' && locked.signal.aborted;
    return started.resultOf(started.output.final(), exit, wasLocked ? ACCESS_CHANGED : undefined);
  }

  async runInBackground(order: Order, policy: EffectivePolicy, run: RunContext): Promise<Result> {
    const { chat, workspace, journalOwnerFor } = this.context;
    if (this.running.length >= MAX_RUNNING)
      throw new WordedError(
        phrase('{count} commands run in the background already. Stop one first.', {
          count: MAX_RUNNING,
        }),
      );
    const label = chat.redact(order.command).slice(0, LABEL_LENGTH).toWellFormed();
    const owner = await journalOwnerFor(label, ({ text }) => this.tell(text));
    const started = await this.prepare(order, policy, owner, run);
    const { confinement, release } = started.shell;
    const folders = workspace.folders().flatMap(({ path }) => realPath(path) ?? []);
    const watch = confinement ? undefined : await owner.watch(folders);
    const showHeld = (held: HeldChange[]): Promise<unknown> =>
      logHeld(chat, { server: label }, held, this.context).catch((error: unknown) =>
        this.tell(causeIn(error)),
      );
    confinement?.mailbox.onHeld(() => void showHeld(confinement.mailbox.collectHeld()));

    const id = String(this.commands.size + 1);
    const call = { requester: this.requesterFor(label, run, () => command) };
    const command: BackgroundCommand = new BackgroundCommand(id, started, (signal) =>
      started
        .run(call, this.requests, { signal, onOutput: () => undefined, graceMs: GRACE_MS })
        .finally(async () => {
          await showHeld(await release());
          await watch?.close();
        }),
    );
    this.commands.set(id, command);
    this.listed.add(command);
    this.timer ??= setInterval(() => this.review(), REVIEW_MS).unref();
    void command.ended.then(() => this.review());

    const isListening = (): boolean => (this.review(), command.ports.length > 0);
    await command.waitFor(isListening, FIRST_OUTPUT_MS, run.signal);
    // A command that waits on a card has not had its time yet.
    if (started.isAsking) {
      await command.waitFor(() => !started.isAsking, Infinity, run.signal);
      await command.waitFor(isListening, FIRST_OUTPUT_MS, run.signal);
    }
    // This call's result tells how it ended, and Stop takes back a start that it has interrupted.
    if (run.signal.aborted || !command.isRunning) await this.stop(id);
    return command.report(run.requester);
  }

  /** Waits for new output if there is none, but not while a message from the user waits too. */
  async readOutput(id: string | undefined, seconds: number, run: RunContext): Promise<Result> {
    const command = this.find(id);
    const isReady = (): boolean =>
      command.started.output.hasNew || this.context.chat.interjected.aborted;
    await command.waitFor(isReady, seconds * 1000, run.signal);
    this.review();
    return command.report(run.requester);
  }

  /** Without an id, this finds the only command that runs, or else the only one that has run. */
  find(id: string | undefined): BackgroundCommand {
    const all = [...this.commands.values()];
    const { running } = this;
    const candidates = running.length > 0 ? running : all.slice(-1);
    const found =
      id === undefined ? candidates.length === 1 && candidates[0] : this.commands.get(id);
    if (found) return found;
    const list = running.map(
      (each) => `${each.id} (${each.started.order.command.slice(0, LABEL_LENGTH)})`,
    );
    throw new WordedError(
      list.length > 0
        ? phrase('Give the id of one of these commands: {list}.', { list: list.join(', ') })
        : phrase('No command runs in the background. They all end when the window closes.'),
    );
  }

  /** Ends a command if it still runs, and takes it off the panel. */
  async stop(id: string, why?: Words): Promise<void> {
    const command = this.commands.get(id);
    if (!command) return;
    await command.stop(why);
    this.listed.delete(command);
    this.review();
  }

  /** Resolves to the address on the user's own loopback at which a command's port can be opened. */
  async addressOf(port: number): Promise<string> {
    const command = this.running.find(({ ports }) => ports.includes(port));
    if (!command)
      throw new WordedError(phrase('Nothing listens on port {port} any more.', { port }));
    const { space } = this.commonsOf(command.started.order.readOnly);
    const opening = command.forwards.get(port) ?? space.forward(port);
    command.forwards.set(port, opening);
    const address = (await opening)?.address() as AddressInfo | undefined;
    return `http://localhost:${address?.port ?? port}/`;
  }

  /** Gives receipts to what the running commands have changed so far. */
  async reportChanges(): Promise<void> {
    for (const { started } of this.running) await started.shell.confinement?.journal?.flush();
  }

  async close(): Promise<void> {
    await Promise.all([...this.commands.keys()].map((id) => this.stop(id)));
    await Promise.all(Object.values(this.commons).map(({ space }) => space.close()));
  }

  private commonsOf(readOnly: boolean): Commons {
    return readOnly ? this.commons.readOnly : this.commons.writing;
  }

  private async prepare(
    order: Order,
    policy: EffectivePolicy,
    journalOwner: JournalOwner | undefined,
    run: RunContext,
  ): Promise<StartedCommand> {
    // A command of the other mode ends now, and not at the next review, so that the two never overlap.
    for (const command of this.running)
      if (command.started.order.readOnly !== order.readOnly) await command.stop(ACCESS_CHANGED);
    const { readOnly } = order;
    const { signal } = run;
    const setting = { ...this.commonsOf(readOnly), readOnly, journalOwner, idle: NOBODY, signal };
    const started = await StartedCommand.prepare(order, policy, setting, this.context);
    const { effectivePolicy: effective } = started;
    if (effective !== policy) run.onNotice(words`run_command: ${effective.notes.at(-1) ?? ''}`);
    return started;
  }

  private requesterFor(
    label: string,
    run: RunContext,
    command: () => BackgroundCommand,
  ): Requester {
    const { ledger, chat } = this.context;
    const told = new Set<string>();
    const asker = { ledger, chat: () => chat, ...BUILT_IN, dangerOfHost: run.dangerOfHost };
    return hostRequester(asker, (contact) => {
      // The filter cannot tell whose a connection is, and a call that runs shows them all.
      if (this.awaited > 0) return;
      const { host, outcome } = contact;
      command().noteContact(contact);
      if (outcome !== 'contacted' || told.has(host) || told.size >= MAX_TOLD_HOSTS) return;
      told.add(host);
      this.tell(phrase('Outside any call, "{server}" contacted {host}.', { server: label, host }));
    });
  }

  /** Brings the panel's list up to date, and ends what the user no longer allows. */
  private review(): void {
    const { running, context } = this;
    const readOnly = context.isReadOnlyMode();
    const policy = running.length > 0 ? commandPolicy({ ...context, readOnly }) : undefined;
    const open = policy ? this.commonsOf(readOnly).space.listeningPorts() : new Set();
    for (const command of this.listed) {
      const { confinement } = command.started.shell;
      const reports = command.isRunning ? (confinement?.mailbox.readReports() ?? []) : [];
      command.ports = reports.flatMap((each) =>
        each.type === 'listen' && open.has(each.port) ? each.port : [],
      );
      const exposed = confinement?.journal?.exposed;
      const { order, policy: given } = command.started;
      if (order.readOnly !== readOnly || (policy && isNarrower(policy, given)))
        void command.stop(ACCESS_CHANGED);
      else if (exposed)
        void command.stop(
          phrase('It was ended, because undo cannot keep a copy of {file}.', { file: exposed }),
        );
    }
    this.commons.writing.space.filter?.review();
    if (!policy) {
      clearInterval(this.timer);
      this.timer = undefined;
    }
    const listed = [...this.listed]
      .map((command) => command.describe())
      .map((each) => ({ ...each, command: context.chat.redact(each.command) }));
    if (!isDeepStrictEqual(listed, context.chat.live.commands)) context.chat.setCommands(listed);
  }

  private tell(text: Words): void {
    try {
      this.context.chat.notice(text);
    } catch {
      // Another window may be writing to the chat, which must not end the command.
    }
  }
}
