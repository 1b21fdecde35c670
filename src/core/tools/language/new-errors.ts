// Adds to an edit's result the errors that its file has now, and did not have before.
import { untilAborted } from '../../../base/abort.ts';
import type { JsonObject } from '../../../base/json.ts';
import { phrase, words, type Words } from '../../../base/l10n/phrase.ts';
import { statOf } from '../../../base/real-paths.ts';
import { toStored, type Result } from '../../chat/events.ts';
import { writableTarget } from '../edits/target.ts';
import type { RunContext, Tool } from '../tool.ts';
import type { FileProblems, Problem } from './features.ts';
import { formatProblems, type LanguageContext } from './problems.ts';
import { readablePlace } from './readable.ts';

const MAX_ERRORS = 10;

export function withNewErrors(tool: Tool, context: LanguageContext): Tool {
  const earlier = new WeakMap<JsonObject, FileProblems>();

  /** A language server that fails never fails the edit. */
  const check = (file: string, signal: AbortSignal): Promise<FileProblems> =>
    untilAborted(
      context.features().then((features) => features.check(file, 'quick', signal)),
      signal,
    ).catch(() => ({ problems: [], check: 'late' }));

  async function report(result: Result, args: JsonObject, run: RunContext): Promise<Result> {
    const place = await readablePlace(context.workspace, String(args.path), run);
    if (!place) return result;
    const [before, after] = [earlier.get(args), await check(place.real, run.signal)];
    const withNote = (note: Words): Result => ({
      ...result,
      parts: [...result.parts, { type: 'text', ...toStored(note) }],
    });
    if (after.check === 'late')
      return withNote(phrase('[The editor has not finished checking this file.]'));
    const errors = addedErrors(before?.problems ?? [], after.problems);
    if (errors.length === 0) return result;
    const placed = errors.map((error) => ({ ...error, place }));
    const heading =
      before && before.check !== 'done'
        ? phrase('Errors in this file, which may be older than this change:')
        : phrase('New errors in this file:');
    const listed = await formatProblems(placed, MAX_ERRORS, context);
    return { ...withNote(words`${heading}\n${listed}`), newErrors: errors.length };
  }

  return {
    ...tool,
    // The first check is part of getting ready, so that the gate judges the call again after that wait.
    async prepare(signal, args) {
      const target = await writableTarget(context.workspace, String(args.path)).catch(() => null);
      if (target && statOf(target.real)) earlier.set(args, await check(target.real, signal));
    },
    run: async (args, run) => report(await tool.run(args, run), args, run),
  };
}

/** An edit moves the lines, so errors are told apart by their message. One that has multiplied is listed in full. */
function addedErrors(before: readonly Problem[], after: readonly Problem[]): Problem[] {
  const errorsIn = (all: readonly Problem[]): Problem[] =>
    all.filter(({ severity }) => severity === 'error');
  const growth = new Map<string, number>();
  for (const { message } of errorsIn(after)) growth.set(message, (growth.get(message) ?? 0) + 1);
  for (const { message } of errorsIn(before)) growth.set(message, (growth.get(message) ?? 0) - 1);
  return errorsIn(after).filter(({ message }) => (growth.get(message) ?? 0) > 0);
}
