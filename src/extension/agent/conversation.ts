import fs from 'node:fs';
import path from 'node:path';
import { messageOf } from '../../mcp/errors.ts';
import { History } from '../chat/history.ts';
import type { Change } from '../chat/live.ts';
import { Log } from '../chat/log.ts';
import { Agent, type Cut } from './agent.ts';
import type { Surroundings } from './surroundings.ts';

/** `opened` means that another chat is shown now, and `elsewhere` that a hidden one is doing something else. */
export type Listener = (change: Change | { type: 'opened' } | { type: 'elsewhere' }) => void;

/** A window's chats: the one that it shows, and those that go on out of sight. */
export class Conversation {
  readonly history: History;
  private shown: Agent | undefined;
  private hidden: Agent[] = [];
  private readonly listeners = new Set<Listener>();
  /** Holds the name of the shown chat's file, for the next window. */
  private readonly bookmark: string;
  private marked: string | undefined;

  constructor(
    private readonly folder: string,
    private readonly around: Surroundings,
  ) {
    this.history = new History(folder);
    this.bookmark = path.join(folder, 'shown.v1');
  }

  get agent(): Agent {
    return (this.shown ??= this.reopen());
  }

  /** The shown one first. */
  get agents(): Agent[] {
    return [this.agent, ...this.hidden];
  }

  /** Of the chat with this id, or else of the one that is shown. */
  agentOf(id: string | undefined): Agent {
    return this.agents.find(({ chat }) => chat.log.id === id) ?? this.agent;
  }

  agentIn(file: string): Agent | undefined {
    return this.agents.find(({ chat }) => chat.log.file === file);
  }

  listen(listener: Listener): void {
    this.listeners.add(listener);
  }

  startNew(): void {
    if (this.agent.chat.events.length > 0) this.show(this.agentFor(Log.create(this.folder)));
  }

  /** `name` is that of a file among the workspace's chats. */
  open(name: string): void {
    const file = path.join(this.folder, path.basename(name));
    const held = this.agentIn(file);
    if (!held && !fs.existsSync(file)) throw new Error('That chat has been deleted.');
    this.show(held ?? this.agentFor(Log.open(file)));
  }

  /** Sends the message at `index` again, in a branch, so that what came after it stays as it is. */
  async resend(index: number, text?: string): Promise<void> {
    const { log, trace } = this.agent.chat;
    const message = log.events[index];
    if (message?.type !== 'user') return;

    const branch = this.agentFor(Log.create(this.folder, log.entries.slice(0, index)));
    branch.chat.append({ type: 'forked', from: path.basename(log.file) });
    const calls = branch.chat.events.flatMap((event) => (event.type === 'run' ? [event.call] : []));
    branch.chat.trace.inherit(trace, new Set(calls));
    this.show(branch);
    await branch.send(text ?? message.text, message.attachments);
  }

  rename(file: string, text: string): void {
    const chat = this.agentIn(file)?.chat ?? Log.open(file);
    chat.append({ type: 'title', text: this.around.secrets.redact(text) });
  }

  async remove(file: string): Promise<void> {
    const held = this.agentIn(file);
    await held?.stop();
    for (const app of held?.apps ?? []) await app.close();
    if (held === this.agent) this.startNew();
    this.hidden = this.hidden.filter((agent) => agent !== held);
    await this.history.remove(file);
  }

  async stopAll(as?: Cut): Promise<void> {
    await Promise.all([this.shown?.stop(as), ...this.hidden.map((agent) => agent.stop(as))]);
  }

  private show(next: Agent): void {
    this.hidden = this.agents.filter(
      (agent) => agent !== next && (agent.busy || agent.waits || agent.apps.size > 0),
    );
    this.shown = next;
    this.emit({ type: 'opened' });
    this.mark(next.chat.log);
  }

  private mark({ file }: Log): void {
    if (file === this.marked) return;
    this.marked = file;
    try {
      fs.writeFileSync(this.bookmark, path.basename(file));
    } catch {
      // The next window then opens another chat, and this one is still in the history.
    }
  }

  private reopen(): Agent {
    try {
      const name = fs.existsSync(this.bookmark) && fs.readFileSync(this.bookmark, 'utf8');
      const file = name && path.join(this.folder, name);
      const agent = this.agentFor(
        file && fs.existsSync(file) ? Log.open(file) : Log.create(this.folder),
      );
      if (agent.chat.events.length > 0) this.mark(agent.chat.log);
      return agent;
    } catch (error) {
      const agent = this.agentFor(Log.create(this.folder));
      agent.chat.notice(messageOf(error));
      return agent;
    }
  }

  private agentFor(log: Log): Agent {
    return new Agent(log, this.around, (change) => {
      if (this.shown?.chat.log === log) {
        if (change.type === 'event') this.mark(log);
        this.emit(change);
      } else if (this.shown && change.type === 'live') this.emit({ type: 'elsewhere' });
    });
  }

  private emit(change: Parameters<Listener>[0]): void {
    for (const listener of this.listeners) listener(change);
  }
}
