import { escapeRegExp } from '../../base/escape-regexp.ts';
import type { Passage, StoredChat } from './history.ts';

/** An excerpt begins at most this many characters before its match, so that the match is in view. */
const EXCERPT = { before: 24, length: 160 };

/**
 * Returns the chats that contain every word of the query, ignoring case and character width. Each
 * comes with the line that has the most of those words.
 */
export function search(
  chats: readonly StoredChat[],
  query: string,
): (StoredChat & { excerpt: string })[] {
  const words = query.normalize('NFKC').split(/\s+/).filter(Boolean);
  const patterns = words.map((word) => new RegExp(escapeRegExp(word), 'i'));
  return chats.flatMap((chat) => {
    const title = chat.title.normalize('NFKC');
    const found = chat.passages.filter(({ text }) =>
      patterns.some((pattern) => pattern.test(text)),
    );
    const isFound = (pattern: RegExp): boolean =>
      pattern.test(title) || found.some(({ text }) => pattern.test(text));
    return patterns.every(isFound) ? [{ ...chat, excerpt: excerptOf(found, patterns, title) }] : [];
  });
}

function excerptOf(
  passages: readonly Passage[],
  patterns: readonly RegExp[],
  title: string,
): string {
  let best = { line: '', score: 0, source: '' };
  for (const { text, attachment } of passages) {
    // An attachment is folded in the chat, so the excerpt says which one to open.
    const source = attachment ? `${attachment}: ` : '';
    for (const line of text.split('\n')) {
      // The title is on show already, so another line with as many of the words is preferred.
      const score =
        patterns.filter((pattern) => pattern.test(line)).length - (title.includes(line) ? 0.5 : 0);
      if (score > best.score) best = { line: line.trim(), score, source };
    }
  }
  const first = Math.min(
    ...patterns.map((pattern) => best.line.search(pattern)).filter((at) => at >= 0),
  );
  const from = best.line && first > EXCERPT.before ? first - EXCERPT.before : 0;
  const shown = best.line.slice(from, from + EXCERPT.length).toWellFormed();
  return `${best.source}${from > 0 ? '…' : ''}${shown}`;
}
