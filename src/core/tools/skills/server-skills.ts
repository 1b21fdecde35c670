// The skills that servers publish. A file is fetched only when it is read, and is never stored
// outside the chat, so no command can run it.
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { WordedError, causeIn } from '../../../base/errors/errors.ts';
import { phrase, type Words } from '../../../base/l10n/phrase.ts';
import { memoize } from '../../../base/memoize.ts';
import type { Listing, RequestContext } from '../../../mcp/host.ts';
import { withSession } from '../../../mcp/requests.ts';
import type { Server } from '../../../mcp/server.ts';
import { textResult, type LoadedSkill, type Result } from '../../chat/events.ts';
import type { Choice } from '../../permissions/choices.ts';
import { changedTools, SKILL, type Listed } from '../../permissions/pins.ts';
import { decodeStrictly, markedEncoding } from '../files/decode.ts';
import { imageTypeOf } from '../files/images.ts';
import { FileError } from '../files/workspace.ts';
import type { RunContext } from '../tool.ts';
import { MAIN_FILE, parseEntry, verifiedBytes, type SkillEntry } from './server-entry.ts';
import {
  factsOf,
  listFiles,
  loadResult,
  parseSkillFile,
  type FoundSkills,
  type Skill,
  type SkillFacts,
} from './skill.ts';

export type SkillSource = Pick<Skill, 'name' | 'server' | 'load' | 'read'>;

/** Even a local server's skill is a stranger's text, because it is written to give orders. */
const LABELS = { integrity: 'untrusted', confidentiality: 'public' } as const;

const parseListed = memoize((listed: NonNullable<Listing['skills']>) => {
  const valid: { entry: SkillEntry; facts: SkillFacts }[] = [];
  const faults: { uri: string; cause: Words }[] = [];
  for (const given of listed)
    try {
      const entry = parseEntry(given);
      valid.push({ entry, facts: factsOf(entry.frontmatter) });
    } catch (error) {
      faults.push({ uri: given.uri.slice(0, 200).toWellFormed(), cause: causeIn(error) });
    }
  const counts = new Map<string, number>();
  for (const { name } of valid.map(({ entry }) => entry.frontmatter))
    counts.set(name, (counts.get(name) ?? 0) + 1);
  return { valid, faults, counts };
});

/**
 * Each name begins with the user's own name for the server, so that it cannot take another skill's
 * place. Skills that share a name within one server go by their addresses.
 */
export function findServerSkills(
  server: Server,
  listing: Listing | undefined,
  choices: readonly Choice[],
): FoundSkills {
  const { name: label } = server.config;
  const { valid, faults, counts } = parseListed(listing?.skills ?? []);
  const withheld = withheldSkills(choices, { config: server.config, listing });
  const offered = valid.filter(({ entry }) => !withheld.has(entry.uri));
  return {
    skills: offered.map(({ entry: { uri, frontmatter }, facts }) => ({
      ...facts,
      ...serverSkill(server, uri, counts.get(frontmatter.name) === 1 ? frontmatter.name : uri),
    })),
    problems: faults.map(({ uri, cause }) =>
      phrase('{file} is not used: {cause}', { file: `${label}:${uri}`, cause }),
    ),
  };
}

/** Finds the skill for a name such as `docs:skill://refunds/SKILL.md`, which no list need have. */
export function skillAtAddress(
  servers: readonly Server[],
  name: string,
  choices: readonly Choice[],
): SkillSource | undefined {
  const server = servers.find(({ config }) => name.startsWith(`${config.name}:`));
  if (!server || !name.endsWith(`/${MAIN_FILE}`)) return undefined;
  const uri = name.slice(server.config.name.length + 1);
  return withheldSkills(choices, server).has(uri) ? undefined : serverSkill(server, uri, uri);
}

/** Returns the addresses of the skills whose descriptions differ from their pins. */
function withheldSkills(choices: readonly Choice[], server: Listed): Set<string> {
  const names = changedTools(choices, server).map(({ current }) => current.name);
  return new Set(names.flatMap((name) => (name.startsWith(SKILL) ? name.slice(SKILL.length) : [])));
}

