import { signal } from '@preact/signals';
import { render, type JSX } from 'preact';
import { Composer } from './components/composer.tsx';
import { StatusLine } from './components/status-line.tsx';
import { Transcript } from './components/transcript.tsx';
import { post } from './host.ts';
import type { HostMessage } from './protocol.ts';
import { initialState, reduce } from './reducer.ts';

const state = signal(initialState);

function App(): JSX.Element | null {
  if (state.value === initialState) return null;

  return (
    <>
      <Transcript state={state.value} />
      <footer>
        <Composer state={state.value} />
        <StatusLine state={state.value} />
      </footer>
    </>
  );
}

window.addEventListener('message', ({ data }: MessageEvent<HostMessage>) => {
  const before = state.value;
  if (data.type === 'deltas' && before.sequence === undefined) return;
  state.value = reduce(before, data);
  // A message went missing.
  if (state.value.sequence === undefined) post({ type: 'ready' });
});

render(<App />, document.body);
post({ type: 'ready' });
