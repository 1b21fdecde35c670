import { messageOf } from '../chat/failure.ts';
import type { Change } from '../chat/live.ts';
import { Log } from '../chat/log.ts';
import { Agent } from './agent.ts';
import type { Surroundings } from './surroundings.ts';

/** `opened` means that another chat has taken the place of the one before. */
export type Listener = (change: Change | { type: 'opened' }) => void;

/** The chat that a window shows: at first the workspace's latest, later whichever the user begins. */
export class Conversation {
  private open: Agent | undefined;
  private readonly listeners = new Set<Listener>();

  constructor(
    private readonly folder: string,
    private readonly around: Surroundings,
  ) {}

  get agent(): Agent {
    return (this.open ??= this.reopen());
  }

  listen(listener: Listener): void {
    this.listeners.add(listener);
  }

  async startNew(): Promise<void> {
    await this.agent.stop();
    if (this.agent.chat.events.length === 0) return;
    const log = Log.create(this.folder);
    log.touch();
    this.open = this.agentFor(log);
    this.emit({ type: 'opened' });
  }

  async close(): Promise<void> {
    await this.open?.stop();
  }

  private reopen(): Agent {
    try {
      const latest = Log.latest(this.folder);
      return this.agentFor(latest ? Log.open(latest) : Log.create(this.folder));
    } catch (error) {
      const agent = this.agentFor(Log.create(this.folder));
      agent.chat.notice(messageOf(error));
      return agent;
    }
  }

  private agentFor(log: Log): Agent {
    return new Agent(log, this.around, (change) => {
      if (this.open?.chat.log === log) this.emit(change);
    });
  }

  private emit(change: Parameters<Listener>[0]): void {
    for (const listener of this.listeners) listener(change);
  }
}
