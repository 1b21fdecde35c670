// The skills that an agent has. The folders are searched once for each turn, so that the system
// prompt stays the same from step to step.
import type { Chat } from '../../chat/chat.ts';
import { noticesOf } from '../../chat/events.ts';
import { phrase } from '../../../base/l10n/phrase.ts';
import { BUILT_IN_SERVER } from '../../../mcp/config/server-config.ts';
import type { Server } from '../../../mcp/server.ts';
import {
  deniesOutright,
  firstRule,
  parseRules,
  pathFilter,
  type Rule,
  type Subject,
} from '../../permissions/rules.ts';
import { pathForRules } from '../../tools/skills/folder-files.ts';
import { findFolderSkills } from '../../tools/skills/folder-skills.ts';
import { READ_SKILL, skillTools } from '../../tools/skills/read-skill.ts';
import { findServerSkills } from '../../tools/skills/server-skills.ts';
import type { FoundSkills, Skill } from '../../tools/skills/skill.ts';
import type { Caller, Tool } from '../../tools/tool.ts';
import type { Actor } from '../actor.ts';
import type { Environment } from '../environment.ts';

type ListingKey = 'listing' | 'lastListing';

const MAX_NOTICES = 5;

const found = new WeakMap<Chat, Skill[]>();

/** With `lastListing`, this includes the servers that have not started in this window. */
export async function findSkills(
  env: Environment,
  from: ListingKey = 'listing',
): Promise<FoundSkills> {
  const sources = [
    await findFolderSkills(env),
    ...publishersIn(env, from).map((server) =>
      findServerSkills(server, server[from], env.ledger.here()),
    ),
  ];
  const { rules } = parseRules(env.settings().rules);
  // A description is redacted before it is shortened, since a part of a secret is not recognised.
  const redacted = sources
    .flatMap(({ skills }) => skills)
    .map((skill) => ({
      ...skill,
      isForModel: skill.isForModel && !isRuledOut(skill, rules, env),
      description: env.secrets.redact(skill.description, skill.server),
    }));
  // The folders' skills come first, so that a server cannot crowd them out of a small window.
  redacted.sort(
    (a, b) => Number(Boolean(a.server)) - Number(Boolean(b.server)) || (a.name < b.name ? -1 : 1),
  );
  return { skills: redacted, problems: sources.flatMap(({ problems }) => problems) };
}

/** Whether the rules would refuse to load a skill, in which case its description is kept back too. */
function isRuledOut({ name, file }: Skill, rules: readonly Rule[], env: Environment): boolean {
  const call: Subject = {
    server: BUILT_IN_SERVER,
    tool: READ_SKILL,
    args: { name },
    builtIn: 'reads',
    showsFiles: file !== undefined,
    bases: () => ({ folders: env.workspace.folders(), home: env.commandMachine.home }),
  };
  if (firstRule(rules, call)?.action === 'deny') return true;
  const isAllowed = pathFilter(rules, call, ['read_file']);
  return file !== undefined && isAllowed?.(pathForRules(env.workspace, file)) === false;
}

/** A skill's files are resources, so a rule that denies a server's resources denies its skills. */
export function publishersIn(env: Environment, from: ListingKey = 'listing'): Server[] {
  const declaring = env.servers.all.filter((server) => server[from]?.skills);
  if (declaring.length === 0) return [];
  const { rules } = parseRules(env.settings().rules);
  return declaring.filter(({ config }) => !deniesOutright(rules, config.name, 'read_resource'));
}

export async function refreshSkills({ chat, env }: Actor): Promise<void> {
  const { skills, problems } = await findSkills(env);
  found.set(chat, skills);
  const count = problems.length - MAX_NOTICES;
  const more = count > 0 && phrase('{count} more skills have problems.', { count });
  chat.reportProblems('skills', noticesOf([...problems.slice(0, MAX_NOTICES), more]));
}

export function skillsOf({ chat }: Actor): readonly Skill[] {
  return found.get(chat) ?? [];
}

export function skillToolsOf(agent: Actor, caller: Caller): Tool[] {
  return skillTools({
    ...agent.env,
    skills: skillsOf(agent),
    publishers: publishersIn(agent.env),
    events: agent.chat.events,
    caller,
  });
}
