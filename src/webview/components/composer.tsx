import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { post, useKept } from '../host.ts';
import type { Item } from '../reducer.ts';
import { Icon } from './icon.tsx';

export function Composer({
  busy,
  lastSent,
}: {
  busy: boolean;
  lastSent: Item | undefined;
}): JSX.Element {
  const [text, edit] = useKept('unsent', '');
  const input = useRef<HTMLTextAreaElement>(null);
  const sent = useRef('');

  // The text leaves the box only when it is in the log, so a message that is refused is not lost.
  useEffect(() => {
    const typed = input.current?.value ?? '';
    if (sent.current && typed.startsWith(sent.current)) edit(typed.slice(sent.current.length));
    sent.current = '';
  }, [lastSent]);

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
    if (busy || !typed.trim()) return;
    sent.current = typed;
    post({ type: 'send', text: typed.trim() });
  };

  const onKeyDown = (event: KeyboardEvent): void => {
    // Safari ends the composition before the Enter that confirms it, and leaves only the key code.
    const converting = event.isComposing || event.keyCode === 229;
    if (event.key !== 'Enter' || event.shiftKey || converting) return;
    event.preventDefault();
    if (!event.repeat) send();
  };

  return (
    <div class="composer">
      <textarea
        ref={input}
        aria-label="Message"
        placeholder="Ask a question"
        rows={1}
        value={text}
        onInput={(event) => edit(event.currentTarget.value)}
        onKeyDown={onKeyDown}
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
          disabled={!text.trim()}
          onClick={send}
        >
          <Icon name="send" />
        </button>
      )}
    </div>
  );
}
