// Reads the chats and drafts of the first release. They are migrated in memory as they are loaded,
// because opening a chat writes nothing to it. A repaired chat is saved, as a copy, with its next event.
import * as z from 'zod/mini';
import { parseJson } from '../../../base/json.ts';
import { REDACTED } from '../../../base/redact.ts';
import { attachment, callsIn, entry, type Attachment, type Entry } from '../../chat/events.ts';
import { restoreWords } from './chats-repair.ts';

/**
 * Reads one line of a chat, and returns undefined if it cannot be read. A `damaged` record has a
 * redacted type or name, so its chat has to go through `repairChat`.
 */
export function migrateLine(line: string): { record: unknown; damaged: boolean } | undefined {
  const record = parseJson(line);
  const redacted = line.includes(REDACTED);
  if (!z.validate(entry, record)) return redacted ? { record, damaged: true } : undefined;
  const { event } = record;
  // The first release had no `refused` field, so only its message tells.
  if (
    event.type === 'end' &&
    event.ending.reason === 'failed' &&
    event.ending.message.startsWith('Your message is too large')
  )
    event.ending.refused ??= true;
  const damaged = redacted && callsIn(event).some(({ id, name }) => (id + name).includes(REDACTED));
  return { record, damaged };
}

/** Restores a line in which a type was redacted, so that its chat can be listed and searched. */
export function restoreLine(line: string): Entry | undefined {
  return /"(type|kind|finish)":"\w*\[REDACTED\]/.test(line)
    ? restoreWords(entry, parseJson(line))
    : undefined;
}

export function migrateAttachment(stored: unknown): Attachment | undefined {
  return attachment.safeParse(stored).data ?? restoreWords(attachment, stored);
}
