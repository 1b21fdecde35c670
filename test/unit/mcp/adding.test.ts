import assert from 'node:assert/strict';
import { applyEdits, parse } from 'jsonc-parser';
import { entriesIn, otherHosts } from '../../../src/mcp/config/import-hosts.ts';
import { readPasted } from '../../../src/mcp/config/parse-pasted.ts';
import { withoutSecrets } from '../../../src/core/secrets/entry-secrets.ts';
import { readEntry } from '../../../src/mcp/config/server-config.ts';
import { withInputs } from '../../../src/mcp/config/inputs.ts';
import { GITHUB_TOKEN } from '../../support/tokens.ts';
import { additions, removal, settingAdditions } from '../../../src/mcp/config/edit-file.ts';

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
        b: { command: 'C:\\Program Files\\nodejs\\npx.cmd', args: ['C:\\a\\b.js'] },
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

  it("include Copilot's, in its spelling", () => {
    const copilot = (env = {}) =>
      otherHosts({ platform: 'linux', home: '/h', env, user: '/u' }).find(
        ({ title }) => title === 'Copilot',
      );
    assert.deepEqual(
      [copilot()?.file, copilot({ COPILOT_HOME: '/c' })?.file],
      ['/h/.copilot/mcp-config.json', '/c/mcp-config.json'],
    );
    const mcpServers = {
      a: {
        type: 'local',
        command: 'a',
        env: { K: '$KEY', P: 'pa$S' },
        tools: ['*'],
        timeout: 3000,
      },
      b: { type: 'http', url: 'u', headers: { A: 'Bearer $T' }, oauthClientId: 'me', tools: ['x'] },
    };
    assert.deepEqual(
      Object.fromEntries(entriesIn(JSON.stringify({ mcpServers }), [], copilot()?.convert)),
      {
        a: { type: 'stdio', command: 'a', env: { K: '${KEY}', P: 'pa$S' }, timeout: 3 },
        b: {
          type: 'http',
          url: 'u',
          headers: { A: 'Bearer ${T}' },
          oauth: { clientId: 'me' },
          tools: ['x'],
        },
      },
    );
  });

  it('bring the inputs that they use, and are not guessed from a damaged file', () => {
    const inputs = [{ id: 'k', type: 'command', command: 'c' }, { id: 'unused' }];
    const text = JSON.stringify({ inputs, servers: { a: { command: '${input:k}' } } });
    assert.deepEqual(entriesIn(text, []), [['a', { command: '${input:k}', inputs: [inputs[0]] }]]);
    assert.throws(
      () => entriesIn('{"servers":{\n"a":{"command":"a","args":["x" y]}}}', []),
      /line 2: invalid symbol/,
    );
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

describe('the secrets in an entry that is added', () => {
  const variables = { folder: '/', folders: [], home: '/', env: {} };
  const inEnv = (name: string, value: string) => ({ command: 'x', env: { [name]: value } });
  const inArgs = (...args: string[]) => ({ command: 'x', args });
  const CASES: [entry: object, secret: string][] = [
    [inEnv('AUTH_HEADER', 'Bearer abc123'), 'abc123'],
    [inEnv('GH_TOKEN_RO', 'abc123'), 'abc123'],
    [inEnv('ANYTHING', GITHUB_TOKEN), GITHUB_TOKEN],
    [
      inEnv(
        'OPENAPI_MCP_HEADERS',
        '{"Authorization": "Bearer ntn_1", "Notion-Version": "2022-06-28"}',
      ),
      'ntn_1',
    ],
    [inEnv('API_HEADERS', 'Accept:text/plain,X-API-Key:abc123'), 'abc123'],
    [inEnv('DB', 'Server=a;User Id=sa;Password=p@ss,1;Encrypt=true'), 'p@ss,1'],
    [inEnv('DB', 'host=a password=s3cret dbname=b'), 's3cret'],
    [inEnv('DB', 'root:p@ss@tcp(db:3306)/app'), 'p@ss'],
    ...['pw', 'p@ss', 'a=b', 'a^b', 'a#b', 'a/b', 'a?b', '1234', 'p%40ss', 'パス'].flatMap(
      (password): [object, string][] => [
        [
          inEnv('DATABASE_URL', `postgres://me:${password}@localhost:5432/db?sslmode=require`),
          password,
        ],
        [inArgs('--uri', `mongodb://me:${password}@a:27017,b:27017/?replicaSet=rs`), password],
        [inArgs(`--url=redis://:${password}@host`), password],
      ],
    ),
    [inArgs('--header', 'Authorization: Bearer abc123'), 'abc123'],
    [inArgs('--header=X-API-Key:abc123'), 'abc123'],
    [inArgs('run', '-e', 'PGPASSWORD=a:b', 'image'), 'a:b'],
    [inArgs('--password', 'a=b'), 'a=b'],
    [inArgs('/c', 'npx srv --token abc123 --verbose'), 'abc123'],
    [inArgs('-u', 'admin:hunter22'), 'hunter22'],
    [inEnv('HEADERS', "{'Authorization': 'Bearer abc123'}"), 'abc123'],
    [inEnv('DB_PASSWORD', '/ab/cd9X'), '/ab/cd9X'],
    [inEnv('DB', 'Server=a;Password=my pass 1;Encrypt=true'), 'my pass 1'],
    [inEnv('DB', 'DSN=a;PWD={a;b12};UID=b'), '{a;b12}'],
    [{ url: 'https://example.com/mcp?profile=a&api_key=a+b%2F' }, 'a+b%2F'],
    [{ url: 'https://example.com/s/a1B2c3D4e5F6g7H8i9J0kLmN/mcp' }, 'a1B2c3D4e5F6g7H8i9J0kLmN'],
    [{ url: 'https://example.com/', auth: { CLIENT_ID: 'id', CLIENT_SECRET: 'abc123' } }, 'abc123'],
  ];
  for (const [written, secret] of CASES) {
    it(`leave ${JSON.stringify(written)}, and come back unchanged when it starts`, () => {
      const { entry, secrets } = withoutSecrets('s', written);
      assert.deepEqual([...secrets.values()], [secret]);
      assert.ok(!JSON.stringify(entry).includes(secret));
      const launchOf = (given: object) => readEntry('s', given, variables).launch;
      assert.deepEqual(withInputs(launchOf(entry), secrets, '/'), launchOf(written));
    });
  }

  it("leave a variable of the server's own to the server, as mcp-remote wants it", () => {
    const header = 'Authorization:${AUTH_HEADER}';
    const line = `AUTH_HEADER="Bearer abc123" npx mcp-remote https://example.com --header ${header}`;
    const [pasted] = Object.values(readPasted(line, 'linux').entries);
    const { launch } = readEntry('s', withoutSecrets('s', pasted as object).entry, variables);
    assert.deepEqual(launch, {
      type: 'stdio',
      command: 'npx',
      args: ['mcp-remote', 'https://example.com', '--header', header],
      env: { AUTH_HEADER: 'Bearer ${input:s-secret-1}' },
      cwd: '/',
    });
    assert.throws(() => readEntry('s', inArgs(header), variables), /AUTH_HEADER.* is not set/);
  });
});

describe('the name for a pasted server', () => {
  const NAMES = {
    'npx @playwright/mcp@latest': 'playwright',
    'npx -y @upstash/context7-mcp --api-key abc': 'context7',
    'docker run -i --rm -e TOKEN ghcr.io/github/github-mcp-server:v1.2': 'github',
    'docker run -i -v /a:/b mcp/time': 'time',
    'uvx --from git+https://github.com/oraios/serena serena start-mcp-server': 'serena',
    'uv --directory /home/me/weather run main.py': 'weather',
    'node /home/me/notes-server/build/index.js': 'notes',
    'python -m mcp_server_time --local-timezone Asia/Tokyo': 'time',
    'java -jar target/stock-mcp-1.0.2.jar': 'stock',
    '/usr/local/bin/gopls mcp': 'gopls',
    'npx -y mcp-remote https://mcp.linear.app/sse': 'linear',
    'https://mcp.example.co.jp/v1': 'example',
    'http://127.0.0.1:8000/mcp': 'local',
    'node server.js': 'server',
  };
  for (const [pasted, name] of Object.entries(NAMES))
    it(`is ${name} for ${pasted}`, () =>
      assert.deepEqual(Object.keys(readPasted(pasted, 'linux').entries), [name]));
});

describe('editing a file', () => {
  const file = (...lines: string[]) =>
    ['{', '  "servers": {', ...lines.map((line) => `    ${line}`), '  }', '}'].join('\r\n');
  const without = (text: string, name: string) => applyEdits(text, removal(text, name));

  it('removes an entry and its comma, and keeps every comment', () => {
    const text = file(
      '// First',
      '"a": { "url": "x" }, // ours',
      '/* Next */',
      '"b": {},',
      '"c": [1, 2]',
    );
    assert.equal(
      without(text, 'b'),
      file('// First', '"a": { "url": "x" }, // ours', '/* Next */', '"c": [1, 2]'),
    );
    assert.equal(
      without(text, 'c'),
      file('// First', '"a": { "url": "x" }, // ours', '/* Next */', '"b": {}'),
    );
    assert.equal(
      without(text, 'a'),
      file('// First', ' // ours', '/* Next */', '"b": {},', '"c": [1, 2]'),
    );
    assert.equal(without('{"a":{},"b":{}}', 'b'), '{"a":{}}');
    assert.equal(without(file('"a": {},'), 'a'), file());
    assert.deepEqual(removal(text, 'servers'), []);
  });

  it('keeps the comments inside the setting', () => {
    let text = '{\n  "rootbound.servers": {\n    // "old": {}\n    "a": {} // mine\n  }\n}';
    for (const edits of settingAdditions(
      () => text,
      readPasted('uvx mcp-server-git'),
      'rootbound.servers',
    ))
      text = applyEdits(text, edits);
    assert.match(text, /\/\/ "old": \{\}\n.*\/\/ mine\n/);
    assert.deepEqual(Object.keys((parse(text) as Record<string, object>)['rootbound.servers']!), [
      'git',
      'a',
    ]);
  });
});
