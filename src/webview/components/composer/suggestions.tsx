import type { JSX, RefObject } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { triggerIn } from '../../format.ts';
import { post } from '../../host.ts';
import type { State } from '../../reducer.ts';
import { Icon } from '../icon.tsx';
import { t } from '../../../base/l10n/translate.ts';

interface Box {
  state: State;
  input: RefObject<HTMLTextAreaElement | null>;
  text: string;
  edit: (text: string) => void;
  send: () => void;
}

interface Suggestions {
  list: JSX.Element | false;
  /**
   * The ARIA attributes of the message box, which keeps the focus and points at the active
   * suggestion.
   */
  attributes: object;
  /** Handles a key, and returns whether the list used it. */
  takes(key: string): boolean;
}

/** The list that `/` and `@` open above the message box. */
export function useSuggestions({
  state: { suggested, status },
  input,
  text,
  edit,
  send,
}: Box): Suggestions {
  const [active, setActive] = useState(0);
  const [dismissed, dismiss] = useState<string>();
  const element = useRef<HTMLUListElement>(null);
  const enterWaits = useRef(false);

  const caret = input.current?.selectionStart ?? 0;
  const typed = dismissed === text ? undefined : triggerIn(text.slice(0, caret));
  const current = typed === suggested.typed;
  const shown = typed?.startsWith(suggested.typed.charAt(0)) ? suggested.suggestions : [];

  const choose = (index: number): void => {
    const chosen = shown[index];
    if (chosen && !chosen.completes) post({ type: 'choose', index: chosen.index });
    const completed = chosen?.completes ? `${chosen.label} ` : '';
    edit(text.slice(0, caret - (typed?.length ?? 0)) + completed + text.slice(caret));
  };
  const enter = (index: number): void => {
    const chosen = shown[index];
    if (!chosen || (chosen.completes && chosen.label === typed)) send();
    else choose(index);
  };

  useEffect(() => {
    if (typed) post({ type: 'suggest', typed });
  }, [typed, typed && status]);
  useLayoutEffect(() => setActive(0), [suggested.typed]);
  useLayoutEffect(() => {
    element.current?.children[active]?.scrollIntoView({ block: 'nearest' });
  }, [active]);
  // If Enter was pressed before the list had caught up with the typing, it takes effect now.
  useLayoutEffect(() => {
    if (!enterWaits.current || !current) return;
    enterWaits.current = false;
    enter(0);
  });

  return {
    takes(key) {
      enterWaits.current = key === 'Enter' && typed !== undefined && !current;
      if (enterWaits.current) return true;
      if (shown.length === 0) return false;
      if (key === 'ArrowDown') setActive((active + 1) % shown.length);
      else if (key === 'ArrowUp') setActive((active + shown.length - 1) % shown.length);
      else if (key === 'Enter') enter(active);
      else if (key === 'Tab') choose(active);
      else if (key === 'Escape') dismiss(text);
      else return false;
      return true;
    },
    attributes:
      shown.length > 0
        ? { 'aria-controls': 'suggestions', 'aria-activedescendant': `suggestion-${active}` }
        : {},
    list: shown.length > 0 && (
      <ul
        ref={element}
        id="suggestions"
        class="suggestions"
        role="listbox"
        aria-label={t('Suggestions')}
        tabIndex={0}
      >
        {shown.map(({ label, detail, icon }, index) => (
          <li
            key={index}
            id={`suggestion-${index}`}
            role="option"
            title={`${label}\n${detail}`}
            aria-selected={index === active}
            onMouseDown={(event) => event.preventDefault()}
            onClick={() => choose(index)}
          >
            <Icon name={icon} />
            <span>{label}</span>
            <span class="hint">{detail}</span>
          </li>
        ))}
      </ul>
    ),
  };
}
