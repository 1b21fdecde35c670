// Decides which box gets the keys, so that typing neither goes nowhere nor jumps to another box.

/** The box into which the user has typed since it got the focus. */
let typedInto: EventTarget | null = null;
addEventListener('input', ({ target }) => (typedInto = target));
addEventListener('focusin', () => (typedInto = null));

/**
 * Focuses a box that has just opened. It can open later than the click that asked for it, or be
 * restored with the page, so the focus stays where it is if the user has gone on typing elsewhere.
 */
export function focusOpened(box: HTMLElement | null): void {
  if (document.hasFocus() && document.activeElement !== typedInto) box?.focus();
}

export function focusMessageBox(): void {
  document.getElementById('message')?.focus();
}

/** When a box, a card or a chat is removed, the focus is lost with it, so it is moved to the message box. */
export function catchFocus(): void {
  if (
    document.hasFocus() &&
    document.activeElement === document.body &&
    getSelection()?.isCollapsed
  )
    focusMessageBox();
}
