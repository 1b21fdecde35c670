// Reads the text that configures a run, in whatever form an editor or a shell has saved it.
import fs from 'node:fs';
import { parse, type ParseError } from 'jsonc-parser';
import { causeIn } from '../../base/errors/errors.ts';
import { isJsonObject, type JsonObject } from '../../base/json.ts';
import { phrase, type Words } from '../../base/l10n/phrase.ts';
import { localize, t } from '../../base/l10n/translate.ts';
import { markedEncoding, standardEncoding } from '../../core/tools/files/decode.ts';
import { describeSyntaxError, excessOf, lineFinder } from '../../mcp/config/config-file.ts';
import { describeProblem } from '../../mcp/config/server-config.ts';
import { UsageError } from '../exit-codes.ts';

export const MAX_BYTES = 1_000_000;

/** `name` says where the bytes are from. `fallback` is tried for those that are not UTF-8. */
export function decodeText(bytes: Uint8Array, name: string, fallback = 'utf8'): string {
  const marked = markedEncoding(bytes);
  for (const encoding of marked ? [marked] : ['utf-8', standardEncoding(fallback)]) {
    try {
      const text = new TextDecoder(encoding, { fatal: true }).decode(bytes);
      if (!text.includes('\0')) return text;
    } catch {
      // The next encoding is tried, and the error below names the cause.
    }
  }
  throw new UsageError(
    t('{name} is not text in UTF-8, or in UTF-16 with a byte order mark. Convert it first.', {
      name,
    }),
  );
}

export function tooLarge(name: string): UsageError {
  return new UsageError(t('{name} is larger than 1 MB.', { name }));
}

/** Returns undefined when the file does not exist. A pipe is read only if the user has named it. */
export function readText(file: string, { mayBePipe = false } = {}): string | undefined {
  let bytes: Buffer;
  try {
    const stats = fs.statSync(file);
    if (stats.size > MAX_BYTES) throw tooLarge(file);
    if (!stats.isFile() && !(mayBePipe && stats.isFIFO()))
      throw mistakeIn(file, phrase('it is not a regular file'));
    bytes = fs.readFileSync(file);
  } catch (error) {
    if (error instanceof UsageError) throw error;
    if (['ENOENT', 'ENOTDIR'].includes((error as NodeJS.ErrnoException).code ?? '')) return;
    throw mistakeIn(file, phrase('not read: {cause}', { cause: causeIn(error) }));
  }
  return decodeText(bytes, file);
}

/** Any mistake is an error, because a guess at the rest of the file could lose a rule that denies. */
export function readSettingsFile(file: string): JsonObject {
  const text = readText(file) ?? '';
  const excess = excessOf(text);
  if (excess) throw mistakeIn(file, phrase('not read, being {why}', { why: excess }));
  const errors: ParseError[] = [];
  const values: unknown =
    parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
  const [error] = errors;
  if (error)
    throw mistakeIn(file, describeSyntaxError(error, text), lineFinder(text)(error.offset));
  if (!isJsonObject(values)) throw mistakeIn(file, phrase('expected an object of settings'));
  return values;
}

export function mistakeIn(file: string, message: Words, line?: number): UsageError {
  return new UsageError(localize(describeProblem({ file, line, message })));
}
