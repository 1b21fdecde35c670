import { randomUUID } from 'node:crypto';
import {
  callsIn,
  noticeEvent,
  type Call,
  type ChatEvent,
  type EventOf,
  type Notice,
  type Remedy,
} from './events.ts';
import type {
  Activity,
  CallQuestion,
  Card,
  Change,
  Fragment,
  HostQuestion,
  Live,
  Progress,
} from './live.ts';
import type { Log } from './log/log.ts';
import type { Answer, AnswerTo, Question } from './questions/question.ts';
import type { QuestionQueue } from './questions/question-queue.ts';
import { holdAll, queueAfter, type Queue } from './queue.ts';
import { TraceFile, type WireRecord, type SentRequest } from './log/trace-file.ts';
import { MAX_SECRET_LENGTH, redactJson, redactStart, type Redact } from '../../base/redact.ts';
import { redactEvent } from './redact-event.ts';
import { mapStrings, type Words } from '../../base/l10n/phrase.ts';

/**
 * The most characters that the trace keeps of one string, and of one whole message. The log still
 * has the whole result.
 */
const TRACE_LIMITS = { string: 100_000, message: 500_000 };

/** One conversation: its log, what is in flight, and a stream of changes to both. */
export class Chat {
  readonly trace: TraceFile;
  private waiting: Queue;
  private step = '';
  private interjection = new AbortController();
  private fragments: Fragment[] = [];
  private state: Live;
  /** The problems that the user has been told about and that still exist, by topic. */
  private readonly problems = new Map<string, Set<string>>();

  constructor(
    readonly log: Log,
    private readonly emit: (change: Change) => void,
    /** All outside text passes through this on its way to the log and the panel. */
    readonly redact: Redact,
    private readonly questions: QuestionQueue,
  ) {
    this.trace = new TraceFile(log);
    this.waiting = holdAll(log.outline.reduce(queueAfter, []));
    this.state = {
      activity: { type: 'idle' },
      questions: [],
      progress: [],
      commands: [],
      queue: this.queued(),
    };
  }

  get events(): readonly ChatEvent[] {
    return this.log.events;
  }

  /** The fragments so far of the reply that is streaming. */
  get streamingReply(): readonly Fragment[] {
    return this.fragments;
  }

  get live(): Live {
    return this.state;
  }

  /** True while a card, a form or a dialog waits for the user. */
  get awaitsUser(): boolean {
    return this.pending.length > 0;
  }

  get queue(): Queue {
    return this.waiting;
  }

  /** Aborts when the user sends a message during a turn, and is aborted for as long as one waits. */
  get interjected(): AbortSignal {
    const isWaiting = this.waiting.some(({ held }) => !held);
    if (isWaiting) this.interjection.abort();
    else if (this.interjection.signal.aborted) this.interjection = new AbortController();
    return this.interjection.signal;
  }

  resultOf(call: string): EventOf<'result'> | undefined {
    return this.events.findLast(
      (event): event is EventOf<'result'> => event.type === 'result' && event.call === call,
    );
  }

  /**
   * Returns a call with the arguments that the gate judged, which differ from the caller's if they
   * were converted or edited.
   */
  callOf(id: string): Call | undefined {
    const call = this.events.flatMap(callsIn).find((call) => call.id === id);
    const judged = this.events
      .filter((event) => event.type === 'decision')
      .findLast(({ call }) => call === id);
    return call && { ...call, args: judged?.args ?? call.args };
  }

  append(given: ChatEvent): void {
    const { at, event } = this.log.append(redactEvent(given, this.redact));
    if (event.type === 'reply' || event.type === 'end') this.fragments = [];
    this.emit({ type: 'event', index: this.log.length - 1, at, event });
    if (event.type === 'result') this.setProgress(event.call, undefined);

    const before = this.waiting;
    this.waiting = queueAfter(before, event);
    if (event.type === 'queued') this.interjection.abort();
    if (this.waiting !== before) this.update({ queue: this.queued() });
  }

  beginStep(step: Pick<EventOf<'step'>, 'messages' | 'purpose'>): void {
    this.step = randomUUID();
    this.append({ type: 'step', id: this.step, ...step });
  }

  /** A request needs no redaction here, because it is built from the log, which holds no secret. */
  traceRequest(sent: SentRequest): void {
    this.trace.addRequest(this.step, sent);
  }

