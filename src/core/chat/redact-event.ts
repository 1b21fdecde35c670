// Redacts the fields of each event that hold outside text. Types, ids and names are never redacted,
// because a secret can be any word, and the log has to stay readable and its tools callable.
import { mapItems, redactBase64, redactJson, type Redact } from '../../base/redact.ts';
import type { Attachment, Block, Call, ChatEvent, OfferedTool, Part } from './events.ts';
import type { Danger, Fact, Reason } from './reasons.ts';
import { mapStrings, type Words, inEnglish } from '../../base/l10n/phrase.ts';

export function redactEvent(event: ChatEvent, redact: Redact): ChatEvent {
  const json = <T>(value: T): T => redactJson(value, redact);
  const data = <Given extends Words>(given: Given): Given => redactWords(given, redact);
  const redactTool = (given: OfferedTool): OfferedTool => mapFields(given, { description: redact });
  switch (event.type) {
    case 'user':
    case 'queued':
      return mapFields(event, {
        text: redact,
        attachments: (all) => mapItems(all, (attached) => redactAttachment(attached, redact)),
        context: (context) =>
          mapFields(context, { branch: redact, file: (file) => mapFields(file, { path: redact }) }),
      });
    case 'title':
    case 'compact':
    case 'summary':
      return mapFields(event, { text: redact });
    case 'notice':
      return mapFields(event, { text: redact, phrase: data });
    case 'manual':
    case 'app':
      return mapFields(event, { call: (call) => redactCall(call, redact), offer: redactTool });
    case 'setup':
      return mapFields(event, { system: redact, tools: (tools) => mapItems(tools, redactTool) });
    case 'instructions':
      return mapFields(event, {
        content: redact,
        files: (files) =>
          mapItems(files, (file) =>
            mapFields(file, { name: redact, path: redact, imported: redact }),
          ),
      });
    case 'reply':
      return mapFields(event, { blocks: (blocks) => redactBlocks(blocks, redact) });
    case 'decision':
      return mapFields(event, {
        why: (why) => redactReason(why, redact),
        rule: redact,
        reason: redact,
        args: json,
        unchecked: data,
      });
    case 'result':
      return mapFields(event, {
        parts: (parts) => redactParts(parts, redact),
        lacked: data,
        needs: (needs) => mapItems(needs, (need) => mapFields(need, { target: redact })),
        hosts: (hosts) => mapItems(hosts, (each) => mapFields(each, { host: redact, why: data })),
        raw: json,
      });
    case 'receipt':
      return mapFields(event, {
        files: (files) =>
          mapItems(files, (file) => mapFields(file, { path: redact, from: redact })),
        uncovered: redact,
        commits: json,
        failure: data,
      });
    case 'held':
      return mapFields(event, {
        files: (files) =>
          mapItems(files, (file) => mapFields(file, { path: redact, lines: json, link: redact })),
      });
    case 'undo':
      return mapFields(event, { paths: json });
    case 'undone':
      return mapFields(event, { left: (left) => mapItems(left, data) });
    case 'request':
      return mapFields(event, { detail: redact });
    case 'end':
      return mapFields(event, {
        ending: (ending) =>
          'message' in ending ? mapFields(ending, { message: redact, phrase: data }) : ending,
      });
    case 'unqueued':
    case 'forked':
    case 'resume':
    case 'step':
    case 'fold':
    case 'unsealed':
    case 'spent':
    case 'run':
    case 'granted':
    case 'discarded':
      return event;
  }
}

export function redactAttachment(attachment: Attachment, redact: Redact): Attachment {
  return mapFields(attachment, { label: redact, parts: (parts) => redactParts(parts, redact) });
}

export function redactBlocks(blocks: Block[], redact: Redact): Block[] {
  return mapItems(blocks, (block) =>
    block.type === 'call' ? redactCall(block, redact) : mapFields(block, { text: redact }),
  );
}

/** A secret can show only when the words are put together. They are then kept in English alone. */
export function redactWords<Given extends Words>(given: Given, redact: Redact): Given {
  const each = mapStrings(given, redact);
  if (typeof each === 'string') return each;
  const whole = redact(inEnglish(given));
  return whole === inEnglish(each) ? each : ({ code: '{0}', args: { 0: whole } } as Words as Given);
}

function redactCall(call: Call, redact: Redact): Call {
  return mapFields(call, { args: (args) => redactJson(args, redact), unparsed: redact });
}

function redactParts(parts: Part[], redact: Redact): Part[] {
  const bytes = { mediaType: redact, data: (data: string) => redactBase64(data, redact) };
  return mapItems(parts, (part) => {
    if (part.type === 'image') return mapFields(part, bytes);
    return mapFields(part, {
      text: redact,
      phrase: (given) => redactWords(given, redact),
      source(source) {
        if ('data' in source) return mapFields(source, { ...bytes, uri: redact });
        return 'uri' in source ? mapFields(source, { uri: redact }) : source;
      },
    });
  });
}

function redactReason(why: Reason, redact: Redact): Reason {
  if (why.type === 'rule') return mapFields(why, { rule: redact });
  if (why.type === 'command grant') return mapFields(why, { prefix: redact });
  if (why.type !== 'dangers') return why;
  return mapFields(why, { dangers: (all) => mapItems(all, (each) => redactDanger(each, redact)) });
}

export function redactDanger<Given extends Danger>(danger: Given, redact: Redact): Given;
export function redactDanger(danger: Danger, redact: Redact): Danger {
  if ('path' in danger) return mapFields(danger, { path: redact });
  if (danger.type !== 'flow') return danger;
  const redactFact = (fact: Fact): Fact =>
    mapFields(fact, { text: redact, origin: (origin) => mapFields(origin, { file: redact }) });
  return mapFields(danger, { destination: redact, facts: (facts) => mapItems(facts, redactFact) });
}

/**
 * Applies a function to each named field that is present, and gives the same object if none has
 * changed.
 */
function mapFields<T extends object>(
  value: T,
  fields: { [Key in keyof T]?: (field: NonNullable<T[Key]>) => T[Key] },
): T {
  let changed = value;
  for (const key of Object.keys(fields) as (keyof T)[]) {
    const field = value[key];
    const next = field === undefined || field === null ? field : fields[key]?.(field);
    if (next !== field) changed = { ...changed, [key]: next };
  }
  return changed;
}
