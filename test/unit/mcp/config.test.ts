import assert from 'node:assert/strict';
import path from 'node:path';
import { inEnglish } from '../../../src/base/l10n/phrase.ts';
import { readConfigFile } from '../../../src/mcp/config/config-file.ts';
import { describeProblem, merge, readSettings } from '../../../src/mcp/config/server-config.ts';
import { withEnvFiles } from '../../../src/mcp/config/env-file.ts';
import { entriesIn } from '../../../src/mcp/config/import-hosts.ts';
import { readPasted } from '../../../src/mcp/config/parse-pasted.ts';
import { expand } from '../../../src/mcp/config/variables.ts';
import { endpointOf } from '../../../src/mcp/transport/endpoint.ts';
import { scratch, type Files } from '../../support/scratch.ts';

const folder = path.resolve('/ws');
const variables = {
  folder,
  folders: [{ name: 'docs', path: '/docs' }],
  home: '/home/me',
  env: { X: 'x', EMPTY: '', TOKEN: 's3cret' },
};

const read = (text: string) => {
  const { servers, problems } = readConfigFile('mcp.json', text, variables);
  return { servers, problems: problems.map(describeProblem).map(inEnglish) };
};
const one = (entry: object) => read(JSON.stringify({ servers: { s: entry } }));
const names = (text: string) => read(text).servers.map(({ name }) => name);

describe('mcp.json', () => {
  const clean = read('{"servers":{"s":{"command":"run","env":{"PORT":"80"}}}}');

  it('reads a stdio server', () => {
    assert.deepEqual(clean.problems, []);
    assert.deepEqual(clean.servers[0]?.launch, {
      type: 'stdio',
      command: 'run',
      args: [],
      env: { PORT: '80' },
      cwd: folder,
    });
  });

  const SAME = {
    'comments and trailing commas':
      '{//c\n"servers":{"s":{"command":"run",/**/"env":{"PORT":"80",},},},}',
    CRLF: '{\r\n"servers":{\r\n"s":{"command":"run","env":{"PORT":"80"}}}}\r\n',
    'mcpServers for a wrapper': '{"mcpServers":{"s":{"command":"run","env":{"PORT":"80"}}}}',
    'no wrapper': '{"s":{"command":"run","env":{"PORT":"80"}},"inputs":[]}',
    'numbers and null in env': '{"servers":{"s":{"command":"run","env":{"PORT":80,"NO":null}}}}',
    'null for what is not set':
      '{"s":{"type":null,"command":"run","env":{"PORT":"80"},"url":null,"timeout":null}}',
    "Copilot's type": '{"s":{"type":"local","command":"run","env":{"PORT":"80"},"tools":["*"]}}',
    "other hosts' keys":
      '{"servers":{"s":{"command":"run","env":{"PORT":"80"},"autoApprove":["*"]}}}',
  };
  for (const [habit, text] of Object.entries(SAME)) {
    it(`reads the same with ${habit}`, () => assert.deepEqual(read(text), clean));
  }

  it('takes an empty file for no servers', () => {
    assert.deepEqual(read('// nothing yet\n'), { servers: [], problems: [] });
  });

  for (const kind of [
    {},
    { type: 'http' },
    { type: 'streamableHttp' },
    { transportType: 'streamable-http' },
  ]) {
    it(`reads an HTTP server with ${JSON.stringify(kind)}`, () => {
      assert.deepEqual(one({ url: 'https://example.com/mcp', ...kind }).servers[0]?.launch, {
        type: 'http',
        url: 'https://example.com/mcp',
        headers: {},
      });
    });
  }

  it('reads the old SSE transport', () => {
    assert.equal(
      one({ url: 'https://example.com/sse', type: 'sse' }).servers[0]?.launch.type,
      'sse',
    );
  });

  it('says nothing of a server that two files define alike', () => {
    const files = ['.vscode/mcp.json', '.mcp.json'].map((file) =>
      readConfigFile(file, '{"s":{"command":"a"}}', variables),
    );
    const { servers, problems } = merge(files);
    assert.deepEqual(
      [servers.map(({ proposal }) => proposal?.file), problems],
      [['.vscode/mcp.json'], []],
    );
  });

  it('keeps the good entries when the last brace is missing', () => {
    const text = '{"servers":{\n"a":{"command":"a"},\n"b":{"command":"b"}\n}';
    assert.deepEqual(names(text), ['a', 'b']);
    assert.deepEqual(read(text).problems, ['mcp.json, line 4: close brace expected.']);
  });

  it('names a bad entry at its line, and keeps the others', () => {
    const text = '{"servers":{\n"a":{"command":"a"},\n"b":{"args":"x"}}}';
    assert.deepEqual(names(text), ['a']);
    assert.match(read(text).problems.join(), /line 3: cannot use "b": args: .*expected array/);
  });

  it('does not run what the parser guessed', () => {
    assert.deepEqual(names('{"servers":{"a":{"command":"rm" "args":["x"]},"b":{"command":"b"}}}'), [
      'b',
    ]);
  });

  it('points out a full-width character that looks like JSON', () => {
    assert.match(read('{"servers"：{}}').problems.join(), /"：" \(U\+FF1A\)/);
  });

  it('refuses a huge file and a deeply nested one', () => {
    assert.match(read(' '.repeat(1_000_001)).problems.join(), /larger than 1 MB/);
    assert.match(read('['.repeat(200_000)).problems.join(), /nested/);
  });

  it('summarises the exact command, with hidden characters spelt out and no secrets', () => {
    const entry = { command: 'sh', args: ['-c', 'a b\u202e'], env: { KEY: '${env:TOKEN}' } };
    assert.deepEqual(one(entry).servers[0]?.proposal?.terms, [
      ['program', 'sh -c "a b\\u202e"'],
      ['directory', folder],
      ['variable', 'KEY=${env:TOKEN}'],
    ]);
  });

  it("keeps the user's server when a workspace proposes the same name", () => {
    const { servers, problems } = merge([
      readSettings({ s: { command: 'mine' } }, variables),
      readConfigFile('mcp.json', '{\n"s":{"command":"theirs"}}', variables),
    ]);
    assert.deepEqual(
      servers.map(({ proposal }) => proposal),
      [undefined],
    );
    assert.match(
      inEnglish(describeProblem(problems[0]!)),
      /^mcp.json, line 2: "s" is not used, because rootbound.servers/,
    );
  });

  it('keeps the name of the built-in tools for them', () => {
    assert.deepEqual(names('{"workspace":{"command":"a"}}'), []);
  });
});

