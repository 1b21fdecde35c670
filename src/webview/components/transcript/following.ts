import type { RefObject } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

/** A scroll position within this many pixels of the end counts as being at the end. */
const NEAR = 24;

/**
 * Keeps a scrolling element at its end while it grows, unless the user has scrolled up or opened a
 * fold. A change in `reasons` scrolls back to the end. An empty chat's page is read from its top.
 */
export function useFollowing(isEmpty: boolean, reasons: unknown[]): RefObject<HTMLElement | null> {
  const scroller = useRef<HTMLElement>(null);
  const following = useRef(true);
  const follow = (): void => {
    if (following.current) scroller.current?.scrollTo(0, scroller.current.scrollHeight);
  };

  useLayoutEffect(() => {
    following.current = !isEmpty;
    if (isEmpty) scroller.current?.scrollTo(0, 0);
    follow();
  }, [isEmpty, ...reasons]);

  useLayoutEffect(() => {
    const view = scroller.current;
    if (!view) return;
    const atEnd = (): boolean => view.scrollHeight - view.scrollTop - view.clientHeight < NEAR;
    let top = view.scrollTop;
    let opened = false;
    // Growing content also moves the end away, so only an upward scroll counts as the user's.
    view.onscroll = () => {
      if (atEnd()) following.current = true;
      else if (view.scrollTop < top) following.current = false;
      top = view.scrollTop;
    };
    view.onclick = ({ target }) => (opened = (target as Element).closest('summary') !== null);
    const observer = new ResizeObserver(() => {
      if (opened) following.current = atEnd();
      opened = false;
      follow();
      // A box that opens further up makes the content grow too, and must not be pushed out of view.
      if (following.current)
        view.querySelector('.field:has(textarea:focus)')?.scrollIntoView({ block: 'nearest' });
    });
    for (const element of [view, ...view.children]) observer.observe(element);
    return () => observer.disconnect();
  }, []);

  return scroller;
}
