// write_file and edit_file.
import os from 'node:os';
import * as z from 'zod';
import { REDACTED } from '../../../base/redact.ts';
import type { Machine } from '../../../sandbox/machine.ts';
import type { ChatEvent } from '../../chat/events.ts';
import type { Secrets } from '../../secrets/secrets.ts';
import { builtIn, SHOWS_FILES } from '../built-in.ts';
import { NamedEncodings } from '../files/named-encodings.ts';
import { explainHeld, FileError, type Workspace, type WorkspacePath } from '../files/workspace.ts';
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

type Parameters = typeof write | typeof edit;
type Arguments = z.output<Parameters>;

interface EditContext {
  workspace: Workspace;
  secrets: Secrets;
  commandMachine: Machine;
  events: readonly ChatEvent[];
}

export function editTools(context: EditContext): Tool[] {
  return [
    editTool(
      context,
      'write_file',
      'Create a text file in the workspace, or replace all of one.',
      write,
    ),
    {
      ...editTool(
        context,
        'edit_file',
        'Replace a piece of text in a file in the workspace.',
        edit,
      ),
      ...SHOWS_FILES,
    },
  ];
}

function editTool(
  { workspace, secrets, commandMachine: machine, events }: EditContext,
  name: string,
  description: string,
  parameters: Parameters,
): Tool {
  async function plan(
    args: Arguments,
    target: WorkspacePath,
    { pathFilter }: Pick<PreviewContext, 'pathFilter'>,
  ): Promise<{ file: TextFile; text: string; bytes: Uint8Array }> {
    const named = await NamedEncodings.in(events, workspace);
    const file = await openTextFile(workspace, target, named).catch((error: unknown) =>
      explainHeld(target, error),
    );
    // Whether an edit matches tells the model what is in the file.
    if ('old_text' in args && pathFilter('read_file')?.(target.displayPath) === false)
      throw new WordedError(
        phrase('The user\'s rules restrict reading "{path}", so it cannot be edited.', {
          path: args.path,
        }),
      );
    const text = 'old_text' in args ? edited(file, args, secrets) : overwritten(file, args);
    return { file, text, bytes: await file.encode(text) };
  }

  const tool = builtIn(name, description, parameters, async (args, context) => {
    const target = await writableTarget(workspace, args.path);
    const { file, text, bytes } = await plan(args, target, context);
    if (text === file.text)
      return phrase('"{displayPath}" already has this text.', { displayPath: target.displayPath });
    if (isRunnable(target, machine) && target.displayPath !== context.runnableTarget)
      throw changedJustNow(target);
    const { stats } = file;
    const others = await otherNamesOf(target, workspace, machine);
    const writing =
      stats && others ? writeInPlace(target, stats, bytes) : writeAnew(target, stats, bytes);
    await writing.catch((error: unknown) => explainHeld(target, error));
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
      const target = await writableTarget(workspace, parameters.parse(args).path);
      const others = (await otherNamesOf(target, workspace, machine)) ?? [];
      return [target, ...others].map(highestWritten);
    },
    async runnableTarget(args) {
      const target = await writableTarget(workspace, parameters.parse(args).path);
      return isRunnable(target, machine) ? target.displayPath : undefined;
    },
    async preview(given, context) {
      const args = parameters.parse(given);
      const target = await writableTarget(workspace, args.path);
      const edits = 'old_text' in args ? [args] : undefined;
      const [before, after, basis] = await plan(args, target, context).then(
        ({ file: { text: old = '' }, text }) => [old, text, basisOf(old, edits)] as const,
        (error: unknown) => {
          if (context.isNext || !('old_text' in args)) throw error;
          // While an earlier call has yet to change the file, the card shows only the two texts.
          return [args.old_text, args.new_text, undefined] as const;
        },
      );
      const showsLineEnds = changesLineEnds(before, after);
      return { diff: diffOf(target.displayPath, before, after, secrets, showsLineEnds), basis };
    },
  };
}

function overwritten(
  { text = '' }: TextFile,
  { content, line_ends }: z.output<typeof write>,
): string {
  const markers = (each: string): number => each.split(REDACTED).length;
  if (text !== '' && markers(content) > markers(text))
    throw new WordedError(
      phrase(
        'The content has {mark}, which would overwrite a real value. Use edit_file on the parts around it.',
        { mark: REDACTED },
      ),
    );
  return replacementOf(text, content, line_ends);
}

function edited(
  { text, undecodable }: TextFile,
  args: z.output<typeof edit>,
  secrets: Secrets,
): string {
  if (undecodable && /[^\0-\x7f]/.test(args.old_text + args.new_text)) throw undecodable;
  if (text !== undefined) return replaceText(text, args, secrets);
  throw new FileError(args.path, phrase('does not exist. Create it with write_file'));
}

function changesLineEnds(before: string, after: string): boolean {
  const [old, current] = [before, after].map(lineEndOf);
  if (old && current && old !== current) return true;
  return before !== after && withLineEnds(before, 'lf') === withLineEnds(after, 'lf');
}
