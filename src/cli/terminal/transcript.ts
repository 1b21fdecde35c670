// Draws a chat's changes as they happen.
import { localize, t } from '../../base/l10n/translate.ts';
import {
  formatCost,
  formatCount,
  formatDuration,
  formatExact,
  plural,
} from '../../base/text/format.ts';
import type { Chat } from '../../core/chat/chat.ts';
import { callsIn, callsOf, offersIn, textOf } from '../../core/chat/events.ts';
import type { ChatEvent, Ending, EventOf, Receipt, Remedy } from '../../core/chat/events.ts';
import type { Change, Live } from '../../core/chat/live.ts';
import { ReplyStream } from './reply-stream.ts';
import type { Screen, Style } from './screen.ts';
import { oneLine, truncate } from './text.ts';
import {
  describeActivity,
  describeChange,
  describeEnding,
  describeRemedy,
  describeRetry,
} from './wording.ts';

const MAX_FILES = 10;
/** A command's error is followed by up to five lines of notes. */
const MAX_ERROR_LINES = 8;
/** A line of progress in a CI log is cut here. `--json` has all of it. */
const MAX_COLUMNS = 200;

export class Transcript {
  private readonly stream: ReplyStream | undefined;
  /** Each call's line, by its id, and the `<server>/<tool>` of each alias. */
  private readonly calls = new Map<string, string>();
  private readonly tools = new Map<string, string>();
  private readonly running = new Set<string>();
  /** The receipts that were logged before their call's result, under whose line they belong. */
  private readonly receipts = new Map<string, Receipt[]>();
  private readonly remedies = new Set<Remedy | undefined>();
  private readonly spent = { steps: 0, input: 0, output: 0, cost: 0 };
  private readonly began = Date.now();
  private hasChanges = false;
  private activity: Live['activity'] | undefined;

  constructor(
    private readonly screen: Screen,
    private readonly chat: Chat,
    private readonly isJson: boolean,
  ) {
    if (!isJson && process.stdout.isTTY) this.stream = new ReplyStream(screen, chat.redact);
  }

  show(change: Change): void {
    if (change.type === 'live') return this.showLive(change.live);
    if (change.type === 'fragment') {
      const { type, text } = change.fragment;
      if (type === 'text') this.stream?.add(text);
      const status = type === 'thinking' ? t('Thinking…') : this.stream ? '' : t('Answering…');
      return this.screen.showStatus(status);
    }
    if (this.isJson) this.screen.print(`${JSON.stringify({ ...change.event, at: change.at })}\n`);
    this.showEvent(change.event);
  }

  /** Says what the turn has used, for a person who watches. */
  showSummary(): void {
    const { steps, input, output, cost } = this.spent;
    if (!this.screen.isTerminal || steps === 0) return;
    const parts = [
      plural(steps, t('1 step'), t('{count} steps', { count: steps })),
      formatDuration(Date.now() - this.began),
      input > 0 && `↑${formatCount(input)} ↓${formatCount(output)}`,
      cost > 0 && formatCost(cost),
      this.hasChanges && t('rootbound undo takes the changes back'),
    ];
    this.screen.say(parts.filter(Boolean).join(' · '), 'dim');
  }

  /** A wait for a retry can take minutes, so it gets a line that a CI log shows too. */
  private showLive(live: Live): void {
    const { activity } = live;
    if (activity.type === 'retry' && activity !== this.activity)
      this.showNotice(describeRetry(activity), undefined, 'warning');
    this.activity = activity;
    this.screen.showStatus(this.statusOf(live));
  }

  private showEvent(event: ChatEvent): void {
    this.remember(event);
    switch (event.type) {
      case 'reply':
        return this.showReply(event);
      case 'decision':
        if (event.action === 'deny' && event.why?.type === 'rule')
          this.screen.say(
            `! ${oneLine(t('Denied by the rule {rule}', { rule: event.why.rule }))}`,
            'warning',
          );
        return;
      case 'run':
        this.running.add(event.call);
        return this.screen.showStatus(this.statusOf(this.chat.live));
      case 'result':
        return this.showResult(event);
      case 'receipt':
        return this.showReceipt(event);
      case 'summary':
        return this.screen.say(t('The conversation was summarised.'), 'dim');
      case 'notice':
        return this.showNotice(localize(event.phrase ?? event.text), event.remedy, 'warning');
      case 'end':
        return this.showEnding(event.ending);
      default:
        return;
    }
  }

  private remember(event: ChatEvent): void {
    // A chat that is continued has its tools in an earlier event.
    const offers = (
      event.type === 'step' && this.tools.size === 0 ? this.chat.events : [event]
    ).flatMap(offersIn);
    for (const { name, server, tool } of offers) this.tools.set(name, `${server}/${tool}`);
    // A decision has the arguments that run, if the user has edited them.
    const judged = event.type === 'decision' && event.args && this.chat.callOf(event.call);
    for (const { id, name, args } of judged ? [judged] : callsIn(event)) {
      const values = Object.entries(args).map(([key, value]) => {
        const text = typeof value === 'string' ? value : JSON.stringify(value);
        return `${key}: ${truncate(oneLine(text.slice(0, MAX_COLUMNS)), 60)}`;
      });
      this.calls.set(id, [this.tools.get(name) ?? name, values.join(', ')].join(' '));
    }
    if (event.type === 'step') this.spent.steps++;
    if ('usage' in event && event.usage)
      for (const key of ['input', 'output', 'cost'] as const)
        this.spent[key] += event.usage[key] ?? 0;
  }

