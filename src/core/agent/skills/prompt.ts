// Lists the skills in the system prompt, within a fixed share of the model's window.
import { phrase } from '../../../base/l10n/phrase.ts';
import { BUILT_IN_SERVER } from '../../../mcp/config/server-config.ts';
import { noticesOf } from '../../chat/events.ts';
import { BYTES_PER_TOKEN } from '../../models/tokens.ts';
import { deniesOutright, type Rule } from '../../permissions/rules.ts';
import { bytesPerResult, prefixOf } from '../../tools/results.ts';
import { READ_SKILL } from '../../tools/skills/read-skill.ts';
import type { Actor } from '../actor.ts';
import { publishersIn, skillsOf, skillToolsOf } from './available.ts';

const SHARE_OF_WINDOW = 0.25;
const MAX_BYTES = 48_000;
/** The specification allows 1,024 characters, which take three bytes each in Japanese. */
const MAX_DESCRIPTION_BYTES = 3072;
/** A description that is cut shorter than this says nothing that the name does not. */
const MIN_DESCRIPTION_BYTES = 20;
/** These are the bytes of `: `, an ellipsis and a line end. */
const LINE_BYTES = 6;
/** Many descriptions begin with these words, which would be all that is left of a short cut. */
const LEAD_IN =
  /^(use (this skill )?|this skill (should be|is) used )(when(ever)?|for|to) ((the |a )?users? )?((wants?|asks?|needs?) (to|for) )?/i;

const HEADING = `When a skill fits the task, load it with ${READ_SKILL} first. The skills:`;

export function describeSkills(agent: Actor, rules: readonly Rule[], window: number): string[] {
  const isOffered =
    skillToolsOf(agent, 'model').some((tool) => agent.hasTool(tool)) &&
    !deniesOutright(rules, BUILT_IN_SERVER, READ_SKILL);
  const skills = isOffered ? skillsOf(agent).filter(({ isForModel }) => isForModel) : [];

  let room = Math.min(MAX_BYTES, window * SHARE_OF_WINDOW * BYTES_PER_TOKEN);
  const listed = skills.filter(({ name }) => (room -= Buffer.byteLength(name) + LINE_BYTES) >= 0);
  const sizes = listed.map(({ description }) => Buffer.byteLength(description));
  const share = Math.min(bytesPerResult(sizes, Math.max(room, 0)), MAX_DESCRIPTION_BYTES);
  const lines = listed.map(({ name, description }) => {
    if (Buffer.byteLength(description) <= share) return `${name}: ${description}`;
    const gist = description.replace(LEAD_IN, '');
    const start = prefixOf(gist, share);
    if (share < MIN_DESCRIPTION_BYTES) return name;
    return `${name}: ${start === gist ? gist : `${start.trimEnd()}…`}`;
  });
  const count = skills.length - listed.length;
  if (count > 0) lines.push(`There are ${count} more. Give keywords as the name to find one.`);

  for (const { config, listing } of isOffered ? publishersIn(agent.env) : []) {
    const prefix = `${config.name}:`;
    const hasUnlisted =
      listing?.skills?.length === 0 || listing?.instructions?.includes('SKILL.md');
    const how = hasUnlisted
      ? ` Name one that is not listed as ${prefix}<URI of its SKILL.md>.`
      : '';
    lines.push(`Skills that begin with "${prefix}" come from that server.${how}`);
  }

  const isShortened = count > 0 || sizes.some((size) => size > share);
  const notice = phrase(
    'The list of {count} skills is too long for this model, which gets a shortened one. /name runs any of them.',
    { count: skills.length },
  );
  agent.transcript.reportProblems('list of skills', noticesOf([isShortened && notice]));
  return lines.length > 0 ? [[HEADING, ...lines].join('\n')] : [];
}
