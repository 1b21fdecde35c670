import { Fragment, type JSX } from 'preact';
import type { SamplingRequest } from '../../extension/chat/live.ts';
import { post } from '../host.ts';
import { Parts, Verbatim } from './parts.tsx';

export function Choice({ question }: { question: string }): JSX.Element {
  const answer = (allowed: boolean) => () => post({ type: 'answer', question, allowed });
  return (
    <div class="actions">
      <button onClick={answer(true)}>Allow</button>
      <button class="secondary" onClick={answer(false)}>
        Deny
      </button>
    </div>
  );
}

export function SamplingCard({
  question,
  request,
}: {
  question: string;
  request: SamplingRequest;
}): JSX.Element {
  return (
    <section class="card" aria-label="Approve a sampling request">
      <h3>
        <span class="name">{request.server}</span> asks to send a prompt to the model
      </h3>
      <p class="hint">
        {request.model}, at most {request.maxTokens} tokens. Your conversation is not included.
      </p>
      {request.system && <h4>system</h4>}
      {request.system && <Verbatim text={request.system} />}
      {request.messages.map(({ role, parts }, index) => (
        <Fragment key={index}>
          <h4>{role}</h4>
          <Parts parts={parts} />
        </Fragment>
      ))}
      <Choice question={question} />
    </section>
  );
}