  private statusOf({ activity, progress }: Live): string {
    if (activity.type !== 'tools') return describeActivity(activity);
    const [call = ''] = this.running;
    const { done, total, message, output } = progress.find((each) => each.call === call) ?? {};
    const detail = message ? localize(message) : output?.trimEnd().split('\n').at(-1);
    const line = this.calls.get(call) ?? '';
    const share = total && `${Math.round((100 * (done ?? 0)) / total)}%`;
    return [detail || share ? line.split(' ', 1)[0] : line, share, detail]
      .filter(Boolean)
      .join(' ');
  }

  /** In a pipe, stdout gets only a reply that ends the turn. What the model says on its way is progress. */
  private showReply({ blocks, finish }: EventOf<'reply'>): void {
    const text = textOf(blocks);
    if (this.stream) return this.stream.end(text);
    if (this.isJson || !text.trim()) return;
    const isAnswer = callsOf(blocks).length === 0 && (finish === 'complete' || finish === 'length');
    if (isAnswer) this.screen.print(text.endsWith('\n') ? text : `${text}\n`);
    else this.screen.say(text.trim(), 'plain', '│ ');
  }

  private showResult({ call, outcome, parts, ms, hosts = [], lacked }: EventOf<'result'>): void {
    this.running.delete(call);
    const isOk = outcome === 'ok';
    const remark = outcome === 'denied' ? t('Denied') : ms !== undefined && formatDuration(ms);
    const line = truncate(oneLine(this.calls.get(call) ?? call), this.width - 12);
    this.screen.say(
      `${isOk ? '✓' : '✗'} ${line}${remark ? ` (${remark})` : ''}`,
      isOk ? 'dim' : 'error',
    );
    const [first] = parts;
    // A denial's text is written for the model. A program mostly prints its error last.
    if (!isOk && outcome !== 'denied' && first?.type === 'text')
      for (const row of localize(first.phrase ?? first.text)
        .trim()
        .split(/\n+/)
        .slice(-MAX_ERROR_LINES))
        this.screen.say(truncate(oneLine(row), 2 * MAX_COLUMNS), 'dim', '  │ ');
    for (const { host, outcome: how } of hosts.slice(0, MAX_FILES)) {
      const verb = {
        contacted: t('contacted'),
        unreachable: t('unreachable'),
        refused: t('refused'),
      }[how];
      this.detail(`${verb}: ${host}`);
    }
    if (hosts.length > MAX_FILES)
      this.detail(t('and {count} more', { count: hosts.length - MAX_FILES }));
    if (lacked) {
      this.detail(t('It is confined, and may not {access}.', { access: localize(lacked) }));
      this.advise('access');
    }
    for (const receipt of this.receipts.get(call) ?? []) this.showFiles(receipt);
    this.receipts.delete(call);
    this.screen.showStatus(this.statusOf(this.chat.live));
  }

  private showReceipt(receipt: Receipt): void {
    const { call, server, undoable } = receipt;
    this.hasChanges ||= undoable > 0;
    if (this.running.has(call))
      return void this.receipts.set(call, [...(this.receipts.get(call) ?? []), receipt]);
    if (server)
      this.screen.say(oneLine(t('Changed by {server} outside any call:', { server })), 'dim');
    this.showFiles(receipt);
  }

  private showFiles({ files, total, failure }: Receipt): void {
    const shown = files.slice(0, MAX_FILES);
    for (const file of shown) this.detail(describeChange(file), 'plain');
    if (total > shown.length)
      this.detail(t('and {count} more', { count: formatExact(total - shown.length) }));
    if (failure)
      this.detail(
        t('Changes were not recorded in full, because {why}.', { why: localize(failure) }),
        'warning',
      );
  }

  private showEnding(ending: Ending): void {
    const text = describeEnding(ending);
    if (ending.reason === 'failed') this.showNotice(text, ending.remedy, 'error');
    else if (text) this.screen.say(text, 'warning');
  }

  private showNotice(text: string, remedy: Remedy | undefined, style: Style): void {
    // A notice can quote a server, whose further lines must not pass for ours.
    const [first = '', ...rest] = text.trim().split(/\r?\n/);
    this.screen.say(`! ${first}`, style);
    if (rest.length > 0) this.screen.say(rest.join('\n'), 'plain', '  │ ');
    this.advise(remedy);
  }

  /** Each piece of advice is given once. */
  private advise(remedy: Remedy | undefined): void {
    const advice = !this.remedies.has(remedy) && describeRemedy(remedy);
    this.remedies.add(remedy);
    if (advice) this.screen.say(advice, 'dim', '  ');
  }

  private detail(text: string, style: Style = 'dim'): void {
    this.screen.say(truncate(oneLine(text), 2 * MAX_COLUMNS), style, '  ');
  }

  private get width(): number {
    return Math.min(this.screen.columns - 2, MAX_COLUMNS);
  }
}
