// Reads from a file's front matter which paths its instructions are for.
import picomatch from 'picomatch';
import { withDeadline } from '../../../../base/deadline.ts';
import { WordedError } from '../../../../base/errors/errors.ts';
import type { JsonObject } from '../../../../base/json.ts';
import { phrase } from '../../../../base/l10n/phrase.ts';
import type { Location } from './locations.ts';

type Field = NonNullable<Location['field']>;

const MAX_FIELD_LENGTH = 4000;
const MATCH_MS = 1000;

/** Returns the field's globs, or undefined if the field is missing or blank. */
export function globsIn(fields: JsonObject, field: Field): string[] | undefined {
  const given = fields[field] ?? '';
  if (given === '') return undefined;
  const values: unknown[] = [given].flat();
  const isText = values.every((value) => typeof value === 'string');
  const globs = isText && values.join().length <= MAX_FIELD_LENGTH && values.flatMap(splitGlobs);
  if (!globs || globs.some((glob) => /\n|^\[[^\]]*$/.test(glob)))
    throw new WordedError(
      phrase('Its {field} must be a glob or a list of globs, of at most {limit} characters.', {
        field,
        limit: MAX_FIELD_LENGTH,
      }),
    );
  return globs
    .map((glob) => glob.replace(/^(!?)\.?\//, '$1').replace(/\/$/, '/**'))
    .filter(Boolean)
    .map((glob) => (field === 'applyTo' ? glob.replace(/^(!?)([^/]+)$/, '$1**/$2') : glob))
    .flatMap((glob) => (/\*[^/]*$/.test(glob) ? glob : [glob, `${glob}/**`]));
}

/** A list that is not YAML, such as `[*.ts, *.js]` or `"a", "b"`, still has its brackets and quotes. */
function splitGlobs(written: string): string[] {
  return written
    .normalize()
    .replace(/^\[([^[\]]*)\]$/, '$1')
    .split(/[,、，](?![^{]*\})/)
    .map((glob) => glob.trim().replace(/^(["'])(.*)\1$/, '$2'));
}

export function coversEverything(globs: readonly string[]): boolean {
  return globs.some((glob) => /^(\*\*|\*\*\/\*\*?)$/.test(glob)) && !globs.some(isExclusion);
}

/** Whether the globs match any of the relative paths. Throws if they backtrack without end. */
export function matchesAny(globs: readonly string[], paths: readonly string[]): boolean {
  const included = globs.filter((glob) => !isExclusion(glob));
  const ignore = globs.filter(isExclusion).map((glob) => glob.slice(1));
  return withDeadline(MATCH_MS, () => {
    const matches = picomatch(included, { dot: true, ignore });
    return paths.some((each) => matches(each.normalize()));
  });
}

function isExclusion(glob: string): boolean {
  return glob.startsWith('!');
}
