import type { Connection } from '../../mcp/connection.ts';
import type { Servers } from '../../mcp/servers.ts';
import type { ServerStatus, Status } from '../../webview/protocol.ts';
import { describeRoots } from './roots.ts';
import { textSetting } from './settings.ts';

export function statusOf(servers: Servers): Status {
  return {
    model: textSetting('model'),
    servers: servers.all.map((server) => ({
      ...stateOf(server),
      roots: describeRoots(server.roots),
    })),
    problems: [...servers.problems],
  };
}

function stateOf({ config: { name }, state, listing }: Connection): Omit<ServerStatus, 'roots'> {
  switch (state.type) {
    case 'idle':
    case 'removed':
      return { name, state: 'idle', detail: 'Starts with your next message' };
    case 'starting':
      return { name, state: 'starting', detail: 'Starting' };
    case 'failed':
      return { name, state: 'failed', detail: state.message };
    case 'withheld':
      return {
        name,
        state: 'withheld',
        detail: state.why === 'declined' ? 'You did not start it' : 'Needs a trusted workspace',
      };
    case 'ready': {
      const count = listing?.tools.length ?? 0;
      return {
        name,
        state: 'ready',
        detail: `${count} ${count === 1 ? 'tool' : 'tools'}, MCP ${state.session.protocolVersion}`,
      };
    }
  }
}
