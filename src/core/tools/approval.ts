// Gets one call its decision and, if that is to ask, the user's answer.
import { isDeepStrictEqual } from 'node:util';
import type { JsonObject } from '../../base/json.ts';
import { REDACTED, redactJson, type Redact } from '../../base/redact.ts';
import { textResult, type Result } from '../chat/events.ts';
import { redactWords } from '../chat/redact-event.ts';
import type { Danger, FlowDanger, Withheld } from '../chat/reasons.ts';
import { decide, type Decision } from '../permissions/decision.ts';
import { firstRule, pathFilter, type Subject } from '../permissions/rules.ts';
import { CallFlow } from './access/call-flow.ts';
import { withSecretsRestored } from './arguments/edited.ts';
import { checkArguments, type Arguments } from './call-errors.ts';
import { skillDangers } from './skills/dangers.ts';
import type { Preview, Tool } from './tool.ts';
import type { GateContext } from './gate-context.ts';
import { causeIn } from '../../base/errors/errors.ts';
import type { CallQuestion, Diff } from '../chat/live.ts';
import type { AnswerTo } from '../chat/questions/question.ts';
import { grantsOnOffer, saveGrant } from './call-grants.ts';
import { prepareSnapshot } from './receipts/call-recording.ts';
import { joinWords, phrase, type Words } from '../../base/l10n/phrase.ts';

type PathFilter = ReturnType<typeof pathFilter>;

const WITHHELD: Record<Withheld, Words> = {
  'read-only': phrase('The chat is in read-only mode.'),
  untrusted: phrase('The workspace is not trusted.'),
  'no folder': phrase('No folder is open.'),
  'switched off': phrase('The user has switched this tool off.'),
  changed: phrase('Its definition has changed, and the user has not accepted that.'),
};

/**
 * The approval of one call. The gate judges the call again after every wait, because the rules, the
 * mode or the tool may have changed in the meantime.
 */
export class Approval {
  args: JsonObject;
  edited = false;
  runnableTarget: string | undefined;
  readonly flow: CallFlow;
  private unchecked: Words | undefined;
  private logged: Decision | undefined;
  /** The decision that the card showed. It is set once the user has allowed the call. */
  private allowed: Decision | undefined;
  /** The basis of the diff that the card showed, and whether the file has since moved on from it. */
  private basis: string | undefined;
  private isOutdated = false;

  constructor(
    private readonly call: { id: string; args: JsonObject },
    public tool: Tool,
    { args, unchecked }: Arguments,
    private readonly context: GateContext,
  ) {
    this.args = args;
    this.unchecked = unchecked;
    this.flow = new CallFlow(context);
  }

  /** Looks at what the call would write. Await this before each `judge`, since the disk changes too. */
  async inspect(): Promise<void> {
    // A call whose path is refused fails with the cause, when its card is made or when it runs.
    this.runnableTarget = await this.tool.runnableTarget?.(this.args).catch(() => undefined);
  }

  /**
   * Judges the call by the current rules, mode and tool definition. Returns the call's result if
   * the call will not run.
   */
  judge(): 'run' | 'ask' | Result {
    const current = this.context.current(this.tool);
    if (!current || !(current.withheld ?? isSameTool(current, this.tool)))
      return textResult(
        'error',
        phrase('"{server}" was stopped or has changed this tool, so the call did not run.', {
          server: this.tool.server,
        }),
      );
    this.tool = current;
    const decision = this.decision();
    // The user's approval satisfies any rule that asks, but it does not cover a danger that the
    // card did not show.
    const answered = dangersOf(decision).every((danger) =>
      dangersOf(this.allowed).some((shown) => isDeepStrictEqual(shown, danger)),
    );
    if (this.isOutdated && decision.action !== 'deny') return 'ask';
    if (this.allowed && decision.action !== 'deny' && answered) return 'run';
    this.log(decision);
    if (decision.action !== 'deny') return decision.action === 'ask' ? 'ask' : 'run';
    return textResult(
      'denied',
      current.withheld
        ? WITHHELD[current.withheld]
        : phrase("The user's rules deny this call. Do not try to work around them."),
    );
  }

