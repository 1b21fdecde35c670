// The work of get_problems, and the wording of problems for the model.
import { isInside } from '../../../base/folders.ts';
import { joinWords, phrase, type Words } from '../../../base/l10n/phrase.ts';
import { WordedError } from '../../../base/errors/errors.ts';
import { statOf } from '../../../base/real-paths.ts';
import { REDACTED, redactStart } from '../../../base/redact.ts';
import type { Secrets } from '../../secrets/secrets.ts';
import { checkReadable, readLines } from '../files/lines.ts';
import { locateOrSuggest } from '../files/near-misses.ts';
import type { Workspace, WorkspacePath } from '../files/workspace.ts';
import type { RunContext } from '../tool.ts';
import type { LanguageFeatures, Problem } from './features.ts';
import { inReadableFiles, RULES_NOTE, type Placed } from './readable.ts';

const MAX_PROBLEMS = 100;
const MAX_MESSAGE = 500;

export interface LanguageContext {
  workspace: Workspace;
  secrets: Secrets;
  features: () => Promise<LanguageFeatures>;
}

export async function getProblems(
  input: string,
  context: LanguageContext,
  run: RunContext,
): Promise<Words> {
  const { workspace } = context;
  const places = await locateOrSuggest(workspace, input, run);
  const [place] = places;
  if (place && !statOf(place.real)?.isDirectory()) return problemsOfFile(place, context, run);

  const listed = await inReadableFiles(workspace, (await context.features()).listedProblems(), run);
  const below = listed.filter((each) => places.some(({ real }) => isInside(real, each.place.real)));
  return joinWords(
    [
      (await formatProblems(below, MAX_PROBLEMS, context)) || phrase('No errors or warnings.'),
      phrase('[The editor may have checked only the open files. Name a file to have it checked.]'),
      run.pathFilter('read_file') && RULES_NOTE,
    ],
    '\n',
  );
}

async function problemsOfFile(
  place: WorkspacePath,
  context: LanguageContext,
  run: RunContext,
): Promise<Words> {
  const { real, displayPath } = place;
  // A message can quote the file.
  if (run.pathFilter('read_file')?.(displayPath) === false)
    throw new WordedError(
      phrase('The user\'s rules restrict reading "{path}".', { path: displayPath }),
    );
  await checkReadable(place);
  const { problems, check } = await (await context.features()).check(real, 'thorough', run.signal);
  const placed = problems.map((problem) => ({ ...problem, place }));
  const listed = await formatProblems(placed, MAX_PROBLEMS, context);
  const note = {
    done: !listed && phrase('No errors or warnings.'),
    late: phrase('[The editor has not finished checking this file.]'),
    none: !listed && phrase('No language server has reported on this file, so it may have errors.'),
  }[check];
  const unsaved =
    context.workspace.unsaved().includes(real) &&
    phrase('[This is about unsaved text in the editor, which other tools do not see.]');
  return joinWords([listed, note, unsaved], '\n');
}

/** Returns a line for each of the first `limit` problems, with the errors before the warnings. */
export async function formatProblems(
  problems: readonly Placed<Problem>[],
  limit: number,
  context: LanguageContext,
): Promise<Words> {
  const sorted = problems.toSorted((a, b) => a.severity.localeCompare(b.severity));
  const values = new Map<string, string[]>();
  const lines: string[] = [];
  for (const { place, line, column, severity, message } of sorted.slice(0, limit)) {
    const hidden = values.get(place.real) ?? (await secretsIn(place, context));
    values.set(place.real, hidden);
    const clean = hidden.reduce((text, value) => text.replaceAll(value, REDACTED), message);
    const start = redactStart(clean, MAX_MESSAGE, context.secrets.redact).replace(/\s+/g, ' ');
    const text = start.toWellFormed() + (clean.length > MAX_MESSAGE ? '…' : '');
    lines.push(`${place.displayPath}:${line}:${column}: ${severity}: ${text}`);
  }
  return joinWords([lines.join('\n'), noteOfRest(problems.length - limit)], '\n');
}

export function noteOfRest(count: number): Words | false {
  return count > 0 && phrase('[And {count} more.]', { count });
}

/** A message may quote a password without the name beside it, by which it is recognised in its file. */
async function secretsIn(
  place: WorkspacePath,
  { workspace, secrets }: LanguageContext,
): Promise<string[]> {
  const text = (await readLines(workspace, place).catch(() => [])).join('\n');
  return secrets.spansIn(text).map((span) => text.slice(...span));
}
