// Ranks tools with BM25 over their names and descriptions. docs/performance.md has the measured
// accuracy.
import MiniSearch from 'minisearch';
import type { OfferedTool } from '../../chat/events.ts';
import { englishFor } from './japanese.ts';

/**
 * This many characters at the start of a description weigh more, because they say what the tool is
 * for, while the rest says how to call it.
 */
const GIST_LENGTH = 200;
const MAX_TEXT = 2000;
const BOOST = { tool: 2, server: 2, gist: 1.5, rest: 0.8 };
const SYNONYM_WEIGHT = 0.6;

const STOP_WORDS = new Set(
  `a about all am an and any are as at be by can did do does for from has have how i if in into is it its me my of
  on one or our please some that the them there these this those to us was we what when where which who with you your`.split(
    /\s+/,
  ),
);

/** Groups of words that queries and tool descriptions use for the same thing. */
const SYNONYMS = [
  'create make new add start open',
  'delete remove forget drop uninstall',
  'update change edit modify patch replace set',
  'get show read fetch retrieve view list',
  'search find look query lookup',
  'send post',
  'reply answer respond',
  'run execute exec evaluate',
  'write save store',
  'directory folder',
  'repository repo project',
  'issue bug ticket',
  'user member people everyone',
  'navigate go visit',
  'memory remember',
].map((group) => group.split(' ').map(stem));
const ABBREVIATIONS = new Map(
  Object.entries({ pr: 'pull request', mr: 'merge request', db: 'database', k8s: 'kubernetes' }),
);

/** Japanese has no spaces between its words. */
const segmenter = new Intl.Segmenter('ja', { granularity: 'word' });

/** Returns the tools that match the query, the best first. */
export function rankTools(tools: readonly OfferedTool[], query: string): OfferedTool[] {
  const index = new MiniSearch({
    fields: Object.keys(BOOST),
    tokenize: termsIn,
    processTerm: (term) => term,
  });
  index.addAll(
    tools.map(({ server, tool, description, schema }, id) => ({
      id,
      server,
      tool,
      gist: description.slice(0, GIST_LENGTH),
      rest: `${description.slice(GIST_LENGTH, MAX_TEXT)} ${JSON.stringify(schema.properties ?? {}).slice(0, MAX_TEXT)}`,
    })),
  );

  // Each word is searched separately, because MiniSearch would multiply a score by the number of
  // words that match, which favours long descriptions.
  const scores = new Map<number, number>();
  for (const word of new Set(
    termsIn(`${query} ${englishFor(query)}`).flatMap((term) => [
      term,
      ...termsIn(ABBREVIATIONS.get(term) ?? ''),
    ]),
  )) {
    const best = new Map<number, number>();
    for (const term of SYNONYMS.find((group) => group.includes(word)) ?? [word]) {
      const weight = term === word ? 1 : SYNONYM_WEIGHT;
      for (const { id, score } of index.search(term, { boost: BOOST, tokenize: (text) => [text] }))
        best.set(id as number, Math.max(best.get(id as number) ?? 0, weight * score));
    }
    // Square roots are summed, so that one strong match counts for less than two fair ones.
    for (const [id, score] of best) scores.set(id, (scores.get(id) ?? 0) + Math.sqrt(score));
  }
  return [...scores].sort(([, a], [, b]) => b - a).flatMap(([id]) => tools[id] ?? []);
}

function termsIn(text: string): string[] {
  // A camel-case word is indexed both whole, as `GitHub` needs, and in parts, as `getIssue` needs.
  const spaced = text
    .normalize('NFKC')
    .replace(/[A-Za-z]+/g, (word) =>
      /[a-z][A-Z]/.test(word) ? `${word} ${word.replace(/(?<=[a-z])(?=[A-Z])/g, ' ')}` : word,
    )
    .toLowerCase();
  return (spaced.match(/[a-z\d]+|[^\p{ASCII}\p{P}\s]+/gu) ?? [])
    .flatMap((run) =>
      /^\w/.test(run) ? [run] : Array.from(segmenter.segment(run), ({ segment }) => segment),
    )
    .filter((word) => !STOP_WORDS.has(word))
    .map(stem);
}

/** A crude stemmer, which is enough to give `searches`, `searching` and `search` the same stem. */
function stem(word: string): string {
  return word
    .replace(/ies$/, 'y')
    .replace(/(?<=\w[^s])s$/, '')
    .replace(/(?<=\w{3})(ing|ed|ion|e)$/, '');
}