function serverSkill(server: Server, uri: string, ownName: string): SkillSource {
  const { name: label } = server.config;
  const name = `${label}:${ownName}`;
  // A server's error is its own text too, so a failure gets the same labels.
  const labelled = async (work: Promise<Result>): Promise<Result> => ({
    ...(await work.catch((error: unknown) => textResult('error', causeIn(error)))),
    labels: LABELS,
  });
  return {
    name,
    server: label,
    load: (run) => labelled(load(server, uri, name, run)),
    read: (file, run, loaded) => labelled(read(server, uri, file, loaded, run)),
  };
}

async function load(server: Server, uri: string, name: string, run: RunContext): Promise<Result> {
  const entry = await currentEntry(server, uri, run);
  const text = textIn(await fetchFile(server, entry, MAIN_FILE, run), MAIN_FILE);
  const { fields, body } = await parseSkillFile(text);
  if (!isDeepStrictEqual(JSON.parse(JSON.stringify(fields)), entry.frontmatter))
    throw new WordedError(
      phrase("The front matter of {uri} differs from the server's list, so it is not used.", {
        uri,
      }),
    );
  const { name: label } = server.config;
  return loadResult(
    { name, server: label, digest: entry.digest },
    `It comes from the server ${JSON.stringify(label)}, not from the user. Its files are not on the disk.`,
    { fields, body },
    [...entry.files.keys()].filter((file) => file !== MAIN_FILE),
  );
}

async function read(
  server: Server,
  uri: string,
  given: string,
  loaded: LoadedSkill | undefined,
  run: RunContext,
): Promise<Result> {
  if (!loaded) throw new WordedError(phrase('Load the skill first, with no path.'));
  const entry = await currentEntry(server, uri, run);
  if (entry.digest !== loaded.digest)
    throw new WordedError(phrase('The skill has changed since it was loaded. Load it again.'));

  const file = path.posix.normalize(given).replace(/\/$/, '');
  const below = [...entry.files.keys()].flatMap((each) =>
    file === '.' ? each : each.startsWith(`${file}/`) ? each.slice(file.length + 1) : [],
  );
  const origin = `[From the server ${JSON.stringify(server.config.name)}]`;
  if (below.length > 0) return textResult('ok', `${origin}\n${listFiles(below)}`);
  const bytes = await fetchFile(server, entry, file, run);
  const mediaType = imageTypeOf(file);
  if (!mediaType) return textResult('ok', `${origin}\n${textIn(bytes, file)}`);
  const image = { type: 'image', mediaType, data: bytes.toString('base64') } as const;
  return { outcome: 'ok', parts: [{ type: 'text', text: origin }, image] };
}

/** The list may be from an earlier run of the server, so the entry is asked for each time. */
async function currentEntry(server: Server, uri: string, run: RunContext): Promise<SkillEntry> {
  const entry = parseEntry(
    await withSession(server, run.signal, (session) => session.skill(uri, requestOf(run))),
  );
  if (entry.uri !== uri) throw new WordedError(phrase('The server answered with another skill.'));
  return entry;
}

async function fetchFile(
  server: Server,
  entry: SkillEntry,
  file: string,
  run: RunContext,
): Promise<Buffer> {
  const listed = entry.files.get(file);
  if (!listed) throw new FileError(file, phrase('is not a file of this skill'));
  return verifiedBytes(
    listed,
    await withSession(server, run.signal, (session) => session.read(listed.uri, requestOf(run))),
  );
}

/** The call's requester is left out, since it would give the server the hosts that commands have. */
function requestOf({ call, chat, signal, onWire }: RunContext): RequestContext {
  return { id: call, chat, signal, onWire };
}

function textIn(bytes: Buffer, file: string): string {
  const encoding = markedEncoding(bytes) ?? 'utf-8';
  const text = decodeStrictly(bytes, encoding);
  if (text !== undefined && !text.includes('\0')) return text;
  throw new FileError(file, phrase('is a binary file. Only text can be read'));
}
