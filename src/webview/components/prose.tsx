import type { JSX } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { GrowingMarkdown, renderMarkdown } from '../markdown.ts';
import { Fold } from './fold.tsx';
import { Icon } from './icon.tsx';

interface Props {
  text: string;
  streaming: boolean;
}

export function Prose({ text, streaming }: Props): JSX.Element {
  const [growing] = useState(() => new GrowingMarkdown());
  const pieces = useMemo(
    () => (streaming ? growing.render(text) : [renderMarkdown(text)]),
    [text, streaming],
  );
  return (
    <div class="prose">
      {pieces.map((html, index) => (
        <div key={index} dangerouslySetInnerHTML={{ __html: html }} />
      ))}
    </div>
  );
}

export function Thinking(props: Props): JSX.Element {
  const summary = (
    <>
      <Icon name="lightbulb" />
      <span class="hint">Thinking</span>
    </>
  );
  return (
    <div class="thinking">
      <Fold summary={summary}>
        <Prose {...props} />
      </Fold>
    </div>
  );
}
