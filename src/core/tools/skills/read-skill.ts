import path from 'node:path';
import * as z from 'zod';
import { isInside } from '../../../base/folders.ts';
import { phrase } from '../../../base/l10n/phrase.ts';
import type { Server } from '../../../mcp/server.ts';
import { textResult, type ChatEvent, type Result } from '../../chat/events.ts';
import type { Ledger } from '../../permissions/ledger.ts';
import { builtIn } from '../built-in.ts';
import type { Caller, Tool } from '../tool.ts';
import type { FolderContext } from './folder-files.ts';
import { loadedSkills } from './loaded.ts';
import { skillAtAddress, type SkillSource } from './server-skills.ts';
import type { Skill } from './skill.ts';

export const READ_SKILL = 'read_skill';
const MAX_SUGGESTED = 5;
const MAX_DESCRIPTION = 300;

const parameters = z.object({
  name: z.string().trim().min(1).max(2000),
  path: z.string().max(2000).optional().describe('One of its files, in place of its instructions.'),
});

export interface SkillContext extends FolderContext {
  skills: readonly Skill[];
  /** The servers that publish skills, whether or not they list them all. */
  publishers: readonly Server[];
  events: readonly ChatEvent[];
  caller: Caller;
  ledger: Ledger;
}

/** Returns no tool if the caller has no skill to read, because every tool distracts a small model. */
export function skillTools(context: SkillContext): Tool[] {
  const { workspace, commandMachine, publishers, events, caller } = context;
  if (context.skills.length + publishers.length === 0) return [];
  const loaded = new Map(loadedSkills(events).map((skill) => [skill.name, skill]));
  // A skill that only the user may start still has files that the model must read once it runs.
  const skills = context.skills.filter(
    ({ name, isForModel }) => isForModel || caller === 'user' || loaded.has(name),
  );
  if (skills.length + publishers.length === 0) return [];
  const find = (given: string): SkillSource | undefined => {
    const name = given.trim().replace(/^\//, '');
    return (
      skills.find((each) => each.name === name) ??
      skillAtAddress(publishers, name, context.ledger.here())
    );
  };

  const tool = builtIn(READ_SKILL, 'Load a skill by its name.', parameters, async (args, run) => {
    const skill = find(args.name);
    if (!skill) return noSuchSkill(args.name, skills);
    const { name } = skill;
    const { path: file } = args;
    if (!file || /^(\.\/)?skill\.md$/i.test(file)) return skill.load(run);
    const elsewhere = inOtherSkill(name, file, skills);
    if (elsewhere) return elsewhere;
    return skill.read(
      file,
      run,
      loadedSkills(events).findLast((each) => each.name === name),
    );
  });
  const serverSkill: Tool['serverSkill'] = (args) => {
    const { name = '', server } = find(String(args.name)) ?? {};
    return server
      ? { name, server, isListed: skills.some((each) => each.name === name) }
      : undefined;
  };
  const bases: Tool['bases'] = () => ({ folders: workspace.folders(), home: commandMachine.home });
  return [{ ...tool, serverSkill, showsFiles: (args) => !serverSkill(args), bases }];
}

/**
 * Skills of one set refer to each other's files, as in `../review/checklist.md`. The model is told
 * which call reads that, so that the rules see the name of the skill that is read.
 */
function inOtherSkill(name: string, file: string, skills: readonly Skill[]): Result | undefined {
  const folders = new Map(
    skills.flatMap((each) => (each.file ? [[each.name, path.dirname(each.file)] as const] : [])),
  );
  const own = folders.get(name);
  const wanted = own && path.resolve(own, file);
  if (!wanted || isInside(own, wanted)) return undefined;
  const other = [...folders].find(([, folder]) => isInside(folder, wanted));
  return (
    other &&
    textResult(
      'error',
      phrase('That file is another skill\'s. Use the name "{name}" and the path "{path}".', {
        name: other[0],
        path: path.relative(other[1], wanted),
      }),
    )
  );
}

/** This is also how a model finds a skill for which the system prompt had no room. */
async function noSuchSkill(wanted: string, skills: readonly Skill[]): Promise<Result> {
  const { rankTools } = await import('../tool-search/ranking.ts');
  const ranked = rankTools(
    skills.map(({ name, description }) => ({
      name,
      server: '',
      tool: name,
      description,
      schema: {},
    })),
    wanted,
  );
  const closest = (ranked.length > 0 ? ranked : skills).slice(0, MAX_SUGGESTED);
  const list = closest
    .map(
      ({ name, description }) =>
        `\n- ${name}: ${description.slice(0, MAX_DESCRIPTION).toWellFormed()}`,
    )
    .join('');
  const text = phrase('There is no skill "{name}". The closest are:{list}', { name: wanted, list });
  const quotesServer = skills.some(
    ({ name, server }) => server && closest.some((each) => each.name === name),
  );
  return {
    ...textResult('error', text),
    ...(quotesServer && { labels: { integrity: 'untrusted' } }),
  };
}
