import fs from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod/mini';
import { parseJson } from '../../base/json.ts';
import type { Redact } from '../../base/redact.ts';
import { textOf, type Attachment } from './events.ts';
import { Failure } from './failure.ts';
import { redactAttachment } from './redact-event.ts';
import { migrateAttachment } from '../storage/migrations/chats.ts';
import type { DraftText } from './live.ts';
import { phrase } from '../../base/l10n/phrase.ts';
import { renameSync } from '../../base/windows/rename.ts';

export const MAX_ATTACHMENTS = 20;
const MAX_CHARACTERS = 400_000;
/** Attachments of these kinds are deduplicated, because an identical copy would add nothing. */
const DEDUPLICATED_KINDS: Attachment['kind'][] = ['file', 'resource', 'problems'];

const typed = z.object({ text: z.string(), at: z.number() });

/**
 * The message that is being written, and its attachments. Both are saved to disk, so that they
 * survive a reload of the window.
 */
export class MessageDraft {
  private items: readonly Attachment[];

  constructor(
    private readonly folder: string,
    private readonly redact: Redact,
    private readonly onChange: () => void,
  ) {
    const stored = z.catch(z.array(z.unknown()), []).parse(this.read('draft.v1.json'));
    this.items = stored.flatMap((item) => migrateAttachment(item) ?? []);
  }

  get attachments(): readonly Attachment[] {
    return this.items;
  }

  /**
   * Loads the saved text. The webview keeps the text too, but the editor saves a webview's state
   * late and can lose it in a reload.
   */
  loadText(): DraftText | undefined {
    return typed.safeParse(this.read('draft-text.v1.json')).data;
  }

  saveText({ text, at }: DraftText): void {
    try {
      this.write('draft-text.v1.json', { text: this.redact(text), at });
    } catch {
      // The error can be ignored: the webview still has the text, and sending the message reports a
      // disk that cannot be written.
    }
  }

  /**
   * Adds all the attachments or none. An attachment never replaces another: a label that is taken
   * gets a number.
   */
  attach(...given: Attachment[]): void {
    const all = [...this.items];
    for (const added of given.map((each) => redactAttachment(each, this.redact))) {
      if (
        DEDUPLICATED_KINDS.includes(added.kind) &&
        all.some((old) => isDeepStrictEqual(old, added))
      )
        continue;
      if (all.length >= MAX_ATTACHMENTS)
        throw new Failure(
          phrase('A message takes {limit} attachments.', { limit: MAX_ATTACHMENTS }),
        );
      if (textOf(added.parts).length > MAX_CHARACTERS) {
        throw new Failure(
          phrase(
            '{label} has more than 400,000 characters. Attach a part, or ask the model to read it.',
            { label: added.label },
          ),
        );
      }
      all.push({ ...added, label: freeLabel(added.label, all) });
    }
    this.save(all);
  }

  detach(...attachments: (Attachment | undefined)[]): void {
    if (attachments.length > 0) this.save(this.items.filter((item) => !attachments.includes(item)));
  }

  private save(attachments: readonly Attachment[]): void {
    this.items = attachments;
    this.onChange();
    this.write('draft.v1.json', attachments);
  }

  private read(name: string): unknown {
    const file = path.join(this.folder, name);
    return fs.existsSync(file) ? parseJson(fs.readFileSync(file, 'utf8')) : undefined;
  }

  /**
   * Writes a temporary file and renames it, so that a reload during the write leaves the previous
   * version.
   */
  private write(name: string, value: unknown): void {
    const [file, part] = [
      path.join(this.folder, name),
      path.join(this.folder, `${name}.${process.pid}`),
    ];
    fs.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    fs.writeFileSync(part, JSON.stringify(value), { mode: 0o600 });
    renameSync(part, file);
  }
}

/** "Image 1" becomes "Image 2", and "a.ts:3" becomes "a.ts:3 (2)". */
function freeLabel(wanted: string, taken: readonly Attachment[]): string {
  const stem = /^(.+) \d+$/.exec(wanted)?.[1];
  let label = wanted;
  for (let count = 2; taken.some((other) => other.label === label); count++)
    label = stem ? `${stem} ${count}` : `${wanted} (${count})`;
  return label;
}
