import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Part } from '../../extension/chat/events.ts';
import { formatCount } from '../format.ts';

const PREVIEW = 20_000;

/** Text exactly as it is. A long one is laid out in full only on request. */
export function Verbatim({ text }: { text: string }): JSX.Element {
  const [all, setAll] = useState(false);
  const cut = !all && text.length > PREVIEW;
  return (
    <>
      <pre tabIndex={0}>{cut ? text.slice(0, PREVIEW) : text}</pre>
      {cut && (
        <button class="link" onClick={() => setAll(true)}>
          Show all {formatCount(text.length)} characters
        </button>
      )}
    </>
  );
}

export function Parts({ parts }: { parts: Part[] }): JSX.Element {
  return (
    <>
      {parts.map((part, index) =>
        part.type === 'text' ? (
          <Verbatim key={index} text={part.text} />
        ) : (
          <img
            key={index}
            alt="Image from the server"
            src={`data:${part.mediaType};base64,${part.data}`}
          />
        ),
      )}
    </>
  );
}
