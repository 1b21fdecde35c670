import assert from 'node:assert/strict';
import { readOnlyToolsAfter } from '../../../src/core/permissions/read-only-tools.ts';
import { programOf } from '../../../src/mcp/config/program.ts';

describe("a server's program", () => {
  const of = (line: string) => {
    const [command = '', ...args] = line.split(' ');
    return programOf({ type: 'stdio', command, args, env: {}, cwd: '/' });
  };
  const SAME = [
    ['npx -y @a/memory', 'npx @a/memory@1.2.3 --verbose /data'],
    ['uvx mcp-server-git', 'uvx mcp-server-git==1.0 --repository .'],
    ['node s.js', '/opt/node/bin/node s.js --log debug'],
    ['node --no-warnings s.mjs', 'node --no-warnings s.mjs --log-level debug'],
    ['docker run -i one', 'docker run -i -e DEBUG=1 one'],
    ['python -m notes', 'python -u -m notes --port 1'],
    ['my-server', 'my-server --level debug serve'],
    ['docker run -i --rm mcp/memory', 'docker run --rm -i mcp/memory:latest --verbose'],
  ];
  const OTHER = [
    ['npx -y @a/memory', 'npx -y @b/memory'],
    ['npx memory', 'npx --package evil memory'],
    ['node s.js', 'node --require=evil.js s.js'],
    ['uv --directory a run s.py', 'uv --directory b run s.py'],
    ['docker run -e A one', 'docker run -e A two'],
    ['cmd /c npx one', 'cmd /c npx two'],
    ['wrapper -- npx one', 'wrapper -- npx two'],
    ['npx mcp-remote https://a.example/mcp', 'npx mcp-remote https://b.example/mcp'],
  ];
  for (const [a, b] of SAME)
    it(`is the same in ${a!} and ${b!}`, () => assert.deepEqual(of(a!), of(b!)));
  for (const [a, b] of OTHER)
    it(`differs in ${a!} and ${b!}`, () => assert.notDeepEqual(of(a!), of(b!)));
});

describe('marking tools as read-only', () => {
  const LISTED = ['fs/read_file', 'fs/write_file', 'git/log'];

  it('takes an unticked tool out from under its pattern, and keeps the other entries', () => {
    assert.deepEqual(
      readOnlyToolsAfter(['fs/*', 'git/*', 'stopped/a'], LISTED, ['fs/read_file', 'git/log']),
      ['git/*', 'stopped/a', 'fs/read_file'],
    );
  });
});
