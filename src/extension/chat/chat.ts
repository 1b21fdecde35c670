import { randomUUID } from 'node:crypto';
import type { ChatEvent, Remedy } from './events.ts';
import type {
  Activity,
  Answer,
  AnswerTo,
  Change,
  Fragment,
  Live,
  Progress,
  Question,
} from './live.ts';
import type { Log } from './log.ts';

/** One conversation: its log, what is in flight, and a stream of changes to both. */
export class Chat {
  private fragments: Fragment[] = [];
  private state: Live = { activity: { type: 'idle' }, questions: [], progress: [] };
  private readonly answers = new Map<string, (answer: Answer) => void>();
  private readonly noticed = new Set<string>();

  constructor(
    readonly log: Log,
    private readonly emit: (change: Change) => void,
    /** Everything passes through this on its way to the log and the panel. */
    readonly redact: <T>(value: T) => T,
  ) {}

  get events(): readonly ChatEvent[] {
    return this.log.events;
  }

  /** The reply that is streaming, so far. */
  get draft(): readonly Fragment[] {
    return this.fragments;
  }

  get live(): Live {
    return this.state;
  }

  append(given: ChatEvent): void {
    const event = this.redact(given);
    this.log.append(event);
    if (event.type === 'reply' || event.type === 'end') this.fragments = [];
    this.emit({ type: 'event', event });
    if (event.type === 'result') this.report(event.call, undefined);
  }

  /** Tells the user about a lasting problem, once rather than on every turn. */
  notice(text: string, remedy?: Remedy, server?: string): void {
    if (this.noticed.has(text)) return;
    this.noticed.add(text);
    this.append({ type: 'notice', text, remedy, server });
  }

  stream(fragment: Fragment): void {
    const last = this.fragments.at(-1);
    if (last?.type === fragment.type) last.text += fragment.text;
    else this.fragments.push({ ...fragment });
    this.emit({ type: 'fragment', fragment });
  }

  show(activity: Activity): void {
    this.update({ activity });
  }

  report(call: string, progress: Progress | undefined): void {
    const others = this.state.progress.filter((entry) => entry.call !== call);
    if (progress) this.update({ progress: [...others, { ...this.redact(progress), call }] });
    else if (others.length < this.state.progress.length) this.update({ progress: others });
  }

  /** Shows a card until the user answers it. Rejects, and takes the card away, on abort. */
  async ask<Asked extends Question>(
    question: Asked,
    signal: AbortSignal,
  ): Promise<AnswerTo<Asked['type']>> {
    signal.throwIfAborted();
    const id = randomUUID();
    const dismiss = (): void => this.answer(id, { type: 'deny' });
    signal.addEventListener('abort', dismiss);
    const answer = await new Promise<Answer>((resolve) => {
      this.answers.set(id, resolve);
      this.update({ questions: [...this.state.questions, { ...question, id }] });
    });
    signal.removeEventListener('abort', dismiss);
    signal.throwIfAborted();
    return answer as AnswerTo<Asked['type']>;
  }

  /** An answer that comes late, or is of another question's type, does nothing. */
  answer(id: string, answer: Answer): void {
    const { questions } = this.state;
    const asked = questions.find((question) => question.id === id);
    if (!asked || (answer.type !== 'deny' && answer.type !== asked.type)) return;
    this.answers.get(id)?.(answer);
    this.answers.delete(id);
    this.update({ questions: questions.filter((question) => question !== asked) });
  }

  private update(change: Partial<Live>): void {
    this.state = { ...this.state, ...change };
    this.emit({ type: 'live', live: this.state });
  }
}
