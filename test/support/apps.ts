import fs from 'node:fs';
import path from 'node:path';
import { APP_TYPE } from '../../src/mcp/apps.ts';
import { listen, readJson, sendJson } from './scratch.ts';
import { bareAnswer, type Rpc } from './servers/bare.ts';

const tool = (name: string, ui: object) => ({
  name,
  inputSchema: { type: 'object' },
  _meta: { ui },
});
const TOOLS = [
  tool('show', { resourceUri: 'ui://closed' }),
  tool('online', { resourceUri: 'ui://online' }),
  tool('refresh', { visibility: ['app'] }),
  tool('think', { visibility: ['model'] }),
  tool('erase', {}),
];

/** A server whose app is servers/nosy-app.html. That of `online` declares `host`. */
export async function appServer(host = '') {
  const text = fs.readFileSync(path.join(import.meta.dirname, 'servers/nosy-app.html'), 'utf8');
  const ran: string[] = [];
  const { url } = await listen(async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end();
    const rpc = await readJson<Rpc & { params?: { name: string; uri: string } }>(request);
    const { name = '', uri } = rpc.params ?? {};
    if (rpc.method === 'tools/call') ran.push(name);
    const csp =
      uri === 'ui://online' ? { connectDomains: [host, '*', `${host}; img-src *`] } : undefined;
    const result = {
      initialize: {
        protocolVersion: '2025-11-25',
        capabilities: { tools: {}, resources: {} },
        serverInfo: { name: 'apps', version: '1' },
      },
      'resources/read': { contents: [{ uri, mimeType: APP_TYPE, text, _meta: { ui: { csp } } }] },
      'tools/call': {
        content: [{ type: 'text', text: 'Shown.' }],
        structuredContent: { rows: 3 },
        _meta: { private: 'for the app' },
      },
    }[rpc.method];
    const answer = result ? { jsonrpc: '2.0', id: rpc.id, result } : bareAnswer(rpc, TOOLS);
    return sendJson(response, answer ? 200 : 500, answer ?? {});
  });
  return { entry: { url }, ran };
}
