// A pin is a tool's definition, a skill's description or a server's instructions, as it was first
// seen or last accepted.
import type { Tool } from '@modelcontextprotocol/client';
import { digestOf } from '../../base/digest.ts';
import { isJsonObject, isSameJson } from '../../base/json.ts';
import { lastResult, memoize } from '../../base/memoize.ts';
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
  const records = recordsOf(choices, config);
  return changesOf(listing)([records.length, ...records], () => {
    const pins = pinsIn(records);
    return definitionsIn(listing).flatMap((current) => {
      const pinned = pins.get(current.name);
      return pinned && differ(pinned, current) ? [{ pinned, current }] : [];
    });
  });
}

/** Every step compares every server's lists with their pins, and both seldom change. */
const changesOf = memoize<object, ReturnType<typeof lastResult<ChangedTool[]>>>(() => lastResult());

export function withholdsInstructions(choices: readonly Choice[], server: Listed): boolean {
  return changedTools(choices, server).some(({ current }) => current.name === INSTRUCTIONS);
}

/** Call this when servers have sent their lists. One that is not pinned has its changes accepted too. */
export function pinNewTools(ledger: Ledger, servers: readonly Listed[]): void {
  const choices = servers.length > 0 ? ledger.here() : [];
  for (const server of servers) pinNewToolsOf(ledger, choices, server);
}

function pinNewToolsOf(
  ledger: Ledger,
  choices: readonly Choice[],
  { config, listing }: Listed,
): void {
  const pins = pinsIn(recordsOf(choices, config));
  const follows = !isPinned(choices, config);
  const fresh = (listing ? definitionsIn(listing) : []).filter((current) => {
    const pinned = pins.get(current.name);
    return !pinned || (follows && differ(pinned, current));
  });
  if (fresh.length > 0) acceptTools(ledger, config, fresh);
}

export function acceptTools(
  ledger: Ledger,
  config: ServerConfig,
  accepted: readonly Definition[],
): void {
  const earlier = recordsOf(ledger.here(), config);
  const definitions = [...pinsIn([...earlier, { definitions: accepted }]).values()];
  const scope = isOwn(config) ? 'everywhere' : { workspace: ledger.whereabouts().workspace };
  ledger.add({ type: 'pins', server: config.name, scope, definitions });
  ledger.remove(earlier);
}

/** The user's own servers are the same in every workspace, and so are their pins. */
export function recordsOf(choices: readonly Choice[], config: ServerConfig): ChoiceOf<'pins'>[] {
  return choicesOf(choices, 'pins', config.name).filter(
    ({ scope }) => (scope === 'everywhere') === isOwn(config),
  );
}

function isOwn({ proposal, vouchedIn }: ServerConfig): boolean {
  return !proposal && !vouchedIn;
}

/** Returns the digest by which a grant names a definition. The order of its keys does not count. */
export function pinOf(definition: Definition): string {
  return digestOf(
    JSON.stringify(definition, (_, value: unknown) =>
      isJsonObject(value)
        ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
        : value,
    ),
  );
}

/** Returns the fields of a tool that the model or the user reads. */
export function definitionOf(tool: Tool): Definition {
  const definition: Definition = { name: tool.name };
  for (const key of ['title', 'description', 'inputSchema', 'outputSchema', 'annotations'] as const)
    if (tool[key] !== undefined) definition[key] = tool[key];
  return definition;
}

/** The digests decide, but they are costly, and nearly every tool is equal to its pin. */
function differ(a: Definition, b: Definition): boolean {
  return !isSameJson(a, b) && pinOf(a) !== pinOf(b);
}

function definitionsIn({
  tools,
  instructions = '',
  skills = [],
}: NonNullable<Listed['listing']>): Definition[] {
  return [
    { name: INSTRUCTIONS, description: instructions },
    ...tools.map(definitionOf),
    ...skills.map(({ uri, frontmatter }) => ({
      name: SKILL + uri,
      description: (isJsonObject(frontmatter) && frontmatter.description) || '',
    })),
  ];
}

function pinsIn(records: { definitions: readonly Definition[] }[]): Map<string, Definition> {
  const all = records.flatMap(({ definitions }) => definitions);
  return new Map(all.map((definition) => [definition.name, definition]));
}
