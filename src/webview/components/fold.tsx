import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Icon } from './icon.tsx';

interface Props {
  summary: ComponentChildren;
  children: ComponentChildren;
}

/** One quiet line that opens into detail, which is not drawn until then. */
export function Fold({ summary, children }: Props): JSX.Element {
  const [open, setOpen] = useState(false);
  return (
    <details class="fold" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        {summary}
        <Icon name="chevron-right" />
      </summary>
      {open && <div class="fold-body">{children}</div>}
    </details>
  );
}
