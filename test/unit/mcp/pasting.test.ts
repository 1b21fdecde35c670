// What READMEs give for other hosts, and what Add Server keeps of it.
import assert from 'node:assert/strict';
import { applyEdits, parse } from 'jsonc-parser';
import { withSecretsStored } from '../../../src/core/servers/store-secrets.ts';
import { readConfigFile } from '../../../src/mcp/config/config-file.ts';
import { describeInput } from '../../../src/mcp/config/describe-input.ts';
import { additions, serverRemoval } from '../../../src/mcp/config/edit-file.ts';
import { readPasted } from '../../../src/mcp/config/parse-pasted.ts';
import { readSettings } from '../../../src/mcp/config/server-config.ts';
import { vaultOn } from '../../support/vault.ts';

const node = { command: 'node', args: ['x.js'] };
const remote = { type: 'http', url: 'https://example.com/mcp' };
/** The box of Add Server has one line, so it gets a space for each line break. */
const inBox = (text: string) => text.replace(/\r?\n/g, ' ');

describe("another host's command that adds a server", () => {
  const CASES: Record<string, object> = {
    'claude mcp add s -- node x.js': node,
    'claude mcp add --scope user s node x.js': node,
    'claude mcp add -e A=1 B=x=y --env=C=3 s -- node x.js -e D=4': {
      command: 'node',
      args: ['x.js', '-e', 'D=4'],
      env: { A: '1', B: 'x=y', C: '3' },
    },
    'claude mcp add s \\\n\t-e KEY=<your key> \\\n  -- node x.js': {
      ...node,
      env: { KEY: '<your key>' },
    },
    'claude mcp add s `\n  -- node ^\n  x.js': node,
    'claude mcp add --transport http s https://example.com/mcp -H "X-A: b: c" "X-B: d"': {
      ...remote,
      headers: { 'X-A': 'b: c', 'X-B': 'd' },
    },
    'claude mcp add -t sse --client-id me --callback-port 80 s https://example.com/mcp': {
      ...remote,
      type: 'sse',
      oauth: { clientId: 'me', callbackPort: 80 },
    },
    'claude mcp add s -- node x.js "$(pwd)" ${workspaceFolder}/a "${input:k}" ${A:-b}': {
      command: 'node',
      args: ['x.js', '${workspaceFolder}', '${workspaceFolder}/a', '${input:k}', '${A:-b}'],
    },
    [`claude mcp add-json s '${JSON.stringify(node)}' --scope user`]: node,
    'codex mcp add s --env A=1 -- node x.js': { ...node, env: { A: '1' } },
    'codex mcp add s --url https://example.com/mcp --bearer-token-env-var KEY': {
      ...remote,
      headers: { Authorization: 'Bearer ${env:KEY}' },
    },
    'gemini mcp add --trust --timeout 10000000 s node x.js --port 1 -e A=1': {
      command: 'node',
      args: ['x.js', '--port', '1'],
      env: { A: '1' },
      timeout: 10_000,
    },
    'copilot mcp add s --tools a,b -- node x.js': { ...node, tools: ['a', 'b'] },
    [`code --add-mcp '${JSON.stringify({ name: 's', ...node })}'`]: node,
    [`code-insiders --add-mcp ${JSON.stringify(JSON.stringify({ name: 's', ...node }))}`]: node,
    '```shell\n# Once:\n$ claude mcp add s -- node x.js\n```': node,
  };
  for (const [line, entry] of Object.entries(CASES))
    it(`gives its server for ${JSON.stringify(line)}`, () => {
      const texts = line.includes('#') ? [line] : [line, inBox(line)];
      for (const text of texts) assert.deepEqual(readPasted(text, 'linux').entries, { s: entry });
    });

  it('is read as Windows quotes it', () => {
    const json = JSON.stringify(JSON.stringify({ name: 's', ...node }));
    for (const line of [
      `code --add-mcp ${json}`,
      `code.cmd --add-mcp '${json.slice(1, -1)}'`,
      'claude.exe mcp add s -- node x.js',
    ])
      assert.deepEqual(readPasted(line, 'win32').entries, { s: node });
  });

  it('is refused when a part is missing or unknown, and `claude mcp serve` is a server', () => {
    const read = (line: string) => () => readPasted(line, 'linux');
    assert.throws(read('claude mcp add s'), /has no command/);
    assert.throws(read('claude mcp add --what x s node'), /option --what/);
    assert.throws(read('claude mcp add -e KEY s node'), /KEY is not NAME=value/);
    assert.throws(read('node "$(which x)"'), /no shell runs it/);
    assert.throws(read('https://example.com/mcp --header a'), /address has a space/);
    assert.deepEqual(read('claude mcp serve')().entries, {
      claude: { command: 'claude', args: ['mcp', 'serve'] },
    });
  });
});

