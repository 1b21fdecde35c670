import os from 'node:os';
import type { CallToolResult, Tool as Listed } from '@modelcontextprotocol/client';
import { appOf, isVisibleTo } from '../../mcp/apps.ts';
import type { Server } from '../../mcp/server.ts';
import { causeIn } from '../../base/errors/errors.ts';
import { addedPaths, describePolicy, networkIn } from '../../mcp/effective-policy.ts';
import { keepsJournal } from '../../sandbox/journal/client.ts';
import { UnknownOutcome, type Listing } from '../../mcp/host.ts';
import type { JsonObject } from '../../base/json.ts';
import { isSocketAddress } from '../../mcp/config/launch.ts';
import { isLoopback } from '../../mcp/elicitation/url.ts';
import { awaitTool, callServerTool } from '../../mcp/requests.ts';
import { labels, textOf, textResult, toStored, type Result } from '../chat/events.ts';
import { validationMessages } from './arguments/validate.ts';
import { pathOutside, type Places } from '../permissions/paths.ts';
import type { Choice } from '../permissions/choices.ts';
import { holderOf } from '../permissions/fingerprint.ts';
import { definitionOf, isPinned, pinOf } from '../permissions/pins.ts';
import type { Secrets } from '../secrets/secrets.ts';
import { resultOf } from './content.ts';
import { missingAccess } from './access/missing-access.ts';
import { resourceTools } from './resources.ts';
import { contextOf } from './tool.ts';
import type { Caller, Effect, Preview, PreviewContext, RunContext, Tool } from './tool.ts';
import type { PathBases } from '../permissions/path-conditions.ts';
import type { Workspace } from './files/workspace.ts';
import { memoize } from '../../base/memoize.ts';
import { mapEntries } from '../../base/redact.ts';
import { splitName } from '../../base/secret-names.ts';
import { realPath } from '../../base/real-paths.ts';
import { previewMcpEdit } from './edits/mcp-preview.ts';
import { phrase, words, type Words } from '../../base/l10n/phrase.ts';

/**
 * The servers that have returned a resource link. They get the resource tools, because a server
 * need not list the resources that it links to.
 */
export const serversWithLinks = new WeakSet<Server>();

const WRITES = /^(write|create|edit|save|move|delete|remove|append|update)$/i;

export function serverTools(
  server: Server,
  choices: readonly Choice[],
  { secrets, workspace }: { secrets: Secrets; workspace: Workspace },
  caller: Caller,
): Tool[] {
  const { config, listing } = server;
  if (!listing) return [];
  const isFixed = isPinned(choices, config);
  const checks = {
    ...holderOf(config),
    pathOutside: (args: JsonObject) =>
      isUnconfinedLocal(server) ? pathOutside(args, placesOf(server)) : undefined,
    bases: () => basesOf(server, workspace),
    network: () => networkIn(server.policy),
  };
  const visible = listing.tools.filter((tool) => caller === 'user' || isVisibleTo(caller, tool));
  const shared = { server, checks, caller, isFixed, listing, secrets, workspace };
  const own = visible.map((tool): Tool => new ServerTool(tool, shared));
  // The resource tools are added only where they are of use, because many servers declare resources
  // and have none, and every tool costs tokens.
  const { readable, resources, templates } = listing;
  const wanted =
    caller === 'app' ||
    templates.length > 0 ||
    serversWithLinks.has(server) ||
    resources.some(({ uri }) => !uri.startsWith('ui://'));
  if (!readable || !wanted) return own;
  const added = resourceTools(server, caller).filter(
    ({ name }) => !listing.tools.some((tool) => tool.name === name),
  );
  return [
    ...own,
    ...added.map((tool) => ({
      ...tool,
      ...checks,
      pins: (which: string) => (which === 'all' ? pinsOf(listing.tools) : { [tool.name]: '' }),
    })),
  ];
}

/** What all the tools of one list have in common. */
interface Shared {
  server: Server;
  listing: Listing;
  caller: Caller;
  isFixed: boolean;
  checks: Required<Pick<Tool, 'server' | 'fingerprint' | 'pathOutside' | 'bases' | 'network'>>;
  secrets: Secrets;
  workspace: Workspace;
}

