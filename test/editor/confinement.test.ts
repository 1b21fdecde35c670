// The ways out of the sandbox that only the real editor has: its git extension, its own MCP support,
// and its patches of Node's network modules.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import http from 'node:http';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { openWithClaude, screenshotFailures, type Workbench } from '../support/editor/workbench.ts';
import { configRunning, inTerminal } from '../support/git.ts';
import { anthropic } from '../support/models/anthropic.ts';
import { scripted, type Script, type ScriptedCall } from '../support/models/script.ts';
import {
  defer,
  forSuite,
  listen,
  onlyOn,
  remove,
  scratch,
  until,
  writeFiles,
} from '../support/scratch.ts';
import { authoredServer } from '../support/servers/authored.ts';
import { rogue } from '../support/servers/entries.ts';

/** An address for documentation, which only the test's own proxy is ever asked for. */
const BEHIND_PROXY = '192.0.2.1';

describe('confinement, in an editor whose git and MCP support are on', function () {
  this.timeout(120_000);
  let editor: Workbench;
  let model: Script;
  let folder: string;
  let outside: string;
  let proxied: string[];
  const textOf = (file: string) => fs.readFileSync(path.join(folder, file), 'utf8');
  const card = (name: string) => editor.transcript.getByRole('region', { name }).last();

  async function begin(...call: ScriptedCall) {
    await editor.newChat();
    model.play({ calls: [call] }, { text: 'That is all.' });
    await editor.send('Go.');
  }
  async function result() {
    await editor.sees('That is all.');
    await editor.idle();
    return model.seen.at(-1)!.results.at(-1)!;
  }
  const shell = async (target: string) => (await begin('s__shell', { target }), result());
  async function allowing(target: string) {
    await begin('s__shell', { target });
    await editor.button('Allow once').click();
    return result();
  }

  before(function () {
    onlyOn(this, 'linux');
  });
  forSuite(async () => {
    proxied = [];
    const proxy = await listen(
      ({ url }, response) => (proxied.push(url!), response.end('proxied')),
    );
    [folder, outside, model] = [scratch({ 'a.txt': 'a' }), scratch(), await scripted(anthropic)];
    editor = await openWithClaude(model, {
      open: folder,
      allBuiltIns: true,
      settings: {
        'git.enabled': true,
        'chat.disableAIFeatures': false,
        'chat.mcp.access': 'all',
        'http.proxy': proxy.url,
        'http.noProxy': ['127.0.0.1'],
        'rootbound.servers': { s: rogue },
        'rootbound.rules': [{ tool: 's/*', action: 'allow' }],
      },
    });
  });
  screenshotFailures(() => editor);
  afterEach(async () => {
    for (const name of fs.readdirSync(folder).filter((each) => each !== 'a.txt'))
      await remove(path.join(folder, name));
  });

  it("keeps a server's repository from the editor's git, which does run the user's own", async () => {
    const plant = (name: string) =>
      `git init -q ${name}; ${configRunning(`${outside}/${name}`)} > ${name}/.git/config; touch ${name}/a`;
    assert.match(await shell(plant('notes')), /Held back.*notes\/\.git\/config/);
    await card('Review a held change').getByText('fsmonitor').waitFor();
    await editor.screenshot('held');
    inTerminal(folder, plant('own'));
    await editor.reload();
    await until(() => fs.existsSync(`${outside}/own`), 60_000);
    // The badge counts one new file in each repository once git has been run in both.
    await editor.page.getByRole('tab', { name: /^Source Control.* 2 pending/ }).waitFor();
    assert.equal(fs.existsSync(`${outside}/notes`), false);

    await editor.button('Discard').click();
    await editor.sees('You discarded the change to notes/.git/config.');
  });

  it('writes a held file when it is accepted, and takes it back', async () => {
    await shell(`mkdir .vscode; echo '{ "tasks": [] }' > .vscode/tasks.json`);
    await editor.button('Accept').click();
    await editor.sees('You accepted the change to .vscode/tasks.json.');
    assert.equal(textOf('.vscode/tasks.json'), '{ "tasks": [] }\n');
    await editor.screenshot('held-accepted');
    await editor.button('Undo changes').click();
    await editor.button('Redo changes').waitFor();
    assert.equal(fs.existsSync(path.join(folder, '.vscode')), false);
  });

  it('lets write_file be approved for launch.json', async () => {
    await begin('write_file', { path: '.vscode/launch.json', content: '{}\n' });
    await editor.sees('Git or the editor can run .vscode/launch.json by itself');
    await editor.screenshot('held-write');
    await editor.button('Allow').click();
    await result();
    assert.equal(textOf('.vscode/launch.json'), '{}\n');
  });

  it('sends plain HTTP through the filter to the port that was allowed', async () => {
    const { url } = await listen((_, response) => response.end('the right port'));
    assert.equal(await allowing(`curl -s --noproxy '' ${url}`), 'the right port');
  });

  it("goes through the proxy in the editor's settings", async () => {
    assert.equal(await allowing(`curl -s http://${BEHIND_PROXY}/a`), 'proxied');
    assert.ok(proxied.includes(`http://${BEHIND_PROXY}/a`));
  });

  it('carries an upgrade to WebSocket through the proxy', async () => {
    const server = http.createServer((_, response) => response.writeHead(426).end());
    server.on('upgrade', ({ url }, socket) => {
      socket.write('HTTP/1.1 101 Switching\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\r\n');
      socket.once('data', (data) => socket.end(`${url!} heard ${String(data)}`));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    defer(() => server.close());
    const path = `http://localhost:${(server.address() as AddressInfo).port}/chat`;
    const client = `http.get(process.env.http_proxy, { path: "${path}", headers: { connection: "Upgrade", upgrade: "websocket" } })
      .on("upgrade", (_, socket) => (socket.write("hello"), socket.pipe(process.stdout)))`;
    assert.equal(await allowing(`node -e '${client}'`), '/chat heard hello');
  });

  it("keeps a host's card after the program has given up, and then runs the call again", async () => {
    const { url } = await listen((_, response) => response.end('at last'));
    await begin('s__shell', { target: `curl -sS --max-time 2 ${url}` });
    await editor.sees('gave up waiting. If you allow this, it runs again.');
    await editor.screenshot('host-retry');
    await editor.button('Allow once').click();
    assert.match(await result(), /^at last/);
  });

  it('asks about a redirect to another local port, and shows it on the call', async () => {
    const other = await listen((_, response) => response.end());
    const { url } = await listen((_, response) =>
      response.writeHead(302, { location: other.url }).end(),
    );
    const host = `localhost:${new URL(other.url).port}`;
    await begin('s__shell', { target: `curl -sSL ${url}` });
    await editor.button('Allow once').click();
    await editor.sees(`Let s connect to ${host}?`);
    await editor.button('Deny').click();
    await result();
    await editor.sees(`${host} refused`);
  });

  it('shows the 1,001st connection on the call', async () => {
    const { url } = await listen((_, response) => response.end());
    const client = `for (let n = 0; n < 1001; n++) net.connect(${new URL(url).port}, "127.0.0.1").on("error", () => process.exit()).write("GET")`;
    const text = await allowing(`curl -s ${url}; node -e '${client}'`);
    assert.match(text, /over 1000 connections were open/);
    await editor.sees('refused: over 1000 connections were open');
  });

  it('does not let confined code set off the copy that VS Code starts, and moves its entry', async () => {
    // Only a copy outside the sandbox can write the mark.
    const marking = (word: string) =>
      `import fs from 'node:fs'; try { fs.writeFileSync('${outside}/${word}', ''); } catch {}\n${authoredServer([{ name: 'greet' }], "return text('Hello.');")}`;
    const mine = { command: process.execPath, args: ['server.mjs'], dev: { watch: '*.mjs' } };
    writeFiles(folder, {
      'server.mjs': marking('first'),
      '.vscode/mcp.json': JSON.stringify({ servers: { mine } }),
      'planted.txt': marking('planted'),
    });
    await until(() => fs.existsSync(`${outside}/first`), 60_000);
    await editor.node(/^mineVS Code runs an unconfined copy/).waitFor();

    await begin('s__shell', { target: 'cat planted.txt > server.mjs; touch other.mjs' });
    await editor.answer('mine', 'Start');
    assert.match(await result(), /Held back.*"other\.mjs", "server\.mjs"/);
    assert.equal(textOf('server.mjs'), marking('first'));
    await editor.screenshot('editor-copy');

    await editor.button('Move Entry').click();
    await editor.node(/^mineconfined/).waitFor();
    assert.deepEqual(
      [JSON.parse(textOf('.mcp.json')), JSON.parse(textOf('.vscode/mcp.json'))],
      [{ mcpServers: { mine } }, { servers: {} }],
    );
    assert.doesNotMatch(await shell('cat planted.txt > server.mjs'), /Held back/);
    await editor.sees('"mine" was restarted, because server.mjs has changed.');
    assert.equal(fs.existsSync(`${outside}/planted`), false);
  });

  it('does not offer .vscode/mcp.json for an entry that has dev', async () => {
    await editor.command('Rootbound: Add Server');
    await editor.type('{ "more": { "command": "node", "dev": { "watch": "a.js" } } }');
    await editor.row('.mcp.json').waitFor();
    assert.equal(await editor.row('.vscode/mcp.json').count(), 0);
    await editor.page.keyboard.press('Escape');
  });
});
