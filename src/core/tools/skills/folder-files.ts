// Reads the files of a skill that is a folder, and nothing outside that folder.
import fs from 'node:fs/promises';
import path from 'node:path';
import { WordedError } from '../../../base/errors/errors.ts';
import { isInside } from '../../../base/folders.ts';
import { phrase } from '../../../base/l10n/phrase.ts';
import { followLinks, realPath, realPathInAnyForm, statOf } from '../../../base/real-paths.ts';
import { isSecretFile } from '../../../base/secret-files.ts';
import { textResult, type Result } from '../../chat/events.ts';
import type { CommandContext } from '../commands/policy.ts';
import { contentsOf, linesOf } from '../files/contents.ts';
import { standardEncoding } from '../files/decode.ts';
import { imageTypeOf } from '../files/images.ts';
import { checkReadable } from '../files/lines.ts';
import { readImage } from '../files/read.ts';
import { Reader } from '../files/reader.ts';
import { FileError, type WorkspacePath } from '../files/workspace.ts';
import type { FrontMatter } from '../front-matter.ts';
import type { RunContext } from '../tool.ts';
import { listFiles, loadResult, parseSkillFile } from './skill.ts';

const MAX_SKILL_MEGABYTES = 1;
const MAX_ENTRIES = 512;

export type FolderContext = Pick<CommandContext, 'workspace' | 'secrets' | 'commandMachine'>;

/** Skills are looked for at each message and each key after `/`, so an unchanged file is parsed once. */
const parsed = new Map<string, { version: string; file: FrontMatter }>();

export async function readSkillFile(
  folder: string,
  main: string,
  { workspace }: FolderContext,
): Promise<FrontMatter> {
  const place = locateInSkill(folder, main);
  const { size, ctimeMs, ino } = await checkReadable(place);
  if (size > MAX_SKILL_MEGABYTES * 2 ** 20)
    throw new WordedError(phrase('It is larger than {limit} MB.', { limit: MAX_SKILL_MEGABYTES }));
  const version = [size, ctimeMs, ino].join();
  const cached = parsed.get(place.real);
  if (cached?.version === version) return cached.file;

  const encodings = new Set([
    'utf-8',
    standardEncoding(workspace.encodingOf(folder) ?? '') ?? 'utf-8',
  ]);
  const { text, unread, why } = await contentsOf({ real: place.real, encodings: [...encodings] });
  if (unread === 'undecodable' || unread === 'binary')
    throw new WordedError(phrase('It is not UTF-8 text. Save it as UTF-8.'));
  if (why) throw new FileError(main, why);
  const file = await parseSkillFile(text);
  parsed.set(place.real, { version, file });
  return file;
}

export async function loadFolderSkill(
  name: string,
  folder: string,
  main: string,
  context: FolderContext,
  run: RunContext,
): Promise<Result> {
  const isAllowed = filterOf(context, run);
  if (!isAllowed(locateInSkill(folder, main).real)) throw keptOut(main);
  const read = await readSkillFile(folder, main, context);
  const files = (await filesIn(folder, isAllowed)).filter((file) => file !== main);
  return loadResult({ name, folder }, `Its paths are relative to ${folder}.`, read, files);
}

export async function readInFolder(
  folder: string,
  file: string,
  context: FolderContext,
  run: RunContext,
): Promise<Result> {
  const place = locateInSkill(folder, file);
  const isAllowed = filterOf(context, run);
  if (!isAllowed(place.real)) throw keptOut(file);
  if (statOf(place.real)?.isDirectory())
    return textResult('ok', listFiles(await filesIn(place.real, isAllowed)));
  const { size } = await checkReadable(place);
  const mediaType = imageTypeOf(place.real);
  if (mediaType) return readImage(place, mediaType, size);
  const { text, why } = await new Reader(context.workspace, context.secrets, run.signal).read(
    place,
  );
  if (why) throw new FileError(file, why);
  return textResult('ok', linesOf(text).join('\n'));
}

function locateInSkill(folder: string, file: string): WorkspacePath {
  const written = path.resolve(folder, file);
  // An outside path is refused without touching the disk, as the file tools do.
  const real = isInside(folder, written) ? followLinks(written, realPathInAnyForm) : written;
  if (!isInside(folder, real)) throw new FileError(file, phrase("is outside the skill's folder"));
  if (!realPath(real)) throw new FileError(file, phrase('is not a file of this skill'));
  return { root: folder, real, displayPath: file };
}

/** A rule that keeps `read_file` from a file keeps this tool from it too. */
function filterOf({ workspace }: FolderContext, run: RunContext): (real: string) => boolean {
  const isAllowed = run.pathFilter('read_file');
  return (real) => !isAllowed || isAllowed(pathForRules(workspace, real));
}

/** Returns the `path` with which `read_file` would be called for a file. */
export function pathForRules(workspace: FolderContext['workspace'], real: string): string {
  const roots = workspace.folders().flatMap((folder) => realPath(folder.path) ?? []);
  const root = roots.find((each) => isInside(each, real));
  return root ? withSlashes(path.relative(root, real)) : real;
}

function keptOut(file: string): WordedError {
  return new FileError(file, phrase("is kept from this tool by the user's rules"));
}

/** Lists the files nearest the top. A folder that is not entered is listed by its name. */
async function filesIn(top: string, isAllowed: (real: string) => boolean): Promise<string[]> {
  const files: string[] = [];
  const queue = [''];
  for (const folder of queue) {
    if (files.length + queue.length > MAX_ENTRIES || path.basename(folder) === 'node_modules') {
      files.push(`${folder}/`);
      continue;
    }
    const entries = await fs.readdir(path.join(top, folder), { withFileTypes: true });
    if (entries.length > MAX_ENTRIES) files.push(path.posix.join(folder, '…'));
    for (const entry of entries.slice(0, MAX_ENTRIES)) {
      const file = path.posix.join(folder, entry.name);
      if (entry.name.startsWith('.') || isSecretFile(file) || !isAllowed(path.join(top, file)))
        continue;
      (entry.isDirectory() ? queue : files).push(file);
    }
  }
  return files.sort();
}

function withSlashes(file: string): string {
  return file.replaceAll(path.sep, '/');
}