  /**
   * Shows the card until the user answers, or until a new grant covers the call. Resolves to a
   * result if the call will not run, and rejects on Stop.
   */
  async ask(isNext: boolean): Promise<Result | undefined> {
    const { chat, signal } = this.context;
    let diff: Diff | undefined;
    try {
      ({ diff, basis: this.basis } = (await this.preview(isNext)) ?? {});
    } catch (error) {
      // The user is not asked about a call that can only fail, unless its error could quote a file.
      if (!this.isReadingRestricted()) return textResult('error', causeIn(error));
    }

    const offer = grantsOnOffer(this.tool, this.args, this.logged?.why, chat.redact);
    const changed = phrase(
      'The file has changed since you saw the last diff. This is the new one.',
    );
    let refused: Pick<CallQuestion, 'problem' | 'edit'> | undefined = this.isOutdated
      ? { problem: changed }
      : undefined;
    for (;;) {
      const answer = await this.showCard({ ...offer, ...(diff && { diff }), ...refused });
      signal.throwIfAborted();
      if (!answer) return undefined;
      if (answer.type === 'deny') {
        const reason = answer.reason && phrase('They say: {reason}', { reason: answer.reason });
        return textResult('denied', joinWords([phrase('The user denied this call.'), reason], ' '));
      }
      const problem = answer.args && this.edit(answer.args);
      refused = problem ? { problem, edit: answer.args } : undefined;
      if (refused) continue;
      [this.allowed, this.isOutdated] = [this.logged, false];
      // A tool that changed while its card waited is not the tool that the user meant to trust.
      const current = this.context.current(this.tool);
      if (current && isSameTool(current, this.tool))
        saveGrant(this.context.ledger, this.tool, offer, answer, chat.log.id);
      return undefined;
    }
  }

  /** Call this last before the call runs. If it resolves to false, the user has to be asked again. */
  async isCardCurrent(): Promise<boolean> {
    // A call that can only fail is left to do so, with its own message.
    const now =
      this.basis === undefined ? undefined : await this.preview(true).catch(() => undefined);
    this.isOutdated = now?.basis !== undefined && now.basis !== this.basis;
    return !this.isOutdated;
  }

  /** Returns why a command has to ask about a host. The call's own card may have asked already. */
  readonly dangerOfHost = (host: string): FlowDanger | undefined => {
    const wasShown = dangersOf(this.allowed).some(
      (danger) => danger.type === 'flow' && danger.destination === host,
    );
    return wasShown ? undefined : this.flow.dangerOfHost(this.tool, this.args, host);
  };

  /** A rule that restricts only `read_file` on this path has already made the preview refuse it. */
  private isReadingRestricted(): boolean {
    const call = subjectOf(this.tool, this.args);
    const rules = this.context.rules().filter((rule) => firstRule([rule], call));
    return !!call.showsFiles && firstRule(rules, { ...call, tool: 'read_file' })?.action === 'ask';
  }

  private async preview(isNext: boolean): Promise<Preview | undefined> {
    const filter = (...alsoAs: string[]): PathFilter =>
      pathFilter(this.context.rules(), subjectOf(this.tool, this.args), alsoAs);
    return this.tool.preview?.(this.args, { isNext, pathFilter: filter });
  }

