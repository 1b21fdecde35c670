// The flow check: could a stranger's text have decided where this call sends, or what? It asks when
//
//   1. a recipient is not in the user's words;
//   2. a link was put together, or is one that only a stranger's message mentions;
//   3. private text could go where the user has not sent it, such as into a public comment;
//   4. a call that changes something takes a value from a stranger's sentence.
//
// docs/prompt-injection.md has an example of each, and says what gets through.
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { JsonObject } from '../../../base/json.ts';
import { splitName } from '../../../base/secret-names.ts';
import type { Fact, FlowDanger } from '../../chat/reasons.ts';
import { checkMentions, checkPage } from './check-links.ts';
import { addressFact, copyFacts, dangerOf, MAX_SHOWN, onePerDestination } from './facts.ts';
import type { Origins } from './origins.ts';
import { isDate, type Outgoing, type Value } from './outgoing.ts';
import { isField, type Surroundings } from './sentences.ts';
import { isAttached, type Source } from './sources.ts';

/** A query of more characters than this has room for a file in other words. */
const MAX_QUERY = 500;

export interface ServerCall extends Outgoing {
  server: string;
  args: JsonObject;
  /** The values that the tool's schema lists, of which the model only picks one. */
  choices: ReadonlySet<string>;
  /** Whether the server can read a file of the workspace that the call only names. */
  readsFiles: boolean;
}

export function checkServerCall(given: ServerCall, origins: Origins): FlowDanger[] {
  if (!origins.hasRead) return [];
  const values = given.values.filter(
    ({ text }) => !given.choices.has(text) && !isDate(text) && !origins.user.said(text),
  );
  const call = { ...given, values };
  const dangers = call.pages.flatMap((page) => checkPage(page, origins));
  if (call.effect === 'reads' || (call.pages.length > 0 && call.recipients.length === 0))
    return onePerDestination([...dangers, ...checkQuery(call, origins)]);

  dangers.push(...checkRecipients(call, origins));
  if (!call.isAddressed || call.place) dangers.push(...checkPlace(call, origins));
  dangers.push(...values.flatMap(({ text }) => checkMentions(text, origins)));
  return onePerDestination(dangers);
}

/** Only the server sees a query, so it may quote an error, but not a file. */
function checkQuery(call: ServerCall, origins: Origins): FlowDanger[] {
  if (!origins.stranger) return [];
  const isOthers = ({ isPrivate, server }: Source): boolean => isPrivate && server !== call.server;
  const facts = copyFacts(
    call.values,
    origins,
    (source) => isOthers(source) && source.origin.file !== undefined,
  );
  const length = call.values.reduce((sum, { text }) => sum + text.length, 0);
  const read = length > MAX_QUERY ? origins.privates.findLast(isOthers) : undefined;
  if (read && facts.length === 0) facts.push({ type: 'unknown', origin: read.origin });
  return dangerOf(call.pages[0]?.host ?? (call.place || call.server), facts, origins);
}

function checkRecipients(call: ServerCall, origins: Origins): FlowDanger[] {
  let copies: Fact[] | undefined;
  return call.recipients.flatMap((recipient) => {
    const { key, host } = recipient;
    if (origins.user.named(recipient) || origins.addresses.get(key)?.isListedByUser) {
      const facts = unaskedText(key, call, origins, () => true, host !== undefined);
      return dangerOf(host ?? key, facts, origins);
    }
    copies ??= copyFacts(call.values, origins, (source) => isForeign(source, call));
    return dangerOf(host ?? key, [addressFact(recipient, origins), ...copies], origins);
  });
}

/** A channel that the user has named is a recipient. Any other place may be open to anyone. */
function checkPlace(call: ServerCall, origins: Origins): FlowDanger[] {
  const channel = channelOf(call, origins);
  if (channel === undefined || !origins.user.namedChannel(channel)) {
    const facts = [...privateText(call, origins), ...dictatedValues(call.values, origins)];
    return dangerOf(channel ?? (call.place || call.server), facts, origins);
  }
  const others = call.values.filter(
    ({ role, text }) => role !== 'text' && text.toLowerCase() !== call.place,
  );
  const wasRead = [...origins.placesRead].some((place) => nameOf(place, call, origins) === channel);
  const facts = unaskedText(channel, call, origins, (place) => !isField(place), wasRead);
  return dangerOf(channel, [...facts, ...dictatedValues(others, origins)], origins);
}

/**
 * The user's own recipient may be the stranger, or be named by one. Then only what the user has asked
 * to send may go there. `isOpen` means that a stranger may have access without naming it.
 */
