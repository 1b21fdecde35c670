import type { Server } from '../../../mcp/server.ts';
import { withSession } from '../../../mcp/requests.ts';
import { textResult } from '../../chat/events.ts';
import { partOfResource } from '../content.ts';
import { holderOf } from '../../permissions/fingerprint.ts';
import { contextOf, type Caller, type Tool } from '../tool.ts';

const LIST = { type: 'object', properties: {}, additionalProperties: false };
const READ = {
  type: 'object',
  properties: { uri: { type: 'string' } },
  required: ['uri'],
  additionalProperties: false,
};

/**
 * Exposes a server's resources as two more of its tools, so that the same rules and approvals
 * apply.
 */
export function resourceTools(server: Server, caller: Caller): Tool[] {
  const { name: serverName } = server.config;
  const common = {
    ...holderOf(server.config),
    builtIn: false,
    effect: 'write',
    prepare: (signal: AbortSignal) => server.whenReady(signal),
  } as const;
  return [
    {
      ...common,
      name: 'list_resources',
      description: `List the resources of ${serverName}, with their URIs.`,
      schema: LIST,
      run() {
        const { resources = [], templates = [] } = server.listing ?? {};
        const lines = [...resources, ...templates].map((item) => {
          const address = 'uri' in item ? item.uri : `Template: ${item.uriTemplate}`;
          return [address, item.name, item.description].filter(Boolean).join(' | ');
        });
        return Promise.resolve(textResult('ok', lines.join('\n') || 'It lists none.'));
      },
    },
    {
      ...common,
      name: 'read_resource',
      description: `Read a resource of ${serverName} by its URI.`,
      schema: READ,
      async run({ uri }, context) {
        const request = contextOf(context);
        const { contents } = await withSession(server, context.signal, (session, run) =>
          run.during({ requester: request.requester }, () => session.read(uri as string, request)),
        );
        return {
          outcome: 'ok',
          parts: contents.map(partOfResource),
          ...(caller === 'app' && { raw: { contents } }),
        };
      },
    },
  ];
}
