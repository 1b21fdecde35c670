import { isSpecType, ProtocolError, type Client, type Tool } from '@modelcontextprotocol/client';
import * as z from 'zod';
import { misusesHeaders } from './headers.ts';
import type { Listing } from './host.ts';
import { isDeeperThan } from './json.ts';

const MAX_PAGES = 1000;
const MAX_ITEMS = 5000;
const MAX_SCHEMA_DEPTH = 100;
const MAX_TOOL_KB = 200;
/** The tools are not kept waiting for a list of prompts or resources. */
const SIDE_LIST_MS = 10_000;

// Loose, because the SDK's own schemas reject a whole page for one malformed item.
const page = z.looseObject({ nextCursor: z.string().nullish() });
const named = z.object({ name: z.string() }).catch({ name: '(unnamed)' });

export type Kind = 'tools' | 'prompts' | 'resources';

/** Lists each kind of thing that a server has, and again when one has changed. */
export class Lister {
  private lists: Omit<Listing, 'instructions' | 'problems' | 'readable'> = {
    tools: [],
    prompts: [],
    resources: [],
    templates: [],
  };
  private readonly problems = new Map<string, string[]>();

  constructor(
    private readonly client: Client,
    private readonly sendsHeaders: boolean,
    private readonly log: (line: string) => void,
  ) {}

  get listing(): Listing {
    return {
      ...this.lists,
      readable: this.declares('resources'),
      instructions: this.client.getInstructions(),
      problems: [...this.problems.values()].flat(),
    };
  }

  /** Rejects only for the tools. */
  async list(kind: Kind, signal: AbortSignal): Promise<void> {
    if (!this.declares(kind)) return;
    const aside = <T>(
      method: string,
      key: string,
      fits: (item: unknown) => boolean,
    ): Promise<T[]> =>
      this.all<T>(
        method,
        key,
        AbortSignal.any([signal, AbortSignal.timeout(SIDE_LIST_MS)]),
        (item) => (fits(item) ? undefined : 'is malformed'),
      ).catch((error: unknown) => {
        // Many servers with resources have no method for templates.
        if (!(error instanceof ProtocolError)) this.log(`${method} failed: ${String(error)}`);
        return [];
      });

    if (kind === 'tools') {
      const all = await this.all<Tool>('tools/list', kind, signal, (tool) => this.faultOf(tool));
      const seen = new Set<string>();
      const tools = all.filter(({ name }) => !seen.has(name) && seen.add(name));
      this.lists = { ...this.lists, tools };
    } else if (kind === 'prompts') {
      const prompts: Listing['prompts'] = await aside('prompts/list', kind, isSpecType.Prompt);
      this.lists = { ...this.lists, prompts };
    } else {
      const [resources, templates]: [Listing['resources'], Listing['templates']] =
        await Promise.all([
          aside<Listing['resources'][number]>('resources/list', kind, isSpecType.Resource),
          aside<Listing['templates'][number]>(
            'resources/templates/list',
            'resourceTemplates',
            isSpecType.ResourceTemplate,
          ),
        ]);
      this.lists = { ...this.lists, resources, templates };
    }
  }

  private declares(kind: Kind): boolean {
    const capabilities = this.client.getServerCapabilities() ?? {};
    // Hand-written servers often declare nothing at all, and have tools all the same.
    return kind in capabilities || (kind === 'tools' && Object.keys(capabilities).length === 0);
  }

  private faultOf(tool: unknown): string | undefined {
    if (isDeeperThan(MAX_SCHEMA_DEPTH, tool)) return `is nested more than ${MAX_SCHEMA_DEPTH} deep`;
    if (JSON.stringify(tool).length > MAX_TOOL_KB * 1000) return `is larger than ${MAX_TOOL_KB} kB`;
    if (!isSpecType.Tool(tool)) return 'is malformed';
    return this.sendsHeaders && misusesHeaders(tool.inputSchema)
      ? 'misuses x-mcp-header'
      : undefined;
  }

  private async all<T>(
    method: string,
    key: string,
    signal: AbortSignal,
    faultOf: (item: unknown) => string | undefined,
  ): Promise<T[]> {
    const items: unknown[] = [];
    const seen = new Set<string | undefined>();
    let cursor: string | undefined;
    while (!seen.has(cursor) && items.length <= MAX_ITEMS) {
      if (seen.size === MAX_PAGES) throw new Error(`the list has more than ${MAX_PAGES} pages`);
      seen.add(cursor);
      const params = cursor === undefined ? {} : { cursor };
      const result = await this.client.request({ method, params }, page, { signal });
      items.push(
        ...z
          .array(z.unknown())
          .parse(result[key])
          .slice(0, MAX_ITEMS + 1),
      );
      cursor = result.nextCursor ?? undefined;
    }

    const noun = key.replace('resourceT', 't');
    const problems =
      items.length > MAX_ITEMS ? [`Only its first ${MAX_ITEMS} ${noun} are used.`] : [];
    const good = items.slice(0, MAX_ITEMS).filter((item) => {
      const fault = faultOf(item);
      if (fault && problems.length < 10)
        problems.push(
          `Its ${noun.slice(0, -1)} "${named.parse(item).name}" ${fault} and is left out.`,
        );
      return !fault;
    });
    this.problems.set(key, problems);
    return good as T[];
  }
}
