// A pin is a tool's definition, a skill's description or a server's instructions, as it was first
// seen or last accepted.
import { isDeepStrictEqual } from 'node:util';
import type { Tool } from '@modelcontextprotocol/client';
import { digestOf } from '../../base/digest.ts';
import { isJsonObject } from '../../base/json.ts';
import { memoize } from '../../base/memoize.ts';
import type { ServerConfig } from '../../mcp/config/server-config.ts';
import type { Listing } from '../../mcp/host.ts';
import { choicesOf, permissionsOf, type Choice, type ChoiceOf } from './choices.ts';
import { holderOf } from './fingerprint.ts';
import type { Ledger } from './ledger.ts';

/** A server's instructions are pinned like a tool of this name. */
export const INSTRUCTIONS = '(instructions)';
/** A skill is pinned like a tool whose name is this and the skill's address. */
export const SKILL = '(skill) ';

export type Definition = ChoiceOf<'pins'>['definitions'][number];

export interface ChangedTool {
  pinned: Definition;
  current: Definition;
}

export interface Listed {
  config: ServerConfig;
  listing?: Pick<Listing, 'tools' | 'instructions' | 'skills'>;
}

export function isPinned(choices: readonly Choice[], config: ServerConfig): boolean {
  return config.pinned && permissionsOf(choices, 'unpinned', holderOf(config)).length === 0;
}

/** Returns what is withheld until the user accepts it. */
export function changedTools(
  choices: readonly Choice[],
  { config, listing }: Listed,
): ChangedTool[] {
  if (!listing || !isPinned(choices, config)) return [];
  const pins = pinsIn(recordsOf(choices, config));
  return definitionsIn(listing).flatMap((current) => {
    const pinned = pins.get(current.name);
    return pinned && pinOf(pinned) !== pinOf(current) ? [{ pinned, current }] : [];
  });
}

export function withholdsInstructions(choices: readonly Choice[], server: Listed): boolean {
  return changedTools(choices, server).some(({ current }) => current.name === INSTRUCTIONS);
}

/** Call this when a server has sent a list. One that is not pinned has its changes accepted too. */
export function pinNewTools(ledger: Ledger, { config, listing }: Listed): void {
  const choices = ledger.here();
  const pins = pinsIn(recordsOf(choices, config));
  const follows = !isPinned(choices, config);
  const fresh = (listing ? definitionsIn(listing) : []).filter((current) =>
    follows ? !isDeepStrictEqual(pins.get(current.name), current) : !pins.has(current.name),
  );
  if (fresh.length > 0) acceptTools(ledger, config, fresh);
}

export function acceptTools(
  ledger: Ledger,
  config: ServerConfig,
  accepted: readonly Definition[],
): void {
  const earlier = recordsOf(ledger.here(), config);
  const definitions = [...pinsIn([...earlier, { definitions: accepted }]).values()];
  const scope = config.proposal ? { workspace: ledger.whereabouts().workspace } : 'everywhere';
  ledger.add({ type: 'pins', server: config.name, scope, definitions });
  ledger.remove(earlier);
}

/** The user's own servers are the same in every workspace, and so are their pins. */
export function recordsOf(choices: readonly Choice[], config: ServerConfig): ChoiceOf<'pins'>[] {
  return choicesOf(choices, 'pins', config.name).filter(
    ({ scope }) => (scope === 'everywhere') === !config.proposal,
  );
}

/** Returns the digest by which a grant names a definition. The order of its keys does not count. */
export const pinOf = memoize((definition: Definition): string =>
  digestOf(
    JSON.stringify(definition, (_, value: unknown) =>
      isJsonObject(value)
        ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
        : value,
    ),
  ),
);

/** Returns the fields of a tool that the model or the user reads. */
export const definitionOf = memoize(
  ({ name, title, description, inputSchema, outputSchema, annotations }: Tool) =>
    JSON.parse(
      JSON.stringify({ name, title, description, inputSchema, outputSchema, annotations }),
    ) as Definition,
);

const definitionsIn = memoize(
  ({ tools, instructions = '', skills = [] }: NonNullable<Listed['listing']>): Definition[] => [
    { name: INSTRUCTIONS, description: instructions },
    ...tools.map(definitionOf),
    ...skills.map(({ uri, frontmatter }) => ({
      name: SKILL + uri,
      description: (isJsonObject(frontmatter) && frontmatter.description) || '',
    })),
  ],
);

function pinsIn(records: { definitions: readonly Definition[] }[]): Map<string, Definition> {
  const all = records.flatMap(({ definitions }) => definitions);
  return new Map(all.map((definition) => [definition.name, definition]));
}
