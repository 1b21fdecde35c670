import type { JSX } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import type { Live, Progress } from '../../extension/chat/live.ts';
import type { Item, State } from '../reducer.ts';
import { ActivityLine } from './activity.tsx';
import { Attachments } from './attachments.tsx';
import { PageCard, ReplyCard, type Asked } from './cards.tsx';
import { Compaction } from './compaction.tsx';
import { FirstRun } from './first-run.tsx';
import { Icon } from './icon.tsx';
import { EndingView, Notice } from './notices.tsx';
import { Prose, Thinking } from './prose.tsx';
import { SamplingCard } from './sampling-card.tsx';
import { RequestView, TraceView } from './trace.tsx';

export function Transcript({
  state: { items, draft, live, status, offerings },
}: {
  state: State;
}): JSX.Element {
  const scroller = useRef<HTMLElement>(null);
  const following = useRef(true);
  const lastUser = items.findLast(({ type }) => type === 'user');

  // The view follows the stream unless the user has scrolled up. Sending comes back down.
  useLayoutEffect(() => void (following.current = true), [lastUser, live.questions.at(-1)?.id]);
  useLayoutEffect(() => {
    if (following.current) scroller.current?.scrollTo(0, scroller.current.scrollHeight);
  });
  const onScroll = ({ currentTarget: view }: { currentTarget: HTMLElement }): void => {
    following.current = view.scrollHeight - view.scrollTop - view.clientHeight < 24;
  };

  const idle = live.activity.type === 'idle';
  const lastOfTurn = items.findLastIndex(({ type }) => type !== 'request' && type !== 'notice');
  // A streaming block has the key that it will have once logged, so an open fold stays open.
  const rows = [...items, ...draft.filter(({ text }) => text.trim())];

  return (
    <main ref={scroller} onScroll={onScroll}>
      {rows.length + live.questions.length === 0 && status.model && <Welcome />}
      <div role="log" aria-label="Conversation">
        {rows.map((item, index) => {
          const call = item.type === 'trace' ? item.trace.call.id : undefined;
          return (
            <Row
              key={index}
              item={item}
              streaming={index >= items.length}
              current={idle && status.model !== '' && index === lastOfTurn}
              question={live.questions
                .filter((question) => question.type === 'call')
                .find((question) => question.call === call)}
              progress={live.progress.find((progress) => progress.call === call)}
            />
          );
        })}
        {live.questions.map((question) => (
          <Card key={question.id} question={question} />
        ))}
      </div>
      {!status.model && live.questions.length === 0 && <FirstRun offerings={offerings} />}
      <ActivityLine activity={live.activity} streaming={draft.at(-1)?.type} />
    </main>
  );
}

interface RowProps {
  item: Item;
  streaming: boolean;
  current: boolean;
  question: Asked<'call'> | undefined;
  progress: Progress | undefined;
}

function Row(props: RowProps): JSX.Element {
  return useMemo(() => rowOf(props), Object.values(props));
}

function rowOf({ item, streaming, current, question, progress }: RowProps): JSX.Element {
  switch (item.type) {
    case 'user':
      return (
        <div class="user">
          {item.text}
          <Attachments attachments={item.attachments ?? []} />
        </div>
      );
    case 'text':
      return <Prose text={item.text} streaming={streaming} />;
    case 'thinking':
      return <Thinking text={item.text} streaming={streaming} />;
    case 'trace':
      return <TraceView trace={item.trace} question={question} progress={progress} />;
    case 'request':
      return <RequestView request={item.request} />;
    case 'notice':
      return <Notice icon="warning" text={item.text} remedy={item.remedy} server={item.server} />;
    case 'fold':
    case 'summary':
      return <Compaction event={item} />;
    case 'end':
      return <EndingView ending={item.ending} current={current} />;
  }
}

/** A call's own question is drawn in the call's place. */
function Card({ question }: { question: Live['questions'][number] }): JSX.Element | null {
  switch (question.type) {
    case 'call':
      return null;
    case 'sampling':
      return <SamplingCard {...question} />;
    case 'reply':
      return <ReplyCard {...question} />;
    case 'page':
      return <PageCard {...question} />;
  }
}

function Welcome(): JSX.Element {
  return (
    <div class="welcome">
      <Icon name="comment-discussion" />
      <h2>Ask about this workspace</h2>
      <p>
        The model can read the folders that you opened and call your MCP servers. Every call shows
        up here.
      </p>
    </div>
  );
}
