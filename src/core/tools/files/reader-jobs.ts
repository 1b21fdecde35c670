// The work that could block the extension host: parsing documents, matching and redacting.
import { Secrets } from '../../secrets/secrets.ts';
import { isDocument } from '../documents/documents.ts';
import { matcherOf, type Match } from '../search/matches.ts';
import type { Query } from '../search/query.ts';
import { contentsOf, linesOf, type Contents, type Source } from './contents.ts';

export interface Job {
  sources: Source[];
  /** Without queries, each result has its file's whole text. */
  queries?: Query[];
  secrets: string[];
}

/** `matches` has a list for each query. */
export type Outcome = Contents & { matches: Match[][] };

/** `onFile` is called before each document, so that the one which takes too long can be named. */
export async function runJob(
  { sources, queries, secrets: known }: Job,
  onFile?: (index: number) => void,
): Promise<Outcome[]> {
  const secrets = Secrets.knowing(known);
  const matchers = queries?.map(matcherOf);
  const outcomes: Outcome[] = [];
  for (const [index, source] of sources.entries()) {
    if (isDocument(source.real)) onFile?.(index);
    const contents = await contentsOf(source);
    const lines = linesOf(contents.text);
    const wraps = /\.pdf$/i.test(source.real);
    // A whole file is redacted, because lines from the middle of a private key do not look like a
    // secret. It is matched again afterwards, or else searches could spell out a secret.
    const isWanted = matchers?.some((matcher) => matcher(lines, wraps).length > 0) ?? true;
    const shown = isWanted ? secrets.redactLines(lines) : [];
    const text = matchers ? '' : shown.map((line) => `${line}\n`).join('');
    const matches = matchers?.map((matcher) => matcher(shown, wraps)) ?? [];
    outcomes.push({ ...contents, text, matches });
  }
  return outcomes;
}
