import { untilAborted } from '../../mcp/abort.ts';
import { Chat } from '../chat/chat.ts';
import type { ChatEvent, Ending } from '../chat/events.ts';
import { messageOf, remedyOf } from '../chat/failure.ts';
import type { Change } from '../chat/live.ts';
import type { Log } from '../chat/log.ts';
import { closingEvents } from '../chat/recovery.ts';
import { parseRules, type Rule } from '../guard/rules.ts';
import { catalogOf, onlyReading, type Catalog } from '../tools/catalog.ts';
import { fileTools } from '../tools/files/tools.ts';
import { toolsOf } from '../tools/mcp.ts';
import { resultTools } from '../tools/results.ts';
import type { Tool } from '../tools/tool.ts';
import { instructionsFor } from './instructions.ts';
import { runTurn } from './loop.ts';
import { systemPrompt } from './prompt.ts';
import { awaitServers } from './startup.ts';
import type { Surroundings } from './surroundings.ts';

/** Runs the turns of one chat, one at a time. */
export class Agent {
  readonly chat: Chat;
  private readonly builtIns: Tool[];
  private running: Promise<void> | undefined;
  private stopping = new AbortController();

  constructor(
    log: Log,
    private readonly around: Surroundings,
    emit: (change: Change) => void,
  ) {
    this.chat = new Chat(log, emit, (value) => around.secrets.redactAll(value));
    this.builtIns = [...fileTools(around.workspace), ...resultTools(log.events)];
    this.close({ reason: 'interrupted' });
  }

  /** Aborts on Stop, which also ends what a server has asked between turns. */
  get signal(): AbortSignal {
    return this.stopping.signal;
  }

  /** Resolves when the turn has ended. Rejects only when it could not be logged. */
  async send(text: string): Promise<void> {
    await this.begin({ type: 'user', text });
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

  private begin(opening: ChatEvent): Promise<void> {
    if (this.running) throw new Error('A turn is running. Stop it, or wait until it ends.');
    this.close({ reason: 'interrupted' });
    this.chat.append(opening);
    this.chat.show({ type: 'servers', names: [] });
    this.running = this.turn(this.signal)
      .then((ending) => this.close(ending))
      .finally(() => {
        this.running = undefined;
        this.chat.show({ type: 'idle' });
      });
    return this.running;
  }

  private async turn(signal: AbortSignal): Promise<Ending> {
    const { chat, around } = this;
    const { servers, workspace, grants } = around;
    const settings = around.settings();
    try {
      const model = await untilAborted(around.models.open(settings.model, signal), signal);
      await awaitServers(chat, servers, signal);
      const instructions = await instructionsFor(
        chat,
        workspace,
        settings.instructions,
        model.window,
      );
      return await runTurn({
        chat,
        model,
        signal,
        grants,
        limits: settings,
        system: () => chat.redact(systemPrompt(workspace.folders(), servers.all, instructions)),
        catalog: () => this.catalog(),
        rules: () => this.rules(),
      });
    } catch (error) {
      if (signal.aborted) return { reason: 'stopped' };
      return { reason: 'failed', message: messageOf(error), remedy: remedyOf(error) };
    }
  }

  private catalog(): Catalog {
    const { servers, pins, secrets } = this.around;
    const { readOnly, readOnlyTools } = this.around.settings();
    const tools = [
      ...this.builtIns,
      ...servers.all.flatMap((server) => toolsOf(server, pins, secrets)),
    ];
    for (const { config } of servers.all) {
      const names = tools.flatMap(({ server, name, withheld }) =>
        withheld && server === config.name ? [name] : [],
      );
      if (names.length > 0)
        this.chat.notice(
          `"${config.name}" has changed these tools, which are withheld until you accept that: ${names.join(', ')}.`,
          'tools',
        );
    }
    return catalogOf(readOnly ? onlyReading(tools, readOnlyTools) : tools);
  }

  private rules(): Rule[] {
    const { rules, problems } = parseRules(this.around.settings().rules);
    for (const problem of problems) this.chat.notice(problem, 'settings');
    return rules;
  }

  private close(ending: Ending): void {
    for (const event of closingEvents(this.chat.events, ending)) this.chat.append(event);
  }
}
