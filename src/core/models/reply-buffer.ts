import type { JsonObject } from '../../base/json.ts';
import type { Block } from '../chat/events.ts';
import type { Fragment } from '../chat/live.ts';
import { splitThinking } from './compat/inline-thinking.ts';

/** Gathers a reply's thinking and text from a stream that has no blocks of its own. */
export class ReplyBuffer {
  private readonly received = { thinking: '', text: '' };

  constructor(private readonly onFragment: (fragment: Fragment) => void) {}

  append(type: Fragment['type'], text: string | null | undefined): void {
    if (!text) return;
    this.received[type] += text;
    this.onFragment({ type, text });
  }

  blocks(seal?: JsonObject): Block[] {
    const { thinking: inline, text } = splitThinking(this.received.text);
    const thinking = this.received.thinking + inline;
    return [
      ...(thinking || seal
        ? [{ type: 'thinking', text: thinking, ...(seal && { seal }) } as const]
        : []),
      ...(text ? [{ type: 'text', text } as const] : []),
    ];
  }
}
