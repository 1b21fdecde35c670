// The flow check's rules for links. One that is opened as it was found carries nothing, and one that
// was put together can carry anything.
import { unescape } from 'node:querystring';
import type { FlowDanger } from '../../chat/reasons.ts';
import { addressesIn, type Address } from './addresses.ts';
import { addressFact, copyFacts, dangerOf } from './facts.ts';
import type { Origins } from './origins.ts';
import { wordsIn } from './text-index.ts';

/** A page could offer a word for each letter, so a link that is made of more words than this asks. */
const MAX_LINK_WORDS = 12;

export function checkPage(link: Address, origins: Origins): FlowDanger[] {
  const { key, host = key } = link;
  const seen = origins.addresses.get(key);
  if (origins.user.named(link) || seen?.canFollow || isModelsOwnIdea(host, origins)) return [];

  const isUsersHost = origins.user.namedHost(host);
  const copies = seen
    ? []
    : copyFacts([{ argument: '', text: key }], origins, ({ isPrivate }) => isPrivate);
  if (isUsersHost && origins.privates.length + copies.length === 0) return [];
  const words = wordsIn(unescape(key.replace(host, '')).replace(/^:\d+/, ''));
  const isHostsOwn = (word: string): boolean =>
    /^\d{1,3}$/.test(word) ||
    (isUsersHost && origins.user.said(word)) ||
    origins.texts.withWord(word).some(({ pages }) => pages.some((page) => page.host === host));
  const isKnown = isUsersHost || origins.visited.has(host);
  if (isKnown && words.length <= MAX_LINK_WORDS && words.every(isHostsOwn)) return [];
  return dangerOf(host, [addressFact(link, origins), ...copies], origins);
}

/** An address inside a message can lure its reader, and a preview of a link fetches it unasked. */
export function checkMentions(text: string, origins: Origins): FlowDanger[] {
  if (!origins.stranger) return [];
  return addressesIn(text).flatMap((address) => {
    const { key, host } = address;
    const first = origins.addresses.get(key)?.first;
    if (!first || first.from === 'model') return host ? checkPage(address, origins) : [];
    const isUsers = host ? origins.user.namedHost(host) : origins.user.named(address);
    const isStrangers = first.from === 'outside' && !isUsers;
    return isStrangers ? dangerOf(host ?? key, [addressFact(address, origins)], origins) : [];
  });
}

/** Whether no stranger has spoken, and no file of the workspace has brought the host up. */
export function isModelsOwnIdea(host: string, origins: Origins): boolean {
  if (origins.stranger) return false;
  if (host === 'localhost' || origins.user.namedHost(host)) return true;
  return origins.texts.find(host)[0]?.source.from !== 'workspace';
}
