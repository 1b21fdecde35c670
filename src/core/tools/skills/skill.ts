import { WordedError } from '../../../base/errors/errors.ts';
import type { JsonObject } from '../../../base/json.ts';
import { phrase, type Words } from '../../../base/l10n/phrase.ts';
import type { LoadedSkill, Result } from '../../chat/events.ts';
import type { FrontMatter } from '../front-matter.ts';
import type { RunContext } from '../tool.ts';
import { parametersOf } from './arguments.ts';

const MAX_LISTED_FILES = 50;
export const MAX_NAME_LENGTH = 64;
const FOLDER_PLACEHOLDER = /\$\{CLAUDE_SKILL_DIR\}|(?<!\$)\{baseDir\}/g;
/** Claude Code runs such a command as it loads the skill. Here it has to pass the gate. */
const INLINE_COMMAND = /(^|\s)!`[^`\n]+`/;

/** What a skill's front matter says. No field grants anything, so `allowed-tools` is not read. */
export interface SkillFacts {
  description: string;
  argumentHint: string;
  isForModel: boolean;
  isForUser: boolean;
}

export interface Skill extends SkillFacts {
  /** The name is unique among the skills of all sources. */
  name: string;
  /** The user's name for the server that publishes it. A skill in a folder has none. */
  server?: string;
  /** The real path of its SKILL.md, if it is in a folder. */
  file?: string;
  /** Claude Code runs a skill by this, whatever its front matter calls it. */
  folderName?: string;
  /** Resolves to the instructions, in a result that has `skill` set. */
  load(context: RunContext): Promise<Result>;
  /** Reads a file or lists a folder. `loaded` is the chat's latest load of this skill. */
  read(file: string, context: RunContext, loaded: LoadedSkill | undefined): Promise<Result>;
}

export interface FoundSkills {
  skills: Skill[];
  /** A sentence for each skill that is left out, or is not as its author wrote it. */
  problems: Words[];
}

export async function parseSkillFile(text: string): Promise<FrontMatter> {
  const file = (await import('../front-matter.ts')).parseFrontMatter(text);
  if (file) return file;
  throw new WordedError(
    phrase('It does not begin with "description:" or another field between two lines of ---.'),
  );
}

export function factsOf(fields: JsonObject): SkillFacts {
  const description = oneLine(fields.description);
  if (!description) throw new WordedError(phrase('Its front matter has no description.'));
  return {
    description,
    argumentHint: oneLine(fields['argument-hint']),
    isForModel: !/^(true|yes)$/i.test(oneLine(fields['disable-model-invocation'])),
    isForUser: !/^(false|no)$/i.test(oneLine(fields['user-invocable'] ?? fields['user-invokable'])),
  };
}

/** YAML reads a hint such as `[file]` as a list, and a name such as `2048` as a number. */
export function oneLine(value: unknown): string {
  if (Array.isArray(value)) return `[${value.filter(isScalar).map(oneLine).join(', ')}]`;
  return isScalar(value)
    ? String(value)
        .replace(/[\s\p{Cc}]+/gu, ' ')
        .trim()
    : '';
}

function isScalar(value: unknown): value is string | number | boolean {
  return ['string', 'number', 'boolean'].includes(typeof value);
}

/** `origin` is a sentence that tells the model where the skill comes from. */
export function loadResult(
  skill: LoadedSkill,
  origin: string,
  { fields, body }: FrontMatter,
  files: readonly string[],
): Result {
  const { name, folder } = skill;
  const text = [
    `[The skill ${JSON.stringify(name)}. ${origin}]`,
    folder ? body.replace(FOLDER_PLACEHOLDER, () => folder) : body,
    INLINE_COMMAND.test(body) && '[Each !`command` stands for its output, and has not been run.]',
    files.length > 0 && `[Its files, for the path of read_skill: ${listFiles(files)}]`,
  ];
  const parameters = parametersOf(fields, body);
  return {
    outcome: 'ok',
    parts: [{ type: 'text', text: text.filter(Boolean).join('\n') }],
    skill: { ...skill, ...(parameters && { parameters }) },
  };
}

/** A long list names only the folders below its top, each of which can be listed in turn. */
export function listFiles(files: readonly string[]): string {
  if (files.length <= MAX_LISTED_FILES) return files.join(', ');
  return [...new Set(files.map((file) => file.replace(/\/.*/s, '/')))].join(', ');
}
