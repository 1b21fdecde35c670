import { randomUUID } from 'node:crypto';
import { untilAborted } from '../../../base/abort.ts';
import type { Answer, AnswerTo, FrontEnd, Question } from './question.ts';

/** The chat that a question belongs to. A question about a server's start has none. */
interface Asker {
  questionsChanged(): void;
}

interface Pending {
  readonly id: string;
  readonly asker: Asker | undefined;
  question: Question;
  isCard: boolean;
  settle(answer: Answer): void;
}

/** Decides when the front end gets to show a question. */
type Schedule = (show: () => Promise<void>) => Promise<void>;

/** A signal of its own keeps the listeners of unrelated questions from piling up on one. */
const neverAborts = (): AbortSignal => new AbortController().signal;

/** Holds every question that waits for the user, and hands them to the front end in order. */
export class QuestionQueue {
  private readonly waiting = new Map<string, Pending>();
  private readonly listeners = new Set<() => void>();
  /** Settles when the front end is free for the next question. */
  private last: Promise<unknown> = Promise.resolve();

  constructor(private readonly frontEnd: FrontEnd) {}

  get pending(): readonly Readonly<Pending>[] {
    return [...this.waiting.values()];
  }

  listen(listener: () => void): void {
    this.listeners.add(listener);
  }

  /** Waits for the user's answer. On abort, this withdraws the question and rejects. */
  ask<Asked extends Question>(
    question: Asked,
    signal = neverAborts(),
    asker?: Asker,
  ): Promise<AnswerTo<Asked['type']>> {
    // The user has just pressed a button, so a form that they have put aside must not hold this up.
    const isUrgent = question.type === 'conflicts' || question.type === 'resend';
    return this.track(question, signal, asker, (show) =>
      isUrgent ? this.showNow(show) : this.enqueue(show, signal),
    );
  }

  /**
   * Asks for something that is remembered, unless `recall` has it. `recall` runs again when the
   * question's turn comes, and `remember` ends before the next turn, so nothing is asked twice.
   */
  async askOnce<Asked extends Question, T>(
    question: Asked,
    memory: {
      recall(): T | undefined | PromiseLike<T | undefined>;
      remember(answer: AnswerTo<Asked['type']>): T | Promise<T>;
    },
    signal = neverAborts(),
  ): Promise<T> {
    const inTurn = async (): Promise<T> =>
      (await memory.recall()) ??
      memory.remember(await this.track(question, signal, undefined, (show) => show()));
    return (await memory.recall()) ?? this.enqueue(inTurn, signal);
  }

  /** Shows a dialog that the user has asked for. It opens at once, and later questions wait for it. */
  showNow<T>(dialog: () => Promise<T>): Promise<T> {
    const answer = dialog();
    this.last = Promise.allSettled([this.last, answer]).then(() => undefined);
    return answer;
  }

  /** An answer is ignored if it comes late or if its type does not match the question's. */
  answer(id: string, answer: Answer): void {
    const pending = this.waiting.get(id);
    if (answer.type === 'deny' || answer.type === pending?.question.type) pending?.settle(answer);
  }

  amend(id: string, change: Partial<Pick<Pending, 'question' | 'isCard'>>): void {
    const pending = this.waiting.get(id);
    if (pending) this.notify(Object.assign(pending, change));
  }

  private enqueue<T>(work: () => Promise<T>, signal: AbortSignal): Promise<T> {
    const done = this.last.then(() => {
      signal.throwIfAborted();
      // An editor cannot close a modal dialog, so the next question does not wait for one whose
      // answer nobody needs any more.
      return untilAborted(work(), signal);
    });
    this.last = done.catch(() => undefined);
    return untilAborted(done, signal);
  }

  private async track<Asked extends Question>(
    question: Asked,
    signal: AbortSignal,
    asker: Asker | undefined,
    schedule: Schedule,
  ): Promise<AnswerTo<Asked['type']>> {
    signal.throwIfAborted();
    const id = randomUUID();
    const isCard = this.frontEnd.isCard?.(question) ?? false;
    const withdraw = (): void => this.answer(id, { type: 'deny' });
    signal.addEventListener('abort', withdraw);
    try {
      const answer = await new Promise<Answer>((resolve, reject) => {
        const settle = (given: Answer): void => {
          this.waiting.delete(id);
          resolve(given);
          this.notify(pending);
        };
        const pending: Pending = { id, asker, question, isCard, settle };
        this.waiting.set(id, pending);
        this.notify(pending);
        if (!isCard) schedule(() => this.show(pending, signal)).catch(reject);
      });
      signal.throwIfAborted();
      return answer as AnswerTo<Asked['type']>;
    } finally {
      signal.removeEventListener('abort', withdraw);
      withdraw();
    }
  }

  private async show({ id, question }: Pending, signal: AbortSignal): Promise<void> {
    const answer = await this.frontEnd.ask(question, signal);
    if (answer === 'card') return this.amend(id, { isCard: true });
    if (answer.type !== 'deny' && answer.type !== question.type)
      throw new TypeError(`${answer.type} is no answer to ${question.type}`);
    this.answer(id, answer);
  }

  private notify({ asker }: Pending): void {
    asker?.questionsChanged();
    for (const listener of this.listeners) listener();
  }
}
