import { MAX_SECRET_LENGTH } from '../../../base/redact.ts';
import type { Secrets } from '../../secrets/secrets.ts';
import { Screen } from './screen.ts';

/** The characters that the model gets of the start and of the end, and that the card shows. */
const SHOWN = { head: 8000, tail: 16_000, live: 3000 };

/** Keeps the start and the end of what a terminal would show of a command's output. */
export class Output {
  /** The number of characters that the command has printed, whether or not they still show. */
  length = 0;
  private scrolled: Ends = { head: '', tail: '', length: 0 };
  private readonly screen = new Screen((text) => (this.scrolled = withMore(this.scrolled, text)));

  constructor(private readonly secrets: Secrets) {}

  add(text: string): void {
    this.length += text.length;
    this.screen.write(text);
  }

  /** The last word is held back, because it could be the first half of a secret. */
  live(): string {
    const { tail } = withMore(this.scrolled, this.screen.text);
    let end = tail.length;
    while (end > 0 && /[\w+/=-]/.test(tail.charAt(end - 1))) end--;
    return this.secrets.redactSlice(tail, Math.max(0, end - SHOWN.live), end).toWellFormed();
  }

  final(): string {
    const { head, tail, length } = withMore(this.scrolled, this.screen.text);
    if (length === head.length) return head.toWellFormed();
    return [
      this.secrets.redactSlice(head, 0, SHOWN.head),
      `[About ${length - SHOWN.head - SHOWN.tail} characters are left out here.]`,
      this.secrets.redactSlice(tail, Math.max(0, tail.length - SHOWN.tail), tail.length),
    ]
      .join('\n')
      .toWellFormed();
  }
}

/** The two ends of a text. Each reaches a little further than is shown, so that no secret is cut. */
interface Ends {
  head: string;
  tail: string;
  length: number;
}

function withMore({ head, tail, length }: Ends, text: string): Ends {
  return {
    head: head + text.slice(0, SHOWN.head + SHOWN.tail + MAX_SECRET_LENGTH - head.length),
    tail: (tail + text).slice(-(SHOWN.tail + MAX_SECRET_LENGTH)),
    length: length + text.length,
  };
}
