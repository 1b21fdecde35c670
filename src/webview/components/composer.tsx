import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { post, useKept } from '../host.ts';
import type { State } from '../reducer.ts';
import { Chips } from './attachments.tsx';
import { Icon } from './icon.tsx';
import { useSuggestions } from './suggestions.tsx';

export function Composer({ state }: { state: State }): JSX.Element {
  const { items, live, status } = state;
  const busy = live.activity.type !== 'idle';
  const [text, edit] = useKept('unsent', '');
  const input = useRef<HTMLTextAreaElement>(null);
  const sent = useRef('');

  // The text leaves the box only when it is in the log, so a message that is refused is not lost.
  useEffect(() => {
    const typed = input.current?.value ?? '';
    if (sent.current && typed.startsWith(sent.current)) edit(typed.slice(sent.current.length));
    sent.current = '';
  }, [items.findLast((item) => item.type === 'user')]);

  useEffect(() => {
    const focus = (): void => {
      if (document.activeElement === document.body) input.current?.focus();
    };
    if (document.hasFocus()) focus();
    window.addEventListener('focus', focus);
    return () => window.removeEventListener('focus', focus);
  }, []);

  const send = (): void => {
    const typed = input.current?.value ?? '';
    if (busy || (!typed.trim() && status.attached.length === 0)) return;
    sent.current = typed;
    post({ type: 'send', text: typed.trim() });
  };

  const suggestions = useSuggestions({ state, input, text, edit, send });

  const onKeyDown = (event: KeyboardEvent): void => {
    // Safari ends the composition before the Enter that confirms it, and leaves only the key code.
    if (event.isComposing || event.keyCode === 229 || event.shiftKey) return;
    if (suggestions.takes(event.key)) return event.preventDefault();
    if (event.key !== 'Enter') return;
    event.preventDefault();
    if (!event.repeat) send();
  };

  return (
    <div class="composer">
      {suggestions.list}
      <Chips attached={status.attached} />
      <textarea
        ref={input}
        aria-label="Message"
        placeholder="Ask, @ to attach, / for prompts"
        rows={1}
        value={text}
        onInput={(event) => edit(event.currentTarget.value)}
        onKeyDown={onKeyDown}
        {...suggestions.attributes}
      />
      {busy ? (
        <button class="icon" aria-label="Stop" title="Stop" onClick={() => post({ type: 'stop' })}>
          <Icon name="stop-circle" />
        </button>
      ) : (
        <button
          class="icon"
          aria-label="Send"
          title="Send (Enter)"
          disabled={!text.trim() && status.attached.length === 0}
          onClick={send}
        >
          <Icon name="send" />
        </button>
      )}
    </div>
  );
}
