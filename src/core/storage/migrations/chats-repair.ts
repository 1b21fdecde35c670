// Repairs chats that the first release damaged. That release redacted every string of an event, so
// a password such as `result` could erase an event's type or part of a tool's name.
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod/mini';
import { escapeRegExp } from '../../../base/escape-regexp.ts';
import { REDACTED } from '../../../base/redact.ts';
import {
  callsOf,
  entry,
  noticeEvent,
  type Call,
  type ChatEvent,
  type Entry,
} from '../../chat/events.ts';
import { closingEvents } from '../../chat/recovery.ts';
import { phrase } from '../../../base/l10n/phrase.ts';

/**
 * When several words fit a redacted value, these are tried first, in order. `unknown` is among them
 * so that a call's outcome is never guessed.
 */
const LIKELIEST = ['user', 'text', 'unknown', 'complete', 'allow', 'answered'];

/**
 * Restores each of the schema's literal words that was redacted. Returns undefined if that does not
 * make the value valid.
 */
export function restoreWords<T>(schema: z.ZodMiniType<T, T>, value: unknown): T | undefined {
  const { error, data } = schema.safeParse(value);
  // If parsing dropped any fields, the value was matched to the wrong variant of the schema.
  if (!error) return isDeepStrictEqual(data, value) ? data : undefined;
  const [issue] = error.issues;
  const path = issue?.path ?? [];
  const damaged = path.reduce<unknown>(
    (node, key) => Reflect.get(Object(node) as object, key),
    value,
  );
  if (!issue || typeof damaged !== 'string' || !damaged.includes(REDACTED)) return undefined;

  const fits = new RegExp(`^${damaged.split(REDACTED).map(escapeRegExp).join('.+')}$`);
  const allowed = 'values' in issue ? issue.values : 'options' in issue ? issue.options : [];
  const words = (allowed as unknown[]).map(String).filter((word) => fits.test(word));
  for (const word of new Set([...LIKELIEST.filter((word) => words.includes(word)), ...words])) {
    const restored = restoreWords(schema, withValueAt(value, path, word));
    if (restored) return restored;
  }
  return undefined;
}

function withValueAt(node: unknown, [key, ...rest]: PropertyKey[], value: string): unknown {
  if (key === undefined) return value;
  const child = withValueAt(Reflect.get(node as object, key), rest, value);
  return Array.isArray(node)
    ? node.with(Number(key), child)
    : { ...(node as object), [key]: child };
}

/**
 * `records` are the parsed lines of the chat in the file called `file`. A line that cannot be
 * restored becomes a notice.
 */
export function repairChat(records: readonly unknown[], file: string): Entry[] {
  const repaired: Entry[] = [];
  const places: number[] = [];
  const unanswered = new Map<string, string>();
  const ids = new Set<string>();
  const rename = (call: Call): Call => {
    let id = call.id.replaceAll(REDACTED, 'REDACTED');
    // Ids can repeat, because the first release looked for a used id among the results, and did not
    // recognise a result whose type was redacted.
    if (ids.has(id)) id = `${id}_${ids.size}`;
    ids.add(id);
    unanswered.set(call.id, id);
    return { ...call, id, name: call.name.replaceAll(REDACTED, 'REDACTED') };
  };

  for (const [index, record] of records.entries()) {
    const { at, event } = (z.validate(entry, record) ? record : restoreWords(entry, record)) ?? {
      at: repaired.at(-1)?.at ?? 0,
      event: noticeEvent({
        text: phrase("Line {index} of this chat's file could not be read.", { index: index + 2 }),
      }),
    };
    const add = (...events: ChatEvent[]): void =>
      void repaired.push(...events.map((added) => ({ at, event: added })));
    if (event.type === 'user') add(...endOfOpenTurn(repaired));
    places.push(repaired.length);

    if (event.type === 'reply')
      add({ ...event, blocks: event.blocks.map((b) => (b.type === 'call' ? rename(b) : b)) });
    else if (event.type === 'manual' || event.type === 'app')
      add({ ...event, call: rename(event.call) });
    else if (event.type === 'summary') add({ ...event, through: places[event.through] ?? 0 });
    else if ('call' in event && event.call !== undefined) {
      const call = unanswered.get(event.call);
      if (event.type === 'result') unanswered.delete(event.call);
      // A second result for a call is dropped. It was written only because the first was not
      // recognised.
      if (call ?? event.type !== 'result') add({ ...event, call: call ?? event.call });
    } else add(event);
  }
  const { at = 0 } = repaired.at(-1) ?? {};
  const text = phrase(
    'An earlier Rootbound damaged this chat while it hid a secret. It has been repaired, and the original is kept as {file}.',
    { file },
  );
  const closing = [...endOfOpenTurn(repaired), noticeEvent({ text })];
  return [...repaired, ...closing.map((event) => ({ at, event }))];
}

/**
 * Returns the events that close the last turn. The first release never closed a turn whose opening
 * event was redacted.
 */
function endOfOpenTurn(entries: readonly Entry[]): ChatEvent[] {
  const start = entries.findLastIndex(({ event }) => event.type === 'end') + 1;
  const events = entries.slice(start).map(({ event }) => event);
  const reply = events.findLast((event) => event.type === 'reply');
  const answered = reply?.finish === 'complete' && callsOf(reply.blocks).length === 0;
  return closingEvents(events, { reason: answered ? 'answered' : 'interrupted' });
}
