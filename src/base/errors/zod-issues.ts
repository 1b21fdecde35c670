import * as z from 'zod/mini';
import english from 'zod/v4/locales/en.js';
import { parseJson } from '../json.ts';
import { isWords, joinWords, type Words, type Phrase } from '../l10n/phrase.ts';

// Without this, zod/mini says only "Invalid input".
z.config(english());

/** A schema's message has to be a string, so a phrase passes through zod as JSON. */
export function issueMessage(given: Phrase): string {
  return JSON.stringify(given);
}

/** Describes the validation errors in something that the user wrote, each with its key. */
export function describeIssues({ issues }: z.core.$ZodError): Words {
  const described = issues.map(({ path, message }) => {
    const own = parseJson(message);
    return joinWords([...path.map(String), isWords(own) ? own : message], ': ');
  });
  return joinWords(described, '; ');
}