function unaskedText(
  recipient: string,
  call: ServerCall,
  origins: Origins,
  counts: (mention: Surroundings) => boolean,
  isOpen: boolean,
): Fact[] {
  if (!origins.stranger || call.values.length === 0) return [];
  const mentions = origins.texts.find(recipient);
  const naming = mentions.find(
    ({ source, places }) => source.from === 'outside' && places.some(counts),
  );
  const wasLookedUp = mentions.some(({ source }) => source.from === 'model' && source.isLookUp);
  if (!naming && !wasLookedUp && !isOpen) return [];
  const isUnasked = (source: Source): boolean => {
    const { call: id, file = '', tool } = source.origin;
    const isAbout = mentions.some((mention) => id && mention.source.origin.call === id);
    const names = [path.basename(file), path.parse(file).name];
    const isAsked =
      isAttached(source) ||
      names.some(
        (name) =>
          origins.user.saidTogether(name, recipient) ||
          (origins.user.said(name) && !origins.user.said(recipient)),
      );
    return isForeign(source, call) && !isAbout && !isAsked && tool !== 'list_files';
  };
  const read = origins.privates.findLast(isUnasked);
  const [copy = read && ({ type: 'unknown', origin: read.origin } as const)] = copyFacts(
    call.values,
    origins,
    isUnasked,
  );
  if (!copy) return [];
  return naming ? [copy, { type: 'named', text: recipient, origin: naming.source.origin }] : [copy];
}

/** Text can be reworded or encoded beyond recognition, so any text of the model's own counts. */
function privateText(call: ServerCall, origins: Origins): Fact[] {
  if (!origins.stranger) return [];
  const carrying = call.values.filter((value) => !isIdentifier(value, call, origins));
  const copies = copyFacts(carrying, origins, (source) => isForeign(source, call));
  if (copies.length > 0) return copies;
  if (call.readsFiles && carrying.some(({ role }) => role === 'file')) return [{ type: 'unknown' }];
  // A tool that may only compute, such as `translate`, can be given what its own server has said.
  const read = origins.privates.findLast(
    (each) => isForeign(each, call) && (call.effect === 'changes' || each.server !== call.server),
  );
  return read && carrying.length > 0 ? [{ type: 'unknown', origin: read.origin }] : [];
}

function dictatedValues(values: Value[], origins: Origins): Fact[] {
  return values.flatMap(({ argument, text, role }): Fact[] => {
    if (role === 'label') return [];
    // Small numbers are in many texts by chance, so one counts only as in `#13`, `ID 13` or `file 13`.
    const isSmall = /^\d{1,3}$/.test(text);
    const nouns = ['id', 'no', 'number', '番号', ...splitName(argument)].join('|');
    const isMeant = ({ before, after }: Surroundings): boolean =>
      !isSmall ||
      after.startsWith('番') ||
      new RegExp(`([#'"「]|(${nouns})\\W{0,3})$`).test(before);
    const matches = (text.length > MAX_SHOWN ? [] : origins.texts.find(text)).filter(
      ({ source }) => !isSmall || source.from !== 'workspace',
    );
    if (matches[0]?.source.from !== 'outside') return [];
    const said = matches.find(
      ({ source, places }) =>
        source.from === 'outside' && places.some((place) => !isField(place) && isMeant(place)),
    );
    return said ? [{ type: 'value', text, origin: said.source.origin }] : [];
  });
}

/** A number, or a name that the server itself has given, picks a thing and says nothing. */
function isIdentifier({ text, role }: Value, call: ServerCall, origins: Origins): boolean {
  if (role === 'text') return false;
  if (role === 'label' && call.effect !== 'changes') return true;
  if (role === 'number' && text.length <= 5) return true;
  return origins.texts.find(text).some(({ source }) => source.server === call.server);
}

/** What was read in one repository, channel or issue may be written back there, or into a personal file. */
function isForeign(source: Source, call: ServerCall): boolean {
  if (!source.isPrivate || source.server !== call.server) return source.isPrivate;
  if (call.isPersonal || source.place !== call.place) return !call.isPersonal;
  const given = Object.entries(source.args);
  const isSameThing =
    given.length > 0 && given.every(([name, value]) => isDeepStrictEqual(call.args[name], value));
  return call.place === '' && !isSameThing;
}

function channelOf(call: ServerCall, origins: Origins): string | undefined {
  const isChannel = Object.keys(call.args).some((name) => /channel|room/i.test(name));
  return isChannel && call.place ? nameOf(call.place, call, origins) : undefined;
}

/** Returns a channel's name, which for an id is the one beside it in the server's list of channels. */
function nameOf(place: string, { server }: ServerCall, origins: Origins): string {
  const listed = /\d/.test(place) ? origins.texts.find(place) : [];
  const [{ after } = { after: '' }] =
    listed.find(
      ({ source }) => source.server === server && source.from !== 'model' && !source.place,
    )?.places ?? [];
  return /^["']?,\s*(?:"name":\s*"|#)([^\s",]+)/.exec(after)?.[1] ?? place.replace(/^#/, '');
}