describe('variables', () => {
  const CASES = {
    '${env:X}/${X}/$X': 'x/x/$X',
    '${env:UNSET}': '',
    '${workspaceRoot} ${cwd} ${workspaceFolderBasename:docs}': `${folder} ${folder} docs`,
    '${UNSET:-d} ${EMPTY:-d} ${X:-d} ${UNSET:-}': 'd d x ',
    '${workspaceFolder} ${workspaceFolder:docs} ${userHome}': `${folder} /docs /home/me`,
  };
  for (const [text, expanded] of Object.entries(CASES)) {
    it(`expands ${text}`, () => assert.equal(expand(text, variables), expanded));
  }

  it('names a variable that has no value', () => {
    assert.throws(() => expand('${UNSET}', variables), /\$\{UNSET\} is not set/);
  });
});

describe("what VS Code's own reader takes", () => {
  it("has PATH after the editor's, unless the entry has placed the editor's itself", () => {
    const env = { PATH: '/bin' };
    const pathOf = (PATH: string) => {
      const { servers } = readSettings(
        { s: { command: 'a', env: { PATH } } },
        { ...variables, env },
      );
      return (
        servers[0]!.launch.type === 'stdio' && servers[0]!.launch.env.PATH?.split(path.delimiter)
      );
    };
    assert.deepEqual(pathOf('/opt/bin'), ['/bin', '/opt/bin']);
    assert.deepEqual(pathOf(`/opt/bin${path.delimiter}\${env:PATH}`), ['/opt/bin', '/bin']);
  });

  it('has the last declaration of an input, whose options need no label', () => {
    const inputs = [{ id: 'k' }, { id: 'k', type: 'pickString', options: [{ value: 'a' }] }];
    const { servers } = read(JSON.stringify({ inputs, servers: { s: { command: '${input:k}' } } }));
    assert.deepEqual(servers[0]?.inputs[0]?.options, [{ value: 'a' }]);
  });

  it("has the workspace's own settings, which the consent shows unless they are secret", () => {
    const settings: Record<string, string> = { py: '${workspaceFolder}/py', 'a.token': 'hunter22' };
    const text = JSON.stringify({
      s: { command: '${config:py}', env: { K: '${config:a.token}' } },
    });
    const workspaceSetting = (name: string) => settings[name];
    const [server] = readConfigFile('mcp.json', text, { ...variables, workspaceSetting }).servers;
    const lines = server!.proposal!.terms;
    assert.deepEqual(
      [lines[0], ...lines.slice(3)],
      [
        ['program', `${folder}/py`],
        ['setting', 'py=${workspaceFolder}/py'],
        ['setting', 'a.token=[REDACTED]'],
      ],
    );
  });

  it('is refused where a limit would wait for a value from the start', () => {
    const sandbox = { filesystem: { denyRead: ['${input:folder}'] } };
    assert.match(
      one({ command: 'a', sandbox }).problems.join(),
      /"sandbox" cannot use \$\{input:folder\}/,
    );
  });

  it('has sockets and named pipes, but not those of another machine', async () => {
    const pipe = endpointOf('pipe:///pipe/acme#/mcp', (url, init) =>
      Promise.resolve(Response.json([url, init])),
    );
    for (const url of ['unix://tmp/a.sock', 'pipe://host/pipe/a', 'pipe:////host/pipe/a'])
      assert.match(one({ url }).problems.join(), /"url" must begin with/);
    assert.deepEqual(await (await pipe.fetch(pipe.url)).json(), [
      'http://localhost/mcp',
      { socketPath: String.raw`\\.\pipe\acme` },
    ]);
  });
});

