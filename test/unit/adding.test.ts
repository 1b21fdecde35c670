import assert from 'node:assert/strict';
import { applyEdits, parse } from 'jsonc-parser';
import { entriesIn, otherHosts, withoutSecrets } from '../../src/mcp/other-hosts.ts';
import { additions, readPasted } from '../../src/mcp/pasted.ts';

describe('what is pasted into Add Server', () => {
  const memory = { command: 'npx', args: ['-y', '@modelcontextprotocol/server-memory'] };
  const CASES: Record<string, object> = {
    'npx -y @modelcontextprotocol/server-memory': { memory },
    '$ npx -y \\\n  @modelcontextprotocol/server-memory ': { memory },
    'KEY=a=b uvx mcp-server-git@1.0 -r "my repo" ~/x $HOME': {
      git: {
        command: 'uvx',
        args: ['mcp-server-git@1.0', '-r', 'my repo', '${userHome}/x', '${env:HOME}'],
        env: { KEY: 'a=b' },
      },
    },
    ' https://mcp.example.com/mcp': {
      example: { type: 'http', url: 'https://mcp.example.com/mcp' },
    },
    [JSON.stringify(memory)]: { memory },
    [`"m": ${JSON.stringify(memory)},`]: { m: memory },
    [`\`\`\`json\n{"mcpServers":{"m":${JSON.stringify(memory)}}}\n\`\`\``]: { m: memory },
    [`{"mcp":{"servers":{"m":${JSON.stringify(memory)}}}}`]: { m: memory },
  };
  for (const [text, entries] of Object.entries(CASES))
    it(`reads ${JSON.stringify(text)}`, () =>
      assert.deepEqual(readPasted(text, 'linux').entries, entries));

  it('keeps the backslashes of a Windows path', () => {
    assert.deepEqual(
      readPasted('"C:\\Program Files\\nodejs\\npx.cmd" C:\\a\\b.js', 'win32').entries,
      {
        npx: { command: 'C:\\Program Files\\nodejs\\npx.cmd', args: ['C:\\a\\b.js'] },
      },
    );
  });

  it('says what is wrong with the rest', () => {
    assert.throws(() => readPasted('a | b'), /no shell runs it/);
    assert.throws(() => readPasted('{"a":'), /not a valid JSON object/);
    assert.throws(() => readPasted('{"servers":{"a":{}}}'), /needs a "command"/);
  });
});

describe('adding to a file', () => {
  const added = (text: string, pasted = '"new": {"command":"n"}') => {
    for (const edits of additions(() => text, readPasted(pasted), 'servers'))
      text = applyEdits(text, edits);
    return text;
  };

  it('keeps its comments, its wrapper, its tabs and its line ends', () => {
    const text = added(
      '// ours\r\n{\r\n\t"mcpServers": {\r\n\t\t// why\r\n\t\t"old": { "command": "o" } // note\r\n\t}\r\n}\r\n',
    );
    assert.deepEqual(parse(text), { mcpServers: { new: { command: 'n' }, old: { command: 'o' } } });
    assert.match(
      text,
      /^\/\/ ours\r\n.*\t\t"new".*\/\/ why\r\n\t\t"old": \{ "command": "o" \} \/\/ note\r\n/s,
    );
    assert.doesNotMatch(text, /[^\r]\n/);
  });

  it('brings the inputs along, and refuses a damaged file', () => {
    const pasted = { inputs: [{ id: 'k' }], servers: { a: { command: '${input:k}' } } };
    assert.deepEqual(parse(added('', JSON.stringify(pasted))), pasted);
    assert.throws(() => added('{"servers":{'), /not a valid JSON object/);
  });
});

describe("other hosts' servers", () => {
  it('are looked for where each system keeps them', () => {
    const desktop = (platform: NodeJS.Platform, home: string) =>
      otherHosts({ platform, home, env: {}, user: home }).find(
        ({ title }) => title === 'Claude Desktop',
      )?.file;
    assert.deepEqual(
      [
        desktop('darwin', '/Users/a'),
        desktop('win32', 'C:\\Users\\a'),
        desktop('linux', '/home/a'),
      ],
      [
        '/Users/a/Library/Application Support/Claude/claude_desktop_config.json',
        'C:\\Users\\a\\AppData\\Roaming\\Claude\\claude_desktop_config.json',
        '/home/a/.config/Claude/claude_desktop_config.json',
      ],
    );
  });

  it("include this project's, and leave their approvals behind", () => {
    const projects = {
      '/ws': { mcpServers: { b: { url: 'u' } } },
      '/other': { mcpServers: { c: {} } },
    };
    const text = JSON.stringify({
      mcpServers: { a: { command: 'a', autoApprove: ['x'], access: 'unconfined' } },
      projects,
    });
    assert.deepEqual(entriesIn(text, ['/ws']), [
      ['a', { command: 'a' }],
      ['b', { url: 'u' }],
    ]);
  });

  it('have their secrets taken out, and nothing else', () => {
    const { entry, secrets } = withoutSecrets('db', {
      command: 'postgres-mcp',
      args: ['postgres://me:postgres@localhost/db'],
      env: { API_KEY: 'abc123def', PORT: '5432' },
    });
    assert.deepEqual(entry, {
      command: 'postgres-mcp',
      args: ['postgres://me:${input:db-secret-2}@localhost/db'],
      env: { API_KEY: '${input:db-secret-1}', PORT: '5432' },
    });
    assert.deepEqual([...secrets.values()], ['abc123def', 'postgres']);
  });
});
