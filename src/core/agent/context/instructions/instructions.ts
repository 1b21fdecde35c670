// Gives the model the instructions that users have written for it and for other agents. Those that
// always apply go into the system prompt. The rest are logged when a file calls for them, and so
// reach the model at the end of a request.
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { isInside } from '../../../../base/folders.ts';
import { phrase, type Words } from '../../../../base/l10n/phrase.ts';
import { ancestorsOf } from '../../../../base/real-paths.ts';
import { noticesOf, type EventOf } from '../../../chat/events.ts';
import { BYTES_PER_TOKEN } from '../../../models/tokens.ts';
import { parseRules, type Rule } from '../../../permissions/rules.ts';
import type { Actor } from '../../actor.ts';
import { viewOf } from '../messages.ts';
import { Bounds } from './bounds.ts';
import { Collector, type InstructionFile, type ScopedSource } from './collector.ts';
import { fitFiles, firstNames } from './fit.ts';
import { DEPENDENCY_FOLDERS, IN_ANY_FOLDER, IN_HOME, IN_PROJECT } from './locations.ts';
import { matchesAny } from './patterns.ts';
import { touchedFiles, type Touch } from './touched.ts';

const MAX_BYTES = 64_000;
const MAX_NOTICES = 10;
/** The shares of the window for the system prompt's files, and for those that one step adds. */
const SHARE = { always: 0.15, step: 0.1 };

export interface Instructions {
  /** The system prompt's last sections. The user's own come last, so that they take precedence. */
  sections: string[];
  /** Logs the instructions for the files that were just touched, unless the model has them. */
  addForTouchedFiles: () => Promise<void>;
}

/** Reads the files anew, once for each turn. */
export async function loadInstructions(agent: Actor, window: number): Promise<Instructions> {
  const { transcript, chat, env } = agent;
  const { workspace } = env;
  const rules = (): Rule[] => parseRules(env.settings().rules).rules;
  const bounds = new Bounds(workspace, env.commandMachine.home, rules);
  const bytesFor = (share: number): number => Math.min(MAX_BYTES, window * share * BYTES_PER_TOKEN);

  const standing = new Collector(workspace, bounds, chat.redact);
  for (const folder of bounds.projectFolders) await standing.addFolder(folder, IN_PROJECT);
  await standing.addFolder(bounds.home, IN_HOME, true);
  const { files, problems } = fitFiles(standing.files, bytesFor(SHARE.always));
  const own = env.settings().instructions;
  logStanding(agent, [...files.map(listed), ...(own ? [SETTING] : [])]);
  transcript.reportProblems(
    'instructions',
    noticesOf([...firstOf(standing.problems), unscopedNotice(standing.unscoped), ...problems]),
  );

  const laterProblems: Words[] = [];
  async function addForTouchedFiles(): Promise<void> {
    const touches = workspace.trusted() ? await touchedFiles(transcript.events, workspace) : [];
    if (touches.length === 0) return;
    const collector = new Collector(workspace, bounds, chat.redact, standing.files);
    for (const folder of new Set(touches.flatMap(subfoldersOf)))
      await collector.addFolder(folder, IN_ANY_FOLDER);
    for (const source of standing.scoped)
      await collector.attempt(source.file, async () => {
        if (appliesTo(source, touches)) await collector.add(source);
      });

    const inView = viewOf(transcript.events, window).exchanges.flatMap(
      ({ digests = [] }) => digests,
    );
    const fresh = collector.files.filter(({ digest }) => !inView.includes(digest));
    const fitted = fitFiles(fresh, bytesFor(SHARE.step));
    if (fitted.files.length > 0) logAdded(agent, fitted.files, touches.at(-1)?.call);
    laterProblems.push(...firstOf(collector.problems), ...fitted.problems);
    if (laterProblems.length > 0)
      transcript.reportProblems('instructions for files', noticesOf(laterProblems));
  }

  const sections = [...files, ...(own ? [{ name: 'the user', text: own }] : [])].map(sectionOf);
  return { sections, addForTouchedFiles };
}

/** A link to a folder of rules elsewhere would otherwise fill the chat with a notice for each. */
function firstOf(problems: readonly Words[]): Words[] {
  const count = problems.length - MAX_NOTICES;
  const more =
    count > 0 ? [phrase('Instruction files have {count} more problems.', { count })] : [];
  return [...problems.slice(0, MAX_NOTICES), ...more];
}

function unscopedNotice(names: readonly string[]): Words | false {
  return (
    names.length > 0 &&
    phrase('A file without applyTo is used only if you attach it: {names}', {
      names: firstNames(names),
    })
  );
}

type Listed = EventOf<'instructions'>['files'][number];

const SETTING: Listed = { name: 'rootbound.instructions' };

function listed({ name, path, text, isImported }: InstructionFile): Listed {
  return { name, path, ...(isImported && { imported: text }) };
}

function sectionOf({ name, text }: Pick<InstructionFile, 'name' | 'text'>): string {
  return `Instructions from ${name}:\n${text}`;
}

/** The panel names the system prompt's files once, and again when the list or an import has changed. */
function logStanding({ chat, parent }: Actor, files: Listed[]): void {
  const last = chat.events
    .filter((event) => event.type === 'instructions')
    .findLast(({ added }) => !added);
  const known = last?.files ?? [];
  if (!parent) {
    if (!isDeepStrictEqual(known, files)) chat.append({ type: 'instructions', files });
    return;
  }
  // A child agent reads the files anew, and the flow check has to know what it alone has been given.
  const fresh = files.filter(
    (file) => file.imported && !known.some((old) => isDeepStrictEqual(old, file)),
  );
  if (fresh.length > 0) chat.append({ type: 'instructions', files: fresh, added: true });
}

function logAdded({ chat, transcript }: Actor, files: InstructionFile[], call?: string): void {
  const event = { type: 'instructions', files: files.map(listed), added: true } as const;
  const content = `[These apply to the files that you are working on.]\n${files.map(sectionOf).join('\n\n')}`;
  transcript.append({ ...event, content, call, digests: files.map(({ digest }) => digest) });
  // The panel names what a child agent was given too, but the chat's own model does not get it.
  if (chat !== transcript) chat.append(event);
}

/** Returns the folders between the opened folder and a file, the outermost first. */
function subfoldersOf({ root, real }: Touch): string[] {
  const folders = ancestorsOf(real)
    .filter((folder) => folder !== root && isInside(root, folder))
    .reverse();
  const foreign = folders.findIndex((each) => DEPENDENCY_FOLDERS.includes(path.basename(each)));
  return foreign < 0 ? folders : folders.slice(0, foreign);
}

/** The globs in the user's own files are relative to the opened folder. */
function appliesTo({ globs, folder, isUsers }: ScopedSource, touches: readonly Touch[]): boolean {
  const paths = touches
    .filter(({ real }) => isUsers || isInside(folder, real))
    .map(({ root, real }) =>
      path.relative(isUsers ? root : folder, real).replaceAll(path.sep, '/'),
    );
  return matchesAny(globs, paths);
}
