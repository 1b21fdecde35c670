import assert from 'node:assert/strict';
import { holderOf } from '../../../src/core/permissions/fingerprint.ts';
import { readEntry } from '../../../src/mcp/config/server-config.ts';

/** Reads a URL, or a command line that may begin with variables. */
function fingerprintOf(line: string) {
  const words = line.split(' ');
  const at = words.findIndex((word) => !/^\w+=/.test(word));
  const env = words.slice(0, at).map((word) => word.split(/=(.*)/, 2) as [string, string]);
  const entry = line.startsWith('https:')
    ? { url: line }
    : { command: words[at], args: words.slice(at + 1), env: Object.fromEntries(env) };
  return holderOf(readEntry('s', entry, { folder: '/w', folders: [], home: '/', env: {} }))
    .fingerprint;
}

describe("a server's fingerprint", () => {
  const SAME = [
    ['npx -y @a/db@1.0.0 shop', 'npx @a/db@2.1.0 --verbose shop'],
    ['uvx db==1.0', 'uvx db==1.1 --log-level debug'],
    ['docker run -i mcp/db:1', 'docker run -i mcp/db:latest'],
    ['db postgres://me:one@host/shop', 'db postgres://me:two@host/shop'],
    ['db --api-key one', 'db --api-key=two'],
    ['API_TOKEN=one db', 'API_TOKEN=two LOG_LEVEL=debug db'],
    ['https://a.example/mcp?api_key=one', 'https://a.example/mcp?api_key=two'],
  ];
  const OTHER = [
    ['db postgres://host/test', 'db postgres://host/shop'],
    ['db postgres://reader@host/shop', 'db postgres://admin@host/shop'],
    ['npx db localhost:5432', 'npx db localhost:5433'],
    ['uvx db --db-path test.db', 'uvx db --db-path shop.db'],
    ['db --verbose test.db', 'db --verbose shop.db'],
    ['db --host=test', 'db --host=shop'],
    ['db --read-only', 'db'],
    ['PGHOST=test db', 'PGHOST=shop db'],
    ['DB_SECRET=mysql://a:x@test/ db', 'DB_SECRET=mysql://a:x@shop/ db'],
    ['https://a.example/mcp?project=test', 'https://a.example/mcp?project=shop'],
  ];
  for (const [a, b] of SAME)
    it(`is the same in ${a!} and ${b!}`, () => assert.equal(fingerprintOf(a!), fingerprintOf(b!)));
  for (const [a, b] of OTHER)
    it(`differs in ${a!} and ${b!}`, () => assert.notEqual(fingerprintOf(a!), fingerprintOf(b!)));
});