/**
 * With many servers, most tools are never shown to the model or called. So a tool costs one small
 * object, and works the rest out when that is read. Do not spread one, which would lose all of that.
 */
class ServerTool implements Tool {
  readonly builtIn = false;
  readonly server: string;
  readonly name: string;
  effect: Effect = 'write';
  favourite: Tool['favourite'];
  withheld: Tool['withheld'];

  constructor(
    readonly definition: Listed,
    private readonly shared: Shared,
  ) {
    this.server = shared.checks.server;
    this.name = definition.name;
  }

  get description(): string {
    return wordingOf(this.definition, this.server, this.shared.secrets).description;
  }

  get schema(): JsonObject {
    return wordingOf(this.definition, this.server, this.shared.secrets).schema;
  }

  get fingerprint(): string {
    return this.shared.checks.fingerprint;
  }

  get pathOutside(): Tool['pathOutside'] {
    return this.shared.checks.pathOutside;
  }

  get bases(): Tool['bases'] {
    return this.shared.checks.bases;
  }

  get network(): Tool['network'] {
    return this.shared.checks.network;
  }

  get hints(): Tool['hints'] {
    const { isFixed, server } = this.shared;
    return hintsOf(isFixed ? this.definition.annotations : undefined, server);
  }

  get pin(): string | undefined {
    return this.shared.isFixed ? pinOfListed(this.definition) : undefined;
  }

  pins(which: 'own' | 'all'): Record<string, string> {
    return pinsOf(which === 'all' ? this.shared.listing.tools : [this.definition]);
  }

  writesTo(): string[] {
    const { server, workspace } = this.shared;
    return keepsJournal(server.policy, server.machine) ? [] : writablePaths(server, workspace);
  }

  async preview(args: JsonObject, context: PreviewContext): Promise<Preview | undefined> {
    const { server, workspace, secrets } = this.shared;
    return writablePaths(server, workspace).length > 0
      ? previewMcpEdit(this.name, args, { ...context, workspace, secrets })
      : undefined;
  }

  prepare(signal: AbortSignal): Promise<void> {
    return awaitTool(this.shared.server, this.name, signal);
  }

  run(args: JsonObject, context: RunContext): Promise<Result> {
    return callTool(this.shared.server, this.definition, args, this.shared.caller, context);
  }
}

const pinOfListed = memoize((tool: Listed) => pinOf(definitionOf(tool)));

function pinsOf(tools: Listed[]): Record<string, string> {
  return Object.fromEntries(tools.map((tool) => [tool.name, pinOfListed(tool)]));
}

/** `annotations` are pinned ones. A remote server gets all that it is sent, whatever it claims. */
function hintsOf(annotations: Listed['annotations'], { policy }: Server): Tool['hints'] {
  const isRemote = policy.kind === 'remote';
  return {
    readOnly: annotations?.readOnlyHint,
    isLocal: !isRemote && annotations?.openWorldHint === false,
    readsFiles: !isRemote && policy.roots.length > 0,
  };
}

async function callTool(
  server: Server,
  tool: Listed,
  args: JsonObject,
  caller: Caller,
  context: RunContext,
): Promise<Result> {
  const { policy } = server;
  const answered = await callServerTool(server, tool, args, contextOf(context)).then(
    (raw) => toResult(raw, tool, caller),
    (error: unknown) => {
      if (context.signal.aborted || error instanceof UnknownOutcome) throw error;
      return textResult('error', causeIn(error));
    },
  );
  const isOpen =
    policy.kind === 'confined' ? policy.network === true : policy.kind === 'unconfined';
  const result: Result = isOpen ? { ...answered, unrecorded: 'all' } : answered;
  if (result.parts.some((part) => part.type === 'text' && part.source?.type === 'link'))
    serversWithLinks.add(server);
  if (result.outcome !== 'error' || policy.kind !== 'confined') return result;
  const places = placesOf(server);
  const missing = missingAccess(
    {
      error: textOf(result.parts),
      outside: pathOutside(args, places),
      writes: splitName(tool.name).some((word) => WRITES.test(word)),
      home: server.machine.home,
      cwd: places.cwd,
    },
    policy,
  );
  if (!missing) return result;
  const note = phrase('The server is confined, and may not {why}. Its access: {access}.', {
    why: missing.lacked,
    access: describePolicy(policy),
  });
  return { ...withNote(result, note), ...missing };
}