  traceWire(
    call: string,
    { kind, label, body }: Pick<WireRecord, 'kind' | 'label'> & { body: object },
  ): void {
    const cut = (text: string): string =>
      text.length <= TRACE_LIMITS.string + MAX_SECRET_LENGTH
        ? this.redact(text)
        : `${redactStart(text, TRACE_LIMITS.string, this.redact)}… [cut from ${text.length} characters]`;
    const json = JSON.stringify(redactJson(body, cut));
    const text =
      json.length > TRACE_LIMITS.message
        ? `${json.slice(0, TRACE_LIMITS.message)}… [cut from ${json.length} characters]`
        : json;
    this.trace.addWireRecord({
      call,
      at: Date.now(),
      kind,
      label: this.redact(label).slice(0, 200),
      text,
    });
  }

  /** Tells the user about an event. Unlike `reportProblems`, this repeats a notice every time. */
  notice(text: Words, remedy?: Remedy): void {
    this.append(noticeEvent({ text, remedy }));
  }

  /**
   * Takes all of a topic's current problems. The user is told of each once while it lasts, and
   * again if it comes back.
   */
  reportProblems(topic: string, problems: readonly Notice[]): void {
    if (problems.length === 0) return void this.problems.delete(topic);
    const told = new Set(this.problems.get(topic));
    this.problems.set(topic, new Set(problems.map(({ text }) => JSON.stringify(text))));
    for (const problem of problems) {
      const key = JSON.stringify(problem.text);
      if (!told.has(key)) this.append(noticeEvent(problem));
      told.add(key);
    }
  }

  stream(fragment: Fragment): void {
    const last = this.fragments.at(-1);
    if (last?.type === fragment.type) last.text += fragment.text;
    else this.fragments.push({ ...fragment });
    this.emit({ type: 'fragment', fragment });
  }

  setActivity(activity: Activity): void {
    this.update({ activity });
  }

  setCommands(commands: Live['commands']): void {
    this.update({ commands });
  }

  setProgress(call: string, progress: Progress | undefined): void {
    const others = this.state.progress.filter((entry) => entry.call !== call);
    const message = progress?.message && mapStrings(progress.message, this.redact);
    if (progress) this.update({ progress: [...others, { ...progress, message, call }] });
    else if (others.length < this.state.progress.length) this.update({ progress: others });
  }

  /** Waits for the user's answer. On abort, this withdraws the question and rejects. */
  ask<Asked extends Question>(
    question: Asked,
    signal?: AbortSignal,
  ): Promise<AnswerTo<Asked['type']>> {
    return this.questions.ask(question, signal, this);
  }

  questionsChanged(): void {
    const cards = this.pending.filter(({ isCard }) => isCard);
    this.update({ questions: cards.map(({ id, question }) => ({ ...(question as Card), id })) });
  }

  /** Changes the card of a call, if it is still shown. */
  amendCard(call: string, change: Partial<CallQuestion>): void {
    this.amend('call', call, change);
  }

  /** Says on the cards for a call's hosts that the call has stopped waiting for them. */
  amendHostCards(call: string, usedFor: HostQuestion['usedFor']): void {
    this.amend('host', call, { usedFor });
  }

  answer(id: string, answer: Answer): void {
    this.questions.answer(id, answer);
  }

  /**
   * Holds the log's queued messages. This is needed when another process has written, and when Stop
   * ends a call made by hand, because the log records that turn as answered.
   */
  holdQueue(): void {
    this.waiting = holdAll(this.log.outline.reduce(queueAfter, []));
    this.update({ queue: this.queued() });
  }

  private get pending(): QuestionQueue['pending'] {
    return this.questions.pending.filter(({ asker }) => asker === this);
  }

  private amend(type: Card['type'], call: string, change: object): void {
    for (const { id, question } of this.pending)
      if (question.type === type && 'call' in question && question.call === call)
        this.questions.amend(id, { question: { ...question, ...change } });
  }

  private queued(): Live['queue'] {
    return this.waiting.map(({ id, text, attachments = [], held }) => ({
      id,
      held,
      text,
      attached: attachments.map(({ kind, label }) => ({ kind, label })),
    }));
  }

  private update(change: Partial<Live>): void {
    this.state = { ...this.state, ...change };
    this.emit({ type: 'live', live: this.state });
  }
}
