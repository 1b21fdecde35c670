// Makes tools for the gate from a server's list.
import type { Tool as Listed } from '@modelcontextprotocol/client';
import type { JsonObject } from '../../../base/json.ts';
import { memoize } from '../../../base/memoize.ts';
import { isVisibleTo } from '../../../mcp/apps.ts';
import { networkIn } from '../../../mcp/effective-policy.ts';
import type { Listing } from '../../../mcp/host.ts';
import { awaitTool } from '../../../mcp/requests.ts';
import type { Server } from '../../../mcp/server.ts';
import { keepsJournal } from '../../../sandbox/journal/client.ts';
import type { Result } from '../../chat/events.ts';
import type { Choice } from '../../permissions/choices.ts';
import { holderOf } from '../../permissions/fingerprint.ts';
import { pathOutside } from '../../permissions/paths.ts';
import { definitionOf, isPinned, pinOf } from '../../permissions/pins.ts';
import type { Secrets } from '../../secrets/secrets.ts';
import { previewMcpEdit } from '../edits/mcp-preview.ts';
import type { Workspace } from '../files/workspace.ts';
import type { Caller, Effect, Preview, PreviewContext, RunContext, Tool } from '../tool.ts';
import { callTool, serversWithLinks } from './call-tool.ts';
import { resourceTools } from './resources.ts';
import { basesOf, isUnconfinedLocal, placesOf, writablePaths } from './server-paths.ts';
import { wordingOf } from './wording.ts';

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
