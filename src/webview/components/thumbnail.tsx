import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Part } from '../../core/chat/events.ts';

/** An image is fetched from the host only when it comes into view, because it can have megabytes. */
export function Thumbnail({ load }: { load: () => Promise<Part | undefined> }): JSX.Element {
  const frame = useRef<HTMLSpanElement>(null);
  const [part, setPart] = useState<Part>();
  useEffect(() => {
    const observer = new IntersectionObserver((entries) => {
      if (!entries.some(({ isIntersecting }) => isIntersecting)) return;
      observer.disconnect();
      void load().then(setPart);
    });
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);
  return (
    <span ref={frame} class="thumbnail">
      {part?.type === 'image' && <img alt="" src={`data:${part.mediaType};base64,${part.data}`} />}
    </span>
  );
}