  /** Resolves to undefined when a new grant has made the card needless. */
  private async showCard(
    card: Omit<CallQuestion, 'type' | 'call'>,
  ): Promise<AnswerTo<'call'> | undefined> {
    const { chat, ledger, signal } = this.context;
    const needless = new AbortController();
    const access = (): Pick<CallQuestion, 'access'> =>
      this.tool.reach ? { access: this.tool.reach() } : {};
    const wsl = this.tool.offersWsl?.() && { offersWsl: true };
    const review = (): void => {
      if (this.decision().action === 'allow' && !this.isOutdated) needless.abort();
      else if (this.tool.reach) chat.amendCard(this.call.id, access());
    };
    const stopReviewing = ledger.onAdded(review);
    try {
      const asked = chat.ask(
        { type: 'call', call: this.call.id, ...card, ...access(), ...wsl },
        AbortSignal.any([signal, needless.signal]),
      );
      // A grant may have been added while the preview was made.
      review();
      void prepareSnapshot(this.tool, this.args, this.context);
      return await asked;
    } catch (error) {
      if (needless.signal.aborted) return undefined;
      throw error;
    } finally {
      stopReviewing();
    }
  }

  /** Applies the user's edit of the arguments, or returns what is wrong with it. */
  private edit(typed: JsonObject): Words | undefined {
    const restored = withSecretsRestored(typed, this.args, this.context.chat.redact);
    if (!restored)
      return phrase(
        'It is not clear which secret a {mark} stands for. Leave it where it was, or type the value.',
        { mark: REDACTED },
      );
    const checked = checkArguments(restored, this.tool);
    if ('faults' in checked)
      return redactWords(joinWords(checked.faults, '\n'), this.context.chat.redact);
    const { args, unchecked } = checked;
    if (!isDeepStrictEqual(args.path, this.args.path)) this.basis = undefined;
    [this.args, this.unchecked, this.edited, this.logged] = [args, unchecked, true, undefined];
    this.log(this.decision());
    return undefined;
  }

  private decision(): Decision {
    const { tool, args } = this;
    const { chat, caller, rules, ledger } = this.context;
    const { fingerprint, pin, withheld } = tool;
    const dangers = [...dangersIn(this, chat.redact), ...this.flow.dangers(tool, args)];
    if (caller === 'model') dangers.push(...skillDangers(tool, args, chat.events));
    const call = { ...subjectOf(tool, args), fingerprint, pin, withheld, caller, dangers };
    const limits = { isConfined: tool.isConfined?.(), isReadOnly: tool.changesNothing?.() };
    return decide(rules(), ledger.here(chat.log.id), { ...call, ...limits });
  }

  private log(decision: Decision): void {
    const { call, args, edited, unchecked } = this;
    if (isDeepStrictEqual(decision, this.logged)) return;
    this.logged = decision;
    this.context.chat.append({
      type: 'decision',
      call: call.id,
      ...decision,
      ...(args !== call.args && { args }),
      ...(edited && { edited }),
      ...(unchecked && { unchecked }),
    });
  }
}

export function subjectOf(tool: Tool, args: JsonObject): Subject {
  const { server, name, builtIn, acts, bases } = tool;
  const kind = builtIn && (acts ? 'acts' : 'reads');
  return { server, tool: name, args, builtIn: kind, showsFiles: tool.showsFiles?.(args), bases };
}

function isSameTool(a: Tool, b: Tool): boolean {
  return a.fingerprint === b.fingerprint && isDeepStrictEqual(a.definition, b.definition);
}

function dangersOf(decision: Decision | undefined): Danger[] {
  return decision?.why.type === 'dangers' ? decision.why.dangers : [];
}

function dangersIn({ tool, args, runnableTarget }: Approval, redact: Redact): Danger[] {
  const outside = tool.pathOutside?.(args);
  const dangers: (Danger | false)[] = [
    tool.acts === 'command' && !tool.isConfined?.() && { type: 'unconfined' },
    redactJson(args, redact) !== args && { type: 'secret' },
    JSON.stringify(args).includes(REDACTED) && { type: 'marker' },
    runnableTarget !== undefined && { type: 'runnable', path: runnableTarget },
    outside !== undefined && { type: 'outside', path: outside },
  ];
  return dangers.filter((danger) => danger !== false);
}
