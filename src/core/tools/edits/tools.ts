// write_file and edit_file.
import os from 'node:os';
import * as z from 'zod';
import type { JsonObject } from '../../../base/json.ts';
import { REDACTED } from '../../../base/redact.ts';
import type { Machine } from '../../../sandbox/machine.ts';
import type { ChatEvent } from '../../chat/events.ts';
import type { Secrets } from '../../secrets/secrets.ts';
import { builtIn } from '../built-in.ts';
import { NamedEncodings } from '../files/named-encodings.ts';
import type { Workspace, WorkspacePath } from '../files/workspace.ts';
import type { PreviewContext, Tool } from '../tool.ts';
import { basisOf, diffOf } from './diff.ts';
import { lineEndOf, replacementOf, withLineEnds } from './line-ends.ts';
import { replaceText } from './replace-text.ts';
import { highestWritten, isRunnable, otherNamesOf, writableTarget } from './target.ts';
import { openTextFile, type TextFile } from './text-file.ts';
import { changedJustNow, writeAnew, writeInPlace } from './write-bytes.ts';
import { phrase } from '../../../base/l10n/phrase.ts';
import { WordedError } from '../../../base/errors/errors.ts';

const path = z.string().min(1).describe('A file, relative to the workspace.');

interface EditTool<Args> {
  name: string;
  description: string;
  parameters: z.ZodObject & z.ZodType<Args>;
  /** Returns the file's new text. `text` is undefined when the file does not exist. */
  apply(text: string | undefined, args: Args): string;
  basis(text: string, args: Args): string | undefined;
  /** What the card shows while an earlier call has yet to change the file. */
  excerpt?(args: Args): [before: string, after: string];
}

interface EditContext {
  workspace: Workspace;
  secrets: Secrets;
  commandMachine: Machine;
  events: readonly ChatEvent[];
}

export function editTools(context: EditContext): Tool[] {
  const { secrets } = context;
  const write = z.object({
    path,
    content: z.string().describe('All of its new text.'),
    line_ends: z.enum(['lf', 'crlf']).optional().describe('Only to change them.'),
  });
  const edit = z.object({
    path,
    old_text: z.string().describe('The exact text to replace. It must match once.'),
    new_text: z.string(),
    replace_all: z.boolean().optional().describe('Replace every match.'),
  });
  return [
    editTool(context, {
      name: 'write_file',
      description: 'Create a text file in the workspace, or replace all of one.',
      parameters: write,
      apply(text = '', { content, line_ends }: z.infer<typeof write>) {
        const markers = (each: string): number => each.split(REDACTED).length;
        if (text !== '' && markers(content) > markers(text))
          throw new Error(
            `The content has ${REDACTED}, which would overwrite a real value. Use edit_file on the parts around it.`,
          );
        return replacementOf(text, content, line_ends);
      },
      basis: (text) => basisOf(text),
    }),
    editTool(context, {
      name: 'edit_file',
      description: 'Replace a piece of text in a file in the workspace.',
      parameters: edit,
      apply(text, args: z.infer<typeof edit>) {
        if (text !== undefined) return replaceText(text, args, secrets);
        throw new WordedError(
          phrase('"{path}" does not exist. Create it with write_file.', { path: args.path }),
        );
      },
      basis: (text, args) => basisOf(text, [args]),
      excerpt: (args) => [args.old_text, args.new_text],
    }),
  ];
}

function editTool<Args extends { path: string }>(
  { workspace, secrets, commandMachine: machine, events }: EditContext,
  { name, description, parameters, ...definition }: EditTool<Args>,
): Tool {
  const parse = (args: JsonObject): Args => (parameters as z.ZodType<Args>).parse(args);

  async function plan(
    args: Args,
    target: WorkspacePath,
    { pathFilter }: Pick<PreviewContext, 'pathFilter'>,
  ): Promise<{ file: TextFile; text: string; bytes: Uint8Array }> {
    const file = await openTextFile(workspace, target, await NamedEncodings.in(events, workspace));
    // Whether an edit matches tells the model what is in the file.
    if (name === 'edit_file' && pathFilter('read_file')?.(target.displayPath) === false)
      throw new WordedError(
        phrase('The user\'s rules restrict reading "{path}", so it cannot be edited.', {
          path: args.path,
        }),
      );
    if (file.undecodable && /[^\0-\x7f]/.test(definition.excerpt?.(args).join('') ?? ''))
      throw file.undecodable;
    const text = definition.apply(file.text, args);
    return { file, text, bytes: await file.encode(text) };
  }

  const tool = builtIn(name, description, parameters, async (given, context) => {
    const args = parse(given);
    const target = await writableTarget(workspace, args.path);
    const { file, text, bytes } = await plan(args, target, context);
    if (text === file.text)
      return phrase('"{displayPath}" already has this text.', { displayPath: target.displayPath });
    if (isRunnable(target, machine) && target.displayPath !== context.runnableTarget)
      throw changedJustNow(target);
    const { stats } = file;
    const others = await otherNamesOf(target, workspace, machine);
    await (stats && others ? writeInPlace(target, stats, bytes) : writeAnew(target, stats, bytes));
    return [
      `${stats ? 'Changed' : 'Created'} "${target.displayPath}".`,
      changesLineEnds(file.text ?? '', text) &&
        `Its lines now end in ${lineEndOf(text)?.toUpperCase()}.`,
      others?.length &&
        `It is the same file as ${others.map((other) => `"${other.displayPath}"`).join(', ')}.`,
      !others && 'It was a hard link to a file that may not be written, which keeps the old text.',
    ]
      .filter(Boolean)
      .join(' ');
  });
  return {
    ...tool,
    effect: 'write',
    acts: 'edit',
    bases: () => ({ folders: workspace.folders(), home: os.homedir() }),
    async writesTo(args) {
      const target = await writableTarget(workspace, parse(args).path);
      const others = (await otherNamesOf(target, workspace, machine)) ?? [];
      return [target, ...others].map(highestWritten);
    },
    async runnableTarget(args) {
      const target = await writableTarget(workspace, parse(args).path);
      return isRunnable(target, machine) ? target.displayPath : undefined;
    },
    async preview(given, context) {
      const args = parse(given);
      const target = await writableTarget(workspace, args.path);
      const [before, after, basis] = await plan(args, target, context).then(
        ({ file: { text: old = '' }, text }) => [old, text, definition.basis(old, args)] as const,
        (error: unknown) => {
          if (context.isNext || !definition.excerpt) throw error;
          return [...definition.excerpt(args), undefined] as const;
        },
      );
      const diff = diffOf(
        target.displayPath,
        before,
        after,
        secrets,
        changesLineEnds(before, after),
      );
      return { diff, basis };
    },
  };
}

function changesLineEnds(before: string, after: string): boolean {
  const [old, current] = [before, after].map(lineEndOf);
  if (old && current && old !== current) return true;
  return before !== after && withLineEnds(before, 'lf') === withLineEnds(after, 'lf');
}