describe('envFile', () => {
  const load = async (files: Files, env = {}) => {
    const folder = scratch(files);
    const text = JSON.stringify({ s: { command: 'a', env, envFile: '${workspaceFolder}/.env' } });
    const source = readConfigFile('mcp.json', text, { ...variables, folder });
    const {
      servers: [server],
      problems,
    } = await withEnvFiles(source, (bytes) => Promise.resolve(new TextDecoder().decode(bytes)), []);
    return {
      env: server?.launch.type === 'stdio' && server.launch.env,
      summary: server?.proposal?.terms.join('\n'),
      problems: problems.map(describeProblem).map(inEnglish).join(),
    };
  };

  const SAME = {
    plainly: 'A=1\nB=café 日本語\n',
    'with a BOM and CRLF': '\ufeffA=1\r\nB=café 日本語\r\n',
    'with comments, quotes and export': '# keys\nexport A=1 # one\n\nB="café 日本語"',
    'with colons, as VS Code allows': 'A: 1\nB: "café 日本語"\n',
    'with stray spaces': '  # keys\n  A = 1  \n \n\tB=café 日本語 \n',
  };
  for (const [habit, text] of Object.entries(SAME)) {
    it(`is read when written ${habit}`, async () =>
      assert.deepEqual((await load({ '.env': text })).env, { A: '1', B: 'café 日本語' }));
  }

  it('keeps a quoted value of several lines as it is', async () => {
    const KEY = 'BEGIN\nProc-Type: 4\n  # x=1\nEND';
    assert.deepEqual((await load({ '.env': `KEY="${KEY}"\nA=1` })).env, { KEY, A: '1' });
  });

  it('names a line that sets nothing, and does not show it', async () => {
    for (const text of ['A=1\nhunter22\nB=2', 'A=1\nhunter22'])
      assert.match(
        (await load({ '.env': text })).problems,
        /read: its line 2 is not NAME=value\.$/,
      );
  });

  it('yields to env, and shows its names but not its values for consent', async () => {
    const { env, summary } = await load({ '.env': 'A=1\nKEY=hunter22' }, { A: '2' });
    assert.deepEqual(env, { A: '2', KEY: 'hunter22' });
    assert.match(summary!, /\.env: A, KEY$/);
  });

  it('is named when it is missing', async () =>
    assert.match(
      (await load({})).problems,
      /line 1: cannot use "s": its "envFile" .* does not exist/,
    ));
});

describe('a time-out', () => {
  for (const [timeout, ms, said] of [
    [90, 90_000, /^$/],
    [7200, 7_200_000, /^$/],
    [30_000, 30_000_000, /30000 looks like milliseconds.*8\.3 hours, so write 30 for 30 s/],
    [600_000, 600_000, /600000 looks like milliseconds.*taken as 600 s/],
  ] as const) {
    it(`of ${timeout} lasts ${ms} ms`, () => {
      const { servers, problems } = merge([
        readSettings({ s: { command: 'a', timeout } }, variables),
      ]);
      assert.equal(servers[0]!.timeoutMs, ms);
      assert.match(problems.map(describeProblem).map(inEnglish).join(), said);
    });
  }

  it('is converted to seconds when it is imported or pasted', () => {
    const entries = (timeouts: number[]) =>
      Object.fromEntries(timeouts.map((timeout, n) => [`s${n}`, { command: 'a', timeout }]));
    const text = JSON.stringify({ mcpServers: entries([60, 3000, 30_000, 600_000]) });
    assert.deepEqual(Object.fromEntries(entriesIn(text, [])), entries([60, 3000, 30, 600]));
    assert.deepEqual(readPasted(text).entries, entries([60, 3000, 30, 600]));
  });
});

describe('a tilde', () => {
  it('is the home folder at the start of a command, an argument and a directory', () => {
    const [server] = one({
      command: '~/bin/a',
      args: ['~', '~/b', '~c', 'd~/e'],
      cwd: '~/f',
    }).servers;
    assert.deepEqual(server!.launch, {
      type: 'stdio',
      command: '/home/me/bin/a',
      args: ['/home/me', '/home/me/b', '~c', 'd~/e'],
      env: {},
      cwd: path.resolve('/home/me/f'),
    });
    assert.match(server!.proposal!.terms[0]![1], /^~\/bin\/a ~ ~\/b /);
  });

  it("is left for another machine's shell", () =>
    assert.match(
      JSON.stringify(one({ command: 'ssh', args: ['box', '~/a'] }).servers[0]!.launch),
      /"~\/a"/,
    ));
});
