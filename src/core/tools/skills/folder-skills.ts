// Finds the skills in the folders where other agents keep theirs.
import fs from 'node:fs';
import path from 'node:path';
import { WordedError, causeIn } from '../../../base/errors/errors.ts';
import { isInside, isInsideAny } from '../../../base/folders.ts';
import { phrase, type Words } from '../../../base/l10n/phrase.ts';
import { linksTo, realPath, statOf } from '../../../base/real-paths.ts';
import { isSecretFolder } from '../../../base/secret-files.ts';
import { Project } from '../project.ts';
import {
  loadFolderSkill,
  readInFolder,
  readSkillFile,
  type FolderContext,
} from './folder-files.ts';
import { factsOf, MAX_NAME_LENGTH, oneLine, type FoundSkills, type Skill } from './skill.ts';

const IN_PROJECT = ['.agents', '.claude', '.github', '.cline', '.clinerules'];
const IN_HOME = ['.agents', '.claude', '.copilot', '.cline'];
/** Skills may be grouped, as in `skills/writing/letters/SKILL.md`. */
const MAX_DEPTH = 3;
const MAX_FOLDERS = 2000;
/** Notepad adds `.txt`, and Explorer hides the `.md` that a name has already. */
const MISPLACED = /^skill(\.md)+(\.txt)?$/i;

/** Of two skills with one name, the one nearest the opened folder is used, and the user's comes last. */
export async function findFolderSkills(context: FolderContext): Promise<FoundSkills> {
  const project = new Project(context.workspace, context.commandMachine.home);
  const { opened, projectFolders, home } = project;
  const problems: Words[] = [];
  const nearestFirst = [
    ...opened.filter((folder) => projectFolders.includes(folder)),
    ...projectFolders.toReversed(),
  ];
  const tops = [
    ...nearestFirst.flatMap((folder) =>
      IN_PROJECT.map((name) => path.join(folder, name, 'skills')),
    ),
    ...IN_HOME.map((name) => path.join(home, name, 'skills')),
  ];
  const byName = new Map<string, { skill: Skill; file: string; body: string }>();
  const files = [...new Set(tops)].flatMap((top) => skillFilesIn(top, project, problems));
  const found = await Promise.all(
    files.map((file) =>
      skillAt(file, project, context).then(
        (read) => ({ file, ...read }),
        (error: unknown) => ({ file, cause: causeIn(error) }),
      ),
    ),
  );
  // Installers put one skill into every agent's folder, and such a link or copy is worth no notice.
  const seen = new Set(found.flatMap((each) => ('skill' in each && realPath(each.file)) || []));
  for (const each of found) {
    const name = project.nameOf(each.file);
    if ('cause' in each) {
      const real = realPath(each.file) ?? each.file;
      if (!seen.has(real)) problems.push(notUsed(name, each.cause));
      seen.add(real);
      continue;
    }
    const other = byName.get(each.skill.name);
    if (!other) byName.set(each.skill.name, each);
    else if (other.body !== each.body)
      problems.push(
        notUsed(name, phrase('{file} has the same name.', { file: project.nameOf(other.file) })),
      );
  }
  return { skills: [...byName.values()].map(({ skill }) => skill), problems };
}

function notUsed(file: string, cause: Words): Words {
  return phrase('{file} is not used: {cause}', { file, cause });
}

function skillFilesIn(top: string, project: Project, problems: Words[]): string[] {
  const report = (file: string, cause: Words): unknown =>
    problems.push(notUsed(project.nameOf(file), cause));
  const files: string[] = [];
  const queue = [{ folder: top, depth: 0 }];
  for (const [at, { folder, depth }] of queue.entries()) {
    if (at > MAX_FOLDERS) {
      problems.push(
        phrase('Only the first {limit} folders in {folder} are searched for skills.', {
          limit: MAX_FOLDERS,
          folder: project.nameOf(top),
        }),
      );
      break;
    }
    const names = namesIn(folder, report);
    const own = names.sort().find((name) => name.toLowerCase() === 'skill.md');
    if (own && depth > 0) {
      files.push(path.join(folder, own));
      continue;
    }
    for (const name of names.filter((each) => MISPLACED.test(each)))
      report(
        path.join(folder, name),
        phrase('A skill must be a file named SKILL.md in a folder of its own.'),
      );
    if (depth < MAX_DEPTH)
      for (const name of names.filter((each) => !/^(\.|node_modules$)/.test(each)))
        queue.push({ folder: path.join(folder, name), depth: depth + 1 });
  }
  return files;
}

function namesIn(folder: string, report: (file: string, cause: Words) => unknown): string[] {
  try {
    return fs.readdirSync(folder);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' && statOf(folder)) report(folder, phrase('It is a broken link.'));
    if (code !== 'ENOENT' && code !== 'ENOTDIR') report(folder, causeIn(error));
    return [];
  }
}

async function skillAt(
  file: string,
  project: Project,
  context: FolderContext,
): Promise<{ skill: Skill; body: string }> {
  const folder = admitFolder(path.dirname(file), project, context.workspace.trusted());
  const main = path.basename(file);
  const { fields, body } = await readSkillFile(folder, main, context);
  const folderName = path.basename(path.dirname(file));
  // A name has to be one word after a slash, and a colon would let it pass for a server's skill.
  const name = (oneLine(fields.name) || folderName)
    .normalize('NFKC')
    .replace(/[\s\p{C}/:]+/gu, '-');
  if (name.length > MAX_NAME_LENGTH)
    throw new WordedError(
      phrase('Its name is longer than {limit} characters.', { limit: MAX_NAME_LENGTH }),
    );
  const skill: Skill = {
    ...factsOf(fields),
    name,
    folderName,
    file: path.join(folder, main),
    load: (run) => loadFolderSkill(name, folder, main, context, run),
    read: (wanted, run) => readInFolder(folder, wanted, context, run),
  };
  return { skill, body };
}

/**
 * Returns where a skill's folder really is. Commands get to read that, so only a link of the user's
 * own may lead out of the workspace. One in a folder above it may lead within the repository.
 */
function admitFolder(written: string, project: Project, isTrusted: boolean): string {
  const { opened, projectFolders, home } = project;
  const real = realPath(written) ?? written;
  const links = linksTo(written).map(([link]) => link);
  const isLedFrom = (folders: string[]): boolean =>
    links.some((link) => isInsideAny(folders, link));
  const isWorkspaces = isInsideAny(opened, real);
  if (isWorkspaces && !isTrusted) throw new WordedError(phrase('The workspace is not trusted.'));
  if (!isWorkspaces && isLedFrom(opened))
    throw new WordedError(phrase('It is a link that leads out of the workspace.'));
  const isLedFromAbove = !isWorkspaces && isLedFrom(projectFolders);
  if (isLedFromAbove && !isInsideAny(projectFolders, real))
    throw new WordedError(phrase('It is outside the repository.'));
  if (
    isInside(real, home) ||
    (isLedFromAbove && projectFolders.includes(real)) ||
    real.split(path.sep).some(isSecretFolder)
  )
    throw new WordedError(
      phrase('It leads to {folder}, which holds more than a skill.', { folder: real }),
    );
  return real;
}
