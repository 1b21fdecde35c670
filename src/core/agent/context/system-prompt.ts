import type { Server } from '../../../mcp/server.ts';
import type { Folder } from '../../../base/folders.ts';
import { MAX_EXCERPT } from '../../../base/errors/excerpt.ts';
import { memoize } from '../../../base/memoize.ts';
import { redactStart } from '../../../base/redact.ts';
import { describePolicy } from '../../../mcp/effective-policy.ts';
import type { Ledger } from '../../permissions/ledger.ts';
import { withholdsInstructions } from '../../permissions/pins.ts';
import type { Secrets } from '../../secrets/secrets.ts';
import { inEnglish } from '../../../base/l10n/phrase.ts';

const MAX_SERVER_INSTRUCTIONS = 2000;
/** This leaves room for the whole excerpt of a server's output, whose last line is often the cause. */
const MAX_CAUSE = MAX_EXCERPT + 400;

/** A server is tried again for each message, and a time in its error must not change the prompt. */
const firstFailures = new WeakMap<Server['config'], string>();

const BASE = `You are Rootbound, an assistant in the user's code editor.
When a tool can answer, call it: do not guess, and do not ask whether you may.
Answer in the language that the user writes in.`;

/**
 * Builds the system prompt. The prompt is only advice, and no guarantee depends on it. It has no
 * date or time, so that it can be cached. A brief one leaves out what the servers may reach.
 */
export function systemPrompt(
  folders: readonly Folder[],
  servers: readonly Server[],
  instructions: readonly string[],
  { secrets, ledger, isBrief }: { secrets: Secrets; ledger: Ledger; isBrief: boolean },
): string {
  const choices = ledger.here();
  const accepted = servers.filter((server) => !withholdsInstructions(choices, server));
  const notes = [
    ...servers.flatMap((server) => limitsOf(server, folders)),
    ...instructionsOf(accepted, secrets),
  ];
  const states = [
    ...(isBrief ? [] : accessOf(servers)),
    ...servers.flatMap((server) => absenceOf(server, secrets)),
  ].join('\n');
  return secrets.redact(
    [BASE, describeFolders(folders), ...(states ? [states] : []), ...notes, ...instructions].join(
      '\n\n',
    ),
  );
}

/** A small model takes "Rootbound does not run it" to mean that the server is down. */
const describeAccess = memoize((policy: Server['policy']) =>
  policy.kind === 'remote' ? 'remote' : inEnglish(describePolicy(policy)),
);

/** Servers with the same access share a line, since a small window has little room. */
function accessOf(servers: readonly Server[]): string[] {
  const names = new Map<string, string[]>();
  for (const { config, listing, policy } of servers) {
    const access = describeAccess(policy);
    if (listing) names.set(access, [...(names.get(access) ?? []), JSON.stringify(config.name)]);
  }
  return [...names].map(([access, sharing]) =>
    sharing.length > 1
      ? `The servers ${sharing.join(', ')} are connected. Their access: ${access}.`
      : `The server ${sharing.join()} is connected. Its access: ${access}.`,
  );
}

/** A server's own words are cut to one quoted line, so that they cannot pass for instructions. */
function absenceOf({ config, state }: Server, secrets: Secrets): string[] {
  const server = `The server ${JSON.stringify(config.name)}`;
  if (state.type === 'withheld')
    return [`${server} is not running (${state.why}), so its tools are missing.`];
  if (state.type !== 'failed') return [];
  const message = firstFailures.get(config) ?? inEnglish(state.message);
  firstFailures.set(config, message);
  const cause = JSON.stringify(
    secrets.redact(message, config.name).slice(0, MAX_CAUSE).toWellFormed(),
  );
  return [`${server} failed to start, so its tools are missing. The error was ${cause}.`];
}

/** Names a server's roots, but only if they are not the whole workspace. */
function limitsOf({ config, listing, policy }: Server, folders: readonly Folder[]): string[] {
  const roots = policy.roots.map(({ path }) => path);
  if (!listing || folders.every(({ path }) => roots.includes(path))) return [];
  return [
    `The roots of the server ${JSON.stringify(config.name)} are: ${roots.join(', ') || 'none'}.`,
  ];
}

function describeFolders(folders: readonly Folder[]): string {
  const [first, ...others] = folders;
  if (!first) return 'No folder is open.';
  if (others.length === 0) return `The workspace is ${first.path}. File paths are relative to it.`;
  const list = folders.map(({ name, path }) => `- ${name}: ${path}`);
  return [
    "The workspace has these folders. A file's path begins with its folder's name.",
    ...list,
  ].join('\n');
}

/** One server may be set up for several accounts or databases, and its instructions are then given once. */
function instructionsOf(servers: readonly Server[], secrets: Secrets): string[] {
  const names = new Map<string, string[]>();
  for (const { config, listing } of servers) {
    const text = listing?.instructions?.trim();
    if (text) names.set(text, [...(names.get(text) ?? []), config.name]);
  }
  return [...names].map(([whole, sharing]) => {
    const text = redactStart(whole, MAX_SERVER_INSTRUCTIONS, (start) =>
      sharing.reduce(
        (rest, name) => secrets.wordRedactorFor(name)?.(rest) ?? rest,
        secrets.redact(start, sharing[0]),
      ),
    );
    const listed = sharing.map((name) => JSON.stringify(name)).join(', ');
    const who = sharing.length > 1 ? `Each of the servers ${listed}` : `The server ${listed}`;
    return `${who} says this about its own tools:\n${text.replace(/^/gm, '> ')}`;
  });
}
