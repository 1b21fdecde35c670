// Loads the skill that a message begins with, as in "/review src/a.ts". It is a call like any
// other, so the rules apply to it, and the skill's text never becomes part of the user's words.
import { randomUUID } from 'node:crypto';
import { phrase } from '../../../base/l10n/phrase.ts';
import { textOf } from '../../chat/events.ts';
import { Failure } from '../../chat/failure.ts';
import { toOfferedTool } from '../../tools/catalog.ts';
import { runCalls } from '../../tools/gate.ts';
import { READ_SKILL } from '../../tools/skills/read-skill.ts';
import type { Skill } from '../../tools/skills/skill.ts';
import type { Actor } from '../actor.ts';
import { gateContextOf } from '../toolbox.ts';
import { skillsOf, skillToolsOf } from './available.ts';

export async function invokeNamedSkill(agent: Actor, signal: AbortSignal): Promise<void> {
  const { chat } = agent;
  // After Continue or Retry, the message may have its skill or its reply already.
  const latest = chat.events.findLast(
    (event) =>
      event.type === 'user' || event.type === 'reply' || (event.type === 'result' && event.skill),
  );
  if (latest?.type !== 'user') return;
  const skill = skillNamedIn(latest.text, skillsOf(agent));
  const [tool] = skill ? skillToolsOf(agent, 'user') : [];
  if (!skill || !tool) return;

  const { name } = skill;
  const id = `skill_${randomUUID()}`;
  const call = { type: 'call', id, name: READ_SKILL, args: { name } } as const;
  chat.append({ type: 'app', call, offer: toOfferedTool(READ_SKILL, tool), invoked: true });
  await runCalls([call], new Map([[READ_SKILL, tool]]), gateContextOf(agent, 'user', signal));
  signal.throwIfAborted();
  const { skill: loaded, parts = [] } = chat.resultOf(id) ?? {};
  if (loaded) return;
  const [part] = parts;
  const cause = (part?.type === 'text' && part.phrase) || textOf(parts);
  throw new Failure(phrase('Cannot load the skill "{name}": {cause}', { name, cause }));
}

function skillNamedIn(message: string, all: readonly Skill[]): Skill | undefined {
  const skills = all.filter(({ isForUser }) => isForUser);
  const [typed = ''] = message.trimStart().split(/\s/, 1);
  // An input method may type the slash and the name in full width.
  const fold = (text: string): string => text.normalize('NFKC').toLowerCase();
  const isTyped = (name?: string): boolean => Boolean(name) && fold(typed) === fold(`/${name}`);
  return (
    skills.find(({ name }) => typed === `/${name}`) ??
    skills.find(({ name }) => isTyped(name)) ??
    skills.find(({ folderName }) => isTyped(folderName))
  );
}