function withNote(result: Result, note: Words): Result {
  return { ...result, parts: [...result.parts, { type: 'text', ...toStored(words`[${note}]`) }] };
}

function toResult(raw: CallToolResult, tool: Listed, caller: Caller): Result {
  const app = caller === 'app' ? undefined : appOf(tool);
  // When the tool has an app, the model does not get the structured content, which is meant for the
  // app to draw and can be large.
  let result = resultOf(
    app && raw.content.length > 0 ? { ...raw, structuredContent: undefined } : raw,
  );
  const schemaError = !raw.isError && outputSchemaError(raw.structuredContent, tool);
  if (schemaError)
    result = withNote(
      result,
      phrase("This does not fit the tool's output schema. {schemaError}", { schemaError }),
    );
  const { data: ifc } = labels.safeParse(raw._meta?.ifc);
  return {
    ...result,
    ...(ifc && { labels: ifc }),
    ...(app && { app }),
    ...((app || caller === 'app') && { raw }),
  };
}

/**
 * Returns the first mismatch with the output schema. This never throws, because the tool has
 * already run and its result must be kept.
 */
function outputSchemaError(structured: unknown, { outputSchema }: Listed): Words | undefined {
  try {
    return outputSchema && structured !== undefined
      ? validationMessages(outputSchema, structured)[0]
      : undefined;
  } catch {
    return undefined;
  }
}

type Wording = Pick<Tool, 'description' | 'schema'>;

const wordings = new WeakMap<Listed, { version: number; wording: Wording }>();

/**
 * Returns a tool's redacted description and schema. A secret that is an ordinary word is left in
 * the schema, where the same word could be a type or an argument's name.
 */
function wordingOf(tool: Listed, server: string, secrets: Secrets): Wording {
  const cached = wordings.get(tool);
  if (cached?.version === secrets.version) return cached.wording;
  const wording = {
    description: secrets.redact(tool.description ?? tool.title ?? '', server),
    schema: redactSchema(tool.inputSchema, secrets),
  };
  wordings.set(tool, { version: secrets.version, wording });
  return wording;
}

/**
 * Redacts a schema's strings but not the names of its arguments, without which the tool could not
 * be called.
 */
function redactSchema<T>(schema: T, secrets: Secrets): T {
  if (typeof schema === 'string') return secrets.redact(schema) as T;
  return mapEntries(schema, (key, child) => [
    key,
    key === 'required' && Array.isArray(child) ? child : redactSchema(child, secrets),
  ]);
}

/** A server may resolve a relative path against its working directory or any of its roots. */
function basesOf({ config: { launch }, policy }: Server, workspace: Workspace): PathBases {
  const cwd = launch.type === 'stdio' ? [{ name: '.', path: launch.cwd }] : [];
  const all = [...workspace.folders(), ...policy.roots, ...cwd];
  const folders = all.filter(
    ({ path }, at) => all.findIndex((other) => other.path === path) === at,
  );
  return { folders, home: os.homedir() };
}

function placesOf({ config: { launch }, policy }: Server): Places {
  const paths = [...policy.roots.map(({ path }) => path), ...addedPaths(policy)];
  return {
    roots: paths,
    cwd: launch.type === 'stdio' ? launch.cwd : (paths[0] ?? os.homedir()),
    home: os.homedir(),
  };
}

/** The sandbox says exactly where a confined server can write. Any other local server can anywhere. */
function writablePaths(server: Server, workspace: Workspace): string[] {
  const { config, policy } = server;
  const paths =
    policy.kind === 'confined'
      ? [...policy.writable, ...policy.write]
      : isUnconfinedLocal(server)
        ? [...workspace.folders().map(({ path }) => path), ...config.access.write]
        : [];
  return paths.flatMap((path) => realPath(path) ?? []);
}

function isUnconfinedLocal({ config: { launch }, policy }: Server): boolean {
  if (launch.type === 'stdio') return policy.kind !== 'confined';
  // An address with an unresolved input cannot be parsed and could point anywhere, so it is treated
  // as local.
  const url = URL.parse(launch.url);
  return !url || isLoopback(url) || isSocketAddress(launch.url);
}
