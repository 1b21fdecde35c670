import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { anthropic } from '../support/models/anthropic.ts';
import { guardedServer } from '../support/servers/oauth.ts';
import {
  defer,
  forSuite,
  listen,
  readJson,
  scratch,
  sendJson,
  until,
  writeFiles,
} from '../support/scratch.ts';
import { scripted, type Script } from '../support/models/script.ts';
import { library } from '../support/servers/entries.ts';
import { bareAnswer, type Rpc } from '../support/servers/bare.ts';
import { openWithClaude, screenshotFailures, type Workbench } from '../support/editor/workbench.ts';

const DISABLED = '"command": "a", "disabled": true';

describe('servers, in the editor', function () {
  this.timeout(120_000);
  let model: Script;
  let editor: Workbench;
  let folder: string;
  const keys: unknown[] = [];

  forSuite(async () => {
    const proxy = await listen(async (request, response) => {
      if (new URL(request.url!).host !== 'mcp.invalid' || request.method !== 'POST')
        return response.writeHead(405).end();
      keys.push(request.headers['x-api-key']);
      return sendJson(response, 200, bareAnswer(await readJson<Rpc>(request)) ?? {});
    });
    folder = scratch();
    model = await scripted(anthropic);
    editor = await openWithClaude(model, {
      open: folder,
      settings: {
        'http.proxy': proxy.url,
        'http.noProxy': ['127.0.0.1'],
        'rootbound.servers': {
          lib: await library('http', 'modern'),
          broken: {
            command: process.execPath,
            args: ['-e', 'console.error("no", "token"); process.exit(2)'],
          },
        },
      },
    });
    await editor.command('Rootbound: Focus on Servers View');
    await editor.drag('.part.sidebar .monaco-sash.horizontal', { y: 440 });
  });
  beforeEach(() => editor.tidy());
  screenshotFailures(() => editor);

  const toggle = (row: RegExp) => editor.node(row).locator('.monaco-tl-twistie').click();

  const lib = () => editor.node(/^libremote · .*MCP 2026-07-28/);

  /** Starts the two servers in the settings, without any that another test has added. */
  async function startServers() {
    await editor.restoreSettings();
    if (!(await lib().isVisible())) await editor.command('Rootbound: Restart Servers');
    await lib().waitFor();
  }

  /** Opens the tree at lib's tools until the test ends. */
  async function showTools() {
    await startServers();
    await lib().click();
    defer(() => toggle(/^lib/));
    if ((await editor.node(/^Tools/).getAttribute('aria-expanded')) !== 'true')
      await toggle(/^Tools/);
  }

  /** The workspace has this file until the test ends. */
  function writeCursorFile(entry: string) {
    writeFiles(folder, {
      '.cursor/mcp.json': `\ufeff{\r\n  // ours\r\n  "mcpServers": {\r\n    "café": { ${entry} }\r\n  }\r\n}\r\n`,
    });
    defer(() => fs.rmSync(path.join(folder, '.cursor/mcp.json'), { force: true }));
  }

  async function runMedia() {
    await editor.newChat();
    await editor.node(/^media/).hover();
    await editor
      .node(/^media/)
      .getByRole('button', { name: 'Run a Tool' })
      .click();
  }

  it('offers prompts after a slash, with completion of their arguments', async () => {
    await editor.restoreSettings();
    // Only a window whose servers have not been started offers to start them.
    if (await lib().isVisible()) await editor.reload();
    await editor.newChat();
    await editor.input.fill('/');
    await editor.chat.getByRole('option', { name: /Start the servers/ }).click();
    await editor.input.fill('/tri');
    await editor.chat.getByRole('option', { name: /lib:trip/ }).waitFor();
    await editor.screenshot('slash');
    await editor.input.press('Enter');
    await editor.step('lib:trip (1/2)');
    await editor.page.keyboard.type('Ky');
    await editor.pick('Kyoto');
    await editor.step('(2/2)');
    await editor.pick('Skip');
    await editor.button('Remove lib:trip').waitFor();

    await editor.input.fill('And @city');
    await editor.chat.getByRole('option', { name: /^city/ }).click();
    await editor.pick('東京');
    await editor.chat.getByRole('button', { name: /^Remove lib:..city/ }).waitFor();
    assert.equal(await editor.input.inputValue(), 'And ');
    model.play({ text: 'Gladly.' });
    await editor.send('Be brief.');
    await editor.sees('Gladly.');
    assert.match(
      model.seen.at(-1)!.user.join('\n'),
      /^Plan some days in Kyoto.\n<attached resource=.*About .*Be brief.$/s,
    );
  });

  it('shows each server in a tree, whose checkboxes keep tools from the model', async () => {
    await startServers();
    await editor.node(/^broken.*Failed/).click();
    await editor.node(/^no token/).waitFor();
    await editor.screenshot('tree failure');
    await editor.node(/^broken/).click();
    await showTools();
    await editor.node(/^Tools4 of 4, ~\d+ tokens/).waitFor();
    model.play({ text: 'All.' }, { text: 'Fewer.' });
    await editor.send('Hi');
    await editor.sees('All.');
    const checkbox = editor.node(/^bulk~\d+ tokens/).getByRole('checkbox');
    await checkbox.click();
    defer(async () => {
      await checkbox.click();
      await editor.node(/^Tools4 of 4/).waitFor();
    });
    await editor.node(/^Tools3 of 4/).waitFor();
    await editor.screenshot('tree');

    await editor.send('Hi');
    await editor.sees('Fewer.');
    assert.deepEqual(
      model.seen.slice(-2).map(({ tools }) => tools.includes('lib__bulk')),
      [true, false],
    );
  });

  it('runs a tool by hand, and shows every kind of result', async () => {
    const requests = model.seen.length;
    await showTools();
    await runMedia();
    await editor.transcript.locator('audio').waitFor();
    await editor.transcript.locator('img').waitFor();
    await editor.sees('"degrees": 3');
    await editor.screenshot('media');
    assert.equal(model.seen.length, requests);
  });

  it('stars a tool, and takes the star away', async () => {
    await showTools();
    const row = editor.node(/^media/);
    for (const name of ['Always Load', 'Load on Demand', 'Always Load']) {
      await row.hover();
      await row.getByRole('button', { name }).click();
    }
    await row.locator('.custom-view-tree-node-item-icon.codicon-star-full').waitFor();
  });

  it('opens a resource read-only, and follows its updates', async () => {
    await showTools();
    await runMedia();
    await editor.button('lib://note.md').waitFor();
    await editor.settled();
    await editor.button('lib://note.md').click();
    await editor.shows('First draft');
    await editor.input.fill('/run');
    await editor.input.press('Enter');
    await editor.search('write_note');
    await editor.step('Run lib / write_note');
    await editor.type('Second draft');
    await editor.pick('Submit');
    await editor.shows('Second draft');
    await editor.page.locator('.part.editor .view-lines').click();
    await editor.page.keyboard.press('x');
    await editor.page
      .getByText(/read-only/)
      .first()
      .waitFor();
  });

  it('stops and starts a server', async () => {
    await startServers();
    await editor.node(/^lib/).hover();
    await editor.node(/^lib/).getByRole('button', { name: 'Stop Server' }).click();
    await editor
      .node(/^libremote · Stopped/)
      .getByRole('button', { name: 'Start Server' })
      .click();
    await editor.node(/^libremote · 4 tools/).waitFor();
  });

  it('marks a mistake at its line, and applies the correction at once', async () => {
    writeCursorFile('"args": "x"');
    await editor.command('View: Focus Problems');
    await editor.page
      .locator('.markers-panel')
      .getByRole('treeitem', { name: /Cannot use "café".*line 4/ })
      .waitFor();
    writeCursorFile(DISABLED);
    await editor.node(/^caféStopped/).waitFor();
    await editor.page.getByText('No problems have been detected').waitFor();
    await editor.command('View: Toggle Panel Visibility');
  });

  it("adds pasted JSON to a file, asks only for the inputs in use, and goes through the editor's proxy", async () => {
    writeCursorFile(DISABLED);
    const inputs = ['key', 'unused'].map((id) => ({ id, type: 'promptString', password: true }));
    const far = { url: 'http://mcp.invalid/mcp', headers: { 'x-api-key': '${input:key}' } };
    await editor.paneAction('Servers', 'Add Server');
    await editor.step('Add Server');
    await editor.type(JSON.stringify({ inputs, servers: { far } }));
    await editor.pick('.cursor/mcp.json');
    await editor.answer('“far”', 'Start');
    await editor.step('An input of “far”');
    await editor.picker.getByText('The value of x-api-key').waitFor();
    assert.equal(
      await editor.picker.locator('.quick-input-box input').getAttribute('type'),
      'password',
    );
    await editor.type('open-sesame');
    await editor.node(/^farremote · 1 tool/).waitFor();
    await editor.screenshot('added');
    assert.equal(keys.at(-1), 'open-sesame');
    assert.match(
      fs.readFileSync(path.join(folder, '.cursor/mcp.json'), 'utf8'),
      /^\ufeff\{\r\n.*\/\/ ours\r\n.*"far".*"café"/s,
    );
  });

  it("imports another host's servers, and keeps their secrets out of the settings", async () => {
    const theirs = { url: 'http://mcp.invalid/other', headers: { 'x-api-key': 'from-cursor' } };
    writeFiles(editor.profile, { '.cursor/mcp.json': JSON.stringify({ mcpServers: { theirs } }) });
    await editor.command('Rootbound: Import Servers');
    await editor.pick('theirs');
    await editor.picker.getByRole('button', { name: 'OK' }).click();
    await editor.node(/^theirs/).hover();
    await editor
      .node(/^theirs/)
      .getByRole('button', { name: 'Start Server' })
      .click();
    await until(() => keys.at(-1) === 'from-cursor');
    await editor.menu(editor.node(/^theirsremote · 1 tool, MCP/), "Edit a Server's Entry");
    await editor.shows('"rootbound.servers"');
    const settings = ['User', 'Machine']
      .map((scope) => fs.readFileSync(path.join(editor.profile, 'data', scope, 'settings.json')))
      .join();
    assert.deepEqual(
      [settings.includes('theirs-secret-1'), settings.includes('from-cursor')],
      [true, false],
    );
    await editor.closeEditors();
  });

  it('signs in through the browser, stays signed in after a reload, and signs out', async () => {
    const { url, seen } = await guardedServer();
    await editor.command('Rootbound: Add Server');
    await editor.step('Add Server');
    await editor.type(url);
    await editor.picker.getByText('Its name').waitFor();
    await editor.type('guarded');
    await editor.pick('My settings');
    await editor.dialog.waitFor();
    await editor.screenshot('sign in');
    const opened = editor.page.context().waitForEvent('page');
    await editor.answer('Sign in to the server “guarded”', 'Sign In');
    await (await opened).getByText('You can close this tab').waitFor();
    await (await opened).close();
    await editor.node(/^guardedremote · 1 tool/).waitFor();

    await editor.reload();
    await editor.node(/^guardedremote · 1 tool, starts when used/).waitFor();
    await editor.chat.getByRole('button', { name: /^MCP servers: [1-9]/ }).waitFor();
    await editor.screenshot('standby');
    model.play(
      { calls: [['guarded__get_weather', { latitude: 1, longitude: 2 }]] },
      { text: 'Cold.' },
    );
    await editor.send('Weather?');
    await editor.button('Allow').click();
    await editor.sees('Cold.');
    await editor.menu(editor.node(/^guardedremote · 1 tool, MCP/), 'Sign Out');
    await editor.node(/^guardedremote · Signed out/).waitFor();
    await until(() => seen.revocations === 1);
    assert.deepEqual([seen.signIns, seen.calls], [['read'], 1]);
  });

  it('takes a token for a server that lets no client register, and keeps every digit of an edited call', async () => {
    const { url, policy, access } = await guardedServer();
    policy.registration = 'absent';
    access.set('dummy-token-1234', 'read');
    await editor.command('Rootbound: Add Server');
    await editor.step('Add Server');
    await editor.type(url);
    await editor.picker.getByText('Its name').waitFor();
    await editor.type('closed');
    await editor.pick('My settings');
    await editor.step('Sign in to “closed”');
    await editor.screenshot('token or client');
    await editor.pick('Enter a token');
    await editor.picker.getByText('The token.').waitFor();
    await editor.type('Bearer dummy-token-1234');
    await editor.node(/^closedremote · 1 tool/).waitFor();

    await editor.newChat();
    const args = (id: string) => `{"名前":"日本","latitude":${id},"longitude":2}`;
    model.play(
      { calls: [['closed__get_weather', args('1234567890123456789')]] },
      { text: 'Exact.' },
    );
    await editor.send('Weather?');
    await editor.chat.locator('.card').getByText('1234567890123456789').waitFor();
    await editor.button('Edit arguments').click();
    await editor.chat.getByLabel('Arguments').fill(args('9876543210987654321'));
    await editor.button('Allow').click();
    await editor.sees('Exact.');
    assert.ok(model.seen.at(-1)!.results.join().includes(args('9876543210987654321')));
  });
});
