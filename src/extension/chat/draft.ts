import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod/mini';
import { attachment, textOf, type Attachment } from './events.ts';
import { Failure } from './failure.ts';

const MAX_COUNT = 20;
const MAX_CHARACTERS = 400_000;

/** What is attached to the message that is being written. It outlives the window. */
export class Draft {
  private readonly file: string;
  private held: readonly Attachment[];

  constructor(
    folder: string,
    private readonly redact: <T>(value: T) => T,
    private readonly onChange: () => void,
  ) {
    this.file = path.join(folder, 'draft.v1.json');
    try {
      this.held = z.array(attachment).parse(JSON.parse(fs.readFileSync(this.file, 'utf8')));
    } catch {
      this.held = [];
    }
  }

  get attachments(): readonly Attachment[] {
    return this.held;
  }

  /** It takes the place of an earlier copy of the same thing. */
  attach(given: Attachment): void {
    const { kind, label, parts } = given;
    const others = this.held.filter((old) => old.kind !== kind || old.label !== label);
    if (others.length >= MAX_COUNT) throw new Failure(`A message takes ${MAX_COUNT} attachments.`);
    if (textOf(parts).length > MAX_CHARACTERS) {
      throw new Failure(
        `${label} has more than 400,000 characters. Attach a part, or ask the model to read it.`,
      );
    }
    this.keep([...others, this.redact(given)]);
  }

  /** For what has no name of its own. */
  freeLabel(stem: string): string {
    let count = 1;
    while (this.held.some(({ label }) => label === `${stem} ${count}`)) count++;
    return `${stem} ${count}`;
  }

  detach(...attachments: (Attachment | undefined)[]): void {
    if (attachments.length > 0) this.keep(this.held.filter((held) => !attachments.includes(held)));
  }

  private keep(attachments: readonly Attachment[]): void {
    this.held = attachments;
    this.onChange();
    fs.mkdirSync(path.dirname(this.file), { recursive: true, mode: 0o700 });
    fs.writeFileSync(this.file, JSON.stringify(attachments), { mode: 0o600 });
  }
}
