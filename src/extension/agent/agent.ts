import { randomUUID } from 'node:crypto';
import { untilAborted } from '../../mcp/abort.ts';
import { Chat } from '../chat/chat.ts';
import type { Attachment, ChatEvent, Ending, JsonObject } from '../chat/events.ts';
import { messageOf, remedyOf } from '../chat/failure.ts';
import type { Change } from '../chat/live.ts';
import type { Log } from '../chat/log.ts';
import { closingEvents } from '../chat/recovery.ts';
import { offerOf } from '../tools/catalog.ts';
import { passAll } from '../tools/gate.ts';
import { instructionsFor } from './instructions.ts';
import { runTurn } from './loop.ts';
import { systemPrompt } from './prompt.ts';
import { awaitServers, reportServers } from './startup.ts';
import type { Surroundings } from './surroundings.ts';
import { Toolbox } from './toolbox.ts';

/** Runs the turns of one chat, one at a time. */
export class Agent {
  readonly chat: Chat;
  readonly tools: Toolbox;
  private running: Promise<Ending> | undefined;
  private stopping = new AbortController();

  constructor(
    log: Log,
    private readonly around: Surroundings,
    emit: (change: Change) => void,
  ) {
    this.chat = new Chat(log, emit, (value) => around.secrets.redactAll(value));
    this.tools = new Toolbox(this.chat, around);
    this.close({ reason: 'interrupted' });
  }

  /** Aborts on Stop, which also ends what a server has asked between turns. */
  get signal(): AbortSignal {
    return this.stopping.signal;
  }

  get busy(): boolean {
    return this.running !== undefined;
  }

  /** For an answer to a card. */
  get waits(): boolean {
    return this.chat.live.questions.length > 0;
  }

  /**
   * Begins a turn, or queues the message while one runs. Throws at once when the message cannot be
   * logged, and resolves when the turn and those queued behind it have ended.
   */
  send(text: string, attachments: Attachment[] = []): Promise<void> {
    const message = { text, ...(attachments.length > 0 && { attachments }) };
    if (!this.running) return this.begin({ type: 'user', ...message });
    this.chat.append({ type: 'queued', id: randomUUID(), ...message });
    return Promise.resolve();
  }

  /** The queue goes on by itself after an answer, and waits for this after anything else. */
  async sendQueued(): Promise<void> {
    const [next] = this.chat.queue;
    if (!next || this.running) return;
    const turn = this.send(next.text, next.attachments);
    this.chat.append({ type: 'unqueued', id: next.id });
    await turn;
  }

  /** One call by hand, with no model. Throws at once when it cannot begin. */
  run(alias: string, args: JsonObject): Promise<void> {
    const { chat, tools, around } = this;
    const catalog = tools.catalog('user');
    const tool = catalog.get(alias);
    if (!tool) throw new Error('That tool is not there any more.');
    const call = { type: 'call', id: `manual_${randomUUID()}`, name: alias, args } as const;
    return this.begin({ type: 'manual', call, offer: offerOf(alias, tool) }, async (signal) => {
      chat.show({ type: 'tools' });
      await passAll([call], { chat, catalog, signal, grants: around.grants, rules: tools.rules });
      return { reason: 'answered' };
    });
  }

  /** Continue and Retry: another turn with no new message. */
  async resume(): Promise<void> {
    const last = this.chat.events.findLast((event) => event.type === 'end');
    if (last && last.ending.reason !== 'answered' && !this.running)
      await this.begin({ type: 'resume' });
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.running?.catch(() => undefined);
    if (this.signal.aborted) this.stopping = new AbortController();
  }

  private begin(
    opening: ChatEvent,
    work = (signal: AbortSignal): Promise<Ending> => this.turn(signal),
  ): Promise<void> {
    if (this.running) throw new Error('A turn is running. Stop it, or wait until it ends.');
    this.close({ reason: 'interrupted' });
    this.chat.append(opening);
    this.chat.show({ type: 'servers', names: [] });
    const { signal } = this;
    const running = work(signal)
      .then((ending) => {
        this.close(ending);
        return ending;
      })
      .finally(() => {
        this.running = undefined;
        this.chat.show({ type: 'idle' });
      });
    this.running = running;
    return running.then(({ reason }) =>
      reason === 'answered' && !signal.aborted ? this.sendQueued() : undefined,
    );
  }

  private async turn(signal: AbortSignal): Promise<Ending> {
    const { chat, around } = this;
    const { servers, workspace, grants } = around;
    const settings = around.settings();
    try {
      const opening = around.models.open(settings.model, signal, (sent) => chat.traceRequest(sent));
      const model = await untilAborted(opening, signal);
      await awaitServers(chat, servers, signal);
      const instructions = await instructionsFor(
        chat,
        workspace,
        settings.instructions,
        model.window,
      );
      const ending = await runTurn({
        chat,
        model,
        signal,
        grants,
        limits: settings,
        system: () => chat.redact(systemPrompt(workspace.folders(), servers.all, instructions)),
        catalog: () => this.tools.catalog('model'),
        rules: this.tools.rules,
      });
      // Some were known from their last run, and not waited for.
      reportServers(chat, servers);
      const { attachments = [] } = chat.events.findLast((event) => event.type === 'user') ?? {};
      if (!model.seesImages() && attachments.some(({ kind }) => kind === 'image'))
        chat.notice(
          `${model.name} cannot see images, so it got your message without them.`,
          'model',
        );
      return ending;
    } catch (error) {
      if (signal.aborted) return { reason: 'stopped' };
      return { reason: 'failed', message: messageOf(error), remedy: remedyOf(error) };
    }
  }

  private close(ending: Ending): void {
    for (const event of closingEvents(this.chat.events, ending)) this.chat.append(event);
  }
}
