import type { JSX } from 'preact';

/** `name` is always one of ours, never text from a server or a model. */
export function Icon({ name }: { name: string }): JSX.Element {
  const spin = name === 'loading' ? ' codicon-modifier-spin' : '';
  return <span class={`codicon codicon-${name}${spin}`} aria-hidden="true" />;
}
