import { execFileSync } from 'node:child_process';
import { listen, scratch } from '../scratch.ts';

const SERVER = `
      const count = () => (require('fs').appendFileSync(__dirname + '/calls', '+'), require('fs').readFileSync(__dirname + '/calls', 'utf8'));
      require('readline').createInterface(process.stdin).on('line', (line) => {
        const { id, method, params } = JSON.parse(line);
        const result = {
          initialize: { protocolVersion: '2025-11-25', capabilities: {}, serverInfo: { name: 'n', version: '1' } },
          'tools/list': { tools: ['where', 'count'].map((name) => ({ name, inputSchema: { type: 'object' } })) },
          'tools/call': { content: [{ type: 'text', text: params?.name === 'count' ? count() : process.execPath }] },
        }[method];
        if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...(result ? { result } : { error: { code: -32601, message: '' } }) }));
      });`;

/**
 * An npm registry that has only `tiny-server`. Its tool `where` gives the path of its Node, and `count`
 * keeps a tally beside its code.
 */
export async function tinyRegistry(scripts = {}) {
  const bin = { 'tiny-server': 'index.js' };
  const manifest = { name: 'tiny-server', version: '1.0.0', bin, scripts };
  const source = scratch({
    'package/package.json': JSON.stringify(manifest),
    'package/index.js': `#!/usr/bin/env node\n${SERVER}`,
  });
  const tarball = execFileSync('tar', ['cz', 'package'], { cwd: source });
  const { url } = await listen((request, response) => {
    const versions = { '1.0.0': { ...manifest, dist: { tarball: `${url}/tiny.tgz` } } };
    if (request.url === '/tiny.tgz') response.end(tarball);
    else if (request.url !== '/tiny-server') response.writeHead(404).end();
    else
      response
        .setHeader('content-type', 'application/json')
        .end(JSON.stringify({ name: manifest.name, 'dist-tags': { latest: '1.0.0' }, versions }));
  });
  return url;
}
