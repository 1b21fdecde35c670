import { signal } from '@preact/signals';
import { Fragment, render, type JSX } from 'preact';
import { Announcer } from './components/announcer.tsx';
import { Composer } from './components/composer.tsx';
import { OtherChats, Queue } from './components/pending.tsx';
import { StatusLine } from './components/status-line.tsx';
import { Transcript } from './components/transcript.tsx';
import { listen, post } from './host.ts';
import { initialState, reduce } from './reducer.ts';

const current = signal(initialState);

function App(): JSX.Element | null {
  const state = current.value;
  if (state === initialState) return null;
  return (
    <>
      <Fragment key={state.chat.id}>
        <Transcript state={state} />
        <Announcer state={state} />
      </Fragment>
      <footer>
        <OtherChats chats={state.elsewhere} />
        <Queue live={state.live} />
        <Composer state={state} />
        <StatusLine state={state} />
      </footer>
    </>
  );
}

listen((update) => {
  const before = current.value;
  if (update.type === 'deltas' && before.sequence === undefined) return;
  current.value = reduce(before, update);
  // An update went missing.
  if (current.value.sequence === undefined) post({ type: 'ready' });
});

render(<App />, document.body);
post({ type: 'ready' });
