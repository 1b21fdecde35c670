import type { JSX } from 'preact';
import type { Scope, WiderGrants } from '../../../core/chat/live.ts';
import { escapeInvisible } from '../../../base/escape-invisible.ts';
import { post, usePersistedState } from '../../host.ts';
import type { CallView } from '../../reducer.ts';
import { Arguments, argumentsOf, objectIn, ToolName } from './call.tsx';
import { describeDanger, describeDecision } from './decision-text.ts';
import { respond, TextField, Warning, type Asked } from '../cards.tsx';
import { FlowFacts, flowDangersOf } from './flow-facts.tsx';
import { Fold } from '../fold.tsx';
import { Verbatim } from '../parts.tsx';
import { withoutGaps } from '../../format.ts';
import { DiffView } from '../receipts/diff.tsx';
import { Heading } from '../sentence.tsx';
import { localize, t } from '../../../base/l10n/translate.ts';

export function ApprovalCard({
  trace,
  question,
}: {
  trace: CallView;
  question: Asked<'call'>;
}): JSX.Element {
  const { id, canRemember, wider = {}, access, problem, edit } = question;
  const { offer, decision } = trace;
  const isBuiltIn = offer?.name === offer?.tool;
  const given = argumentsOf(trace);
  // An edit that was refused comes back with the next question, to be corrected.
  const [draft, setDraft] = usePersistedState<{ args?: string; reason?: string }>(id, {
    args: edit && escapeInvisible(JSON.stringify(edit, null, 2)),
  });
  const edited = draft.args !== undefined && draft.args !== given;
  const args = edited ? objectIn(draft.args ?? '') : undefined;
  const prefix = !edited && wider.prefix && `“${escapeInvisible(wider.prefix)}”`;
  const name = !edited && wider.destinations && escapeInvisible(wider.destinations.join(', '));
  const invalid = edited && !args;
  const allow = (
    label: string,
    look: string,
    scope?: Scope,
    grant?: Exclude<keyof WiderGrants, 'readOnly'>,
  ): JSX.Element => (
    <button
      class={look}
      disabled={invalid}
      onClick={() => respond(id, { type: 'call', scope, wider: grant, args })}
    >
      {label}
    </button>
  );
  const reveal = (label: string, key: keyof typeof draft, value: string): JSX.Element | false =>
    draft[key] === undefined && (
      <button class="link" onClick={() => setDraft({ ...draft, [key]: value })}>
        {label}
      </button>
    );

  const dangers = decision?.why?.type === 'dangers' ? decision.why.dangers : [];
  const isUnconfined = dangers.some(({ type }) => type === 'unconfined');
  // What an unconfined command can reach says more than the danger does, since it has the cause.
  const warnings = [
    ...dangers
      .filter(({ type }) => type !== 'flow')
      .map((each) =>
        each.type === 'unconfined' && access ? localize(access) : describeDanger(each),
      ),
    invalid ? t('The arguments must be one JSON object.') : problem && localize(problem),
  ];
  return (
    <section class="card" aria-label={t('Approve a tool call')}>
      <Heading text={t('Run {tool}?')} tool={<ToolName trace={trace} />} />
      {trace.by === 'app' && <p class="hint">{t("The server's app asks for this.")}</p>}
      {trace.parent && <p class="hint">{t('A sub-agent asks for this.')}</p>}
      {offer?.description && !isBuiltIn && (
        <Fold hint={escapeInvisible(offer.description)}>
          <Verbatim text={escapeInvisible(offer.description)} />
        </Fold>
      )}
      {draft.args === undefined ? (
        <Proposal trace={trace} question={question} />
      ) : (
        <TextField
          label={t('Arguments')}
          value={draft.args}
          onInput={(args) => setDraft({ ...draft, args })}
        />
      )}
      {warnings.map((text) => text && <Warning key={text} text={escapeInvisible(text)} />)}
      {flowDangersOf(trace).map((danger) => (
        <FlowFacts key={danger.destination} danger={danger} />
      ))}
      {access && !isUnconfined && <p class="hint">{escapeInvisible(localize(access))}</p>}
      {decision?.unchecked && <p class="hint">{escapeInvisible(localize(decision.unchecked))}</p>}
      {decision?.why?.type === 'rule' && <p class="hint">{describeDecision(decision)}</p>}
      {draft.reason !== undefined && (
        <TextField
          label={t('Reason, for the model')}
          value={draft.reason}
          onInput={(reason) => setDraft({ ...draft, reason })}
        />
      )}
      <div class="actions">
        {allow(t('Allow'), '')}
        <button
          class="secondary"
          onClick={() => respond(id, { type: 'deny', reason: draft.reason?.trim() })}
        >
          {t('Deny')}
        </button>
      </div>
      <div class="actions more">
        {wider.edits
          ? allow(t('Allow edits for this chat'), 'link', 'chat', 'edits')
          : canRemember && allow(t('Always in this chat'), 'link', 'chat')}
        {canRemember && allow(t('Always in this workspace'), 'link', 'workspace')}
        {wider.server && allow(t('Allow this server for this chat'), 'link', 'chat', 'server')}
        {wider.confined &&
          allow(t('Allow confined commands in this chat'), 'link', 'chat', 'confined')}
        {wider.confined &&
          allow(t('Allow confined commands in this workspace'), 'link', 'workspace', 'confined')}
        {prefix && allow(t('Allow {prefix} for this chat', { prefix }), 'link', 'chat', 'prefix')}
        {prefix &&
          allow(t('Allow {prefix} in this workspace', { prefix }), 'link', 'workspace', 'prefix')}
        {name && allow(t('Trust {name} in this chat', { name }), 'link', 'chat', 'destinations')}
        {name &&
          allow(t('Trust {name} in this workspace', { name }), 'link', 'workspace', 'destinations')}
        {question.offersWsl && (
          <button class="link" onClick={() => post({ type: 'command', name: 'wsl' })}>
            {t('Reopen in WSL')}
          </button>
        )}
        {reveal(t('Edit arguments'), 'args', given)}
        {reveal(t('Give a reason'), 'reason', '')}
      </div>
      {wider.confined && (
        <p class="hint small">
          {wider.readOnly
            ? t('What you allow here holds only in read-only mode.')
            : t(
                'Allowing confined commands allows edits too. New hosts, and what cannot be undone, still ask.',
              )}
        </p>
      )}
    </section>
  );
}

/** Shows an edit as a diff and a command as a command line, with the exact arguments a click away. */
function Proposal({ trace, question }: { trace: CallView; question: Asked<'call'> }): JSX.Element {
  const { command, ...others } = trace.decision?.args ?? trace.call.args;
  const { diff, access } = question;
  if (access && typeof command === 'string') {
    const options = Object.entries(others).map(
      ([name, value]) => `${name}: ${JSON.stringify(value)}`,
    );
    return (
      <>
        <Verbatim text={withoutGaps(escapeInvisible(command))} />
        {options.length > 0 && <p class="hint">{escapeInvisible(options.join(', '))}</p>}
      </>
    );
  }
  if (!diff) return <Arguments trace={trace} />;
  // A server's tool may have further arguments that change what it does, so they are not hidden.
  const isBuiltIn = trace.offer?.name === trace.offer?.tool;
  return (
    <>
      <DiffView diff={diff} />
      <Fold hint={t('Arguments')} opened={!isBuiltIn || diff.omitted > 0}>
        <Arguments trace={trace} />
      </Fold>
    </>
  );
}
