import type { ComponentChildren, JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Icon } from './icon.tsx';

interface Props {
  summary: ComponentChildren;
  children: ComponentChildren;
  /** It begins open. */
  opened?: boolean;
}

/** One quiet line that opens into detail, which is not drawn until then. */
export function Fold({ summary, children, opened = false }: Props): JSX.Element {
  const [open, setOpen] = useState(opened);
  return (
    <details class="fold" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        {summary}
        <Icon name="chevron-right" />
      </summary>
      {open && <div class="fold-body">{children}</div>}
    </details>
  );
}