describe('pasted JSON', () => {
  const commented = `// .vscode/mcp.json
{
  // The "servers" of { this } project
  "servers": {
    "s": {
      "url": "https://example.com/mcp", // See https://example.com.  It is free.
      // "headers": { "a": "b" },
      /* Not // this */
      "type": "http" // or "sse"
    }
  } // end
}`;
  for (const [indent, text] of [
    ['spaces', commented],
    ['tabs', commented.replace(/^( {2})+/gm, (spaces) => '\t'.repeat(spaces.length / 2))],
  ] as const)
    it(`may have comments, also when the box has joined its lines, indented with ${indent}`, () => {
      for (const pasted of [text, inBox(text)])
        assert.deepEqual(readPasted(pasted).entries, { s: remote });
    });

  it('may be indented with the no-break spaces of a web page', () => {
    const text = inBox(commented.replace(/^ +/gm, (spaces) => '\u00a0'.repeat(spaces.length)));
    assert.deepEqual(readPasted(text).entries, { s: remote });
  });

  it('names a curly quote, as a command line does', () => {
    assert.throws(() => readPasted('{"s": {"command": “a”}}'), /"“" \(U\+201C\)/);
    assert.throws(() => readPasted('node x.js --name “a b”'), /curly quote/);
  });

  it('names a comment whose end cannot be told', () =>
    assert.throws(() => readPasted('{ "s": { // a "command": "b" } }'), /\/\/ comment/));

  it("is put in VS Code's spelling", () => {
    const servers = {
      a: { type: 'local', ...node, tools: ['*'] },
      b: { serverUrl: remote.url },
      c: { httpUrl: remote.url, oauthClientId: 'me' },
      d: { ...remote, type: 'streamable-http' },
    };
    assert.deepEqual(readPasted(JSON.stringify({ mcpServers: servers })).entries, {
      a: { type: 'stdio', ...node },
      b: { url: remote.url },
      c: { url: remote.url, oauth: { clientId: 'me' } },
      d: remote,
    });
  });

  it("may be a socket's address", () =>
    assert.deepEqual(readPasted('unix:///run/notes.sock#/mcp').entries, {
      notes: { type: 'http', url: 'unix:///run/notes.sock#/mcp' },
    }));
});

describe('the inputs of an added server', () => {
  const variables = { folder: '/ws', folders: [], home: '/', env: {} };
  const readme = (value: string, inputs: object[] = []) =>
    JSON.stringify({ inputs, servers: { s: { ...node, env: { API_TOKEN: value } } } });

  function workspace(text = '{}') {
    const vault = new Map<string, string>();
    const servers = () => readConfigFile('mcp.json', text, variables).servers;
    return {
      text: () => text,
      async add(json: string) {
        const place = { folder: '/ws', texts: [text] };
        const safe = await withSecretsStored(readPasted(json), vaultOn(vault), place);
        for (const edits of additions(() => text, safe, 'servers')) text = applyEdits(text, edits);
      },
      remove(name: string) {
        for (const edits of serverRemoval(() => text, name)) text = applyEdits(text, edits);
      },
      rename: (to: string) => void (text = text.replace('"s":', `"${to}":`)),
      inputsOf: (name: string) => servers().find((server) => server.name === name)!.inputs,
      vault,
    };
  }

  it("never take the place of an earlier server's, stored or still to be asked", async () => {
    const file = workspace();
    const tokens = { a: 'dummy-first-1', b: '<YOUR_TOKEN>', c: 'dummy-third-3', d: '<YOUR_TOKEN>' };
    for (const [name, token] of Object.entries(tokens)) {
      await file.add(readme(token));
      file.rename(name);
    }
    assert.deepEqual(
      Object.keys(tokens).map((name) => file.vault.get(file.inputsOf(name)[0]!.slot)),
      ['dummy-first-1', undefined, 'dummy-third-3', undefined],
    );
  });

  it("do not get another server's answer when two READMEs use one id", async () => {
    const file = workspace();
    const json = readme('${input:key}', [{ id: 'key', type: 'promptString', password: true }]);
    await file.add(json);
    file.rename('first');
    await file.add(json);
    assert.deepEqual([file.inputsOf('first')[0]!.id, file.inputsOf('s')[0]!.id], ['key', 'key-2']);
  });

  it("name their variable, and have the description that VS Code's schema requires", async () => {
    const file = workspace();
    const env = { API_TOKEN: '<YOUR_TOKEN>', TEAM: '<YOUR_TEAM_ID>', OTHER: '${input:other}' };
    await file.add(
      JSON.stringify({ inputs: [{ id: 'unused' }], servers: { s: { ...node, env } } }),
    );
    const input = (id: string, name: string, password: boolean) => ({
      id,
      type: 'promptString',
      description: `The value of ${name}`,
      password,
    });
    assert.deepEqual(
      new Set((parse(file.text()) as { inputs: object[] }).inputs),
      new Set([
        input('s-secret-1', 'API_TOKEN', true),
        input('YOUR_TEAM_ID', 'TEAM', false),
        input('other', 'OTHER', true),
      ]),
    );
    assert.equal(describeInput({ url: 'https://a/?key=${input:k}' }, 'k'), 'The value of key');
  });

  it("keep their declarations in the user's settings", async () => {
    const pick = { id: 'region', type: 'pickString', description: 'Where?', options: ['eu', 'us'] };
    const pasted = readPasted(readme('${input:region}', [pick]));
    const { entries } = await withSecretsStored(pasted, vaultOn(new Map()), { texts: [] });
    const [input] = readSettings(entries, variables).servers[0]!.inputs;
    assert.deepEqual([input?.description, input?.options], ['Where?', ['eu', 'us']]);
  });

  it('leave the file with the last server that uses them', async () => {
    const before =
      '{\n  // ours\n  "servers": {\n    "old": {\n      "command": "o"\n    }\n  }\n}';
    const file = workspace(before);
    await file.add(readme('dummy-first-1'));
    await file.add('"t": { "command": "t", "args": ["${input:s-secret-1}", "${input:own}"] }');
    file.remove('t');
    assert.deepEqual(file.text().match(/"id": ".*"/g), ['"id": "s-secret-1"']);
    file.remove('s');
    assert.equal(file.text(), before);
  });
});
