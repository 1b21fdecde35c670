import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { openWorkbench, screenshotFailures, type Workbench } from '../support/editor/workbench.ts';
import { forSuite, scratch, until, writeFiles } from '../support/scratch.ts';
import { AUTHORED, authoredServer } from '../support/servers/authored.ts';

const LONG = `${'This description goes on for a while. '.repeat(5)}Its end.`;
const FORM = {
  name: 'order',
  inputSchema: {
    type: 'object',
    required: ['size', 'note', 'extras'],
    properties: {
      size: { type: 'string', enum: ['small', 'large'], description: LONG },
      note: { type: 'string', description: `${'Long indeed. '.repeat(80)}The very end.` },
      extras: { type: 'array', items: { type: 'string', enum: ['milk', 'sugar'] } },
    },
  },
};

describe('writing a server, in the editor', function () {
  this.timeout(120_000);
  let editor: Workbench;
  let folder: string;
  const source = (word: string, ...more: object[]) =>
    authoredServer(
      [{ name: 'greet', title: null }, FORM, ...more],
      `console.error('about to say ${word}'); return text('Said ${word}.');`,
    );
  const settingsFile = () => path.join(editor.profile, 'data/Machine/settings.json');

  forSuite(async () => {
    folder = scratch({ 'server.mjs': source('one') });
    editor = await openWorkbench({
      open: folder,
      settings: { 'rootbound.model': 'anthropic/none', 'rootbound.servers': { mine: AUTHORED } },
    });
  });
  screenshotFailures(() => editor);

  it('opens the Servers view with room for its rows', async () => {
    await editor.node(/^mine/).waitFor();
    const { height } = (await editor.page.locator('.part.sidebar .pane').last().boundingBox())!;
    assert.ok(height > 180, `${height} px`);
  });

  it('shows the new result and the changed tools after a save, runs the call again after a reload, and keeps a log', async () => {
    await editor.command('Rootbound: Run a Tool');
    await editor.search('greet');
    await editor.sees('Said one.');
    await editor.sees(/\+\d+ ms about to say one/);

    await editor.openFile('server.mjs');
    await editor.page.keyboard.press('ControlOrMeta+End');
    await editor.page.keyboard.insertText(
      `call = async () => text('Said two.'); tools.push({ name: 'wave' });`,
    );
    await editor.page.keyboard.press('ControlOrMeta+S');
    await editor.sees('"mine" was restarted, because server.mjs has changed. New tools: wave.');
    await editor.button('Run again').click();
    await editor.sees('Said two.');
    await editor.settled();
    await editor.button('Show Changes').click();
    await editor.page.locator('.monaco-diff-editor').waitFor();
    await editor.node(/^mineconfined · 3 tools.*2 warnings/).waitFor();
    await editor.screenshot('authoring');
    await editor.closeEditors();

    writeFiles(folder, { 'server.mjs': source('three') });
    await editor.reload();
    await editor.sees('about to say one');
    await editor.settled();
    await editor.button('Run again').last().click();
    await editor.sees('Said three.');
    await editor.menu(editor.node(/^mineconfined · 2 tools, MCP/), 'Show Server Log');
    await editor.page
      .locator('.part.panel .view-line')
      .filter({ hasText: /^\d{4}-\d\d-\d\d\s[\d:.]{12}\sabout\sto\ssay\sthree/ })
      .waitFor();
    await editor.command('View: Toggle Panel Visibility');
  });

  it('goes back from every kind of step in a form, and shows long descriptions whole', async () => {
    const back = () => editor.picker.getByRole('button', { name: /^Back/ }).click();
    await editor.command('Rootbound: Run a Tool');
    await editor.search('order');
    await editor.step(LONG);
    await editor.screenshot('long description');
    const title = editor.picker.locator('.quick-input-title');
    assert.ok(
      await title.evaluate(
        (it) =>
          it.scrollWidth <= it.clientWidth && it.scrollHeight <= it.parentElement!.clientHeight,
      ),
    );
    await editor.pick('large');
    await editor.step('(2/4)');
    await editor.picker.getByRole('button', { name: 'Read in Full' }).click();
    await editor.shows('The very end.');
    await editor.screenshot('read in full');
    await editor.type('hot');
    await editor.step('(3/4)');
    await editor.row('milk').getByRole('checkbox').click();
    await editor.picker.getByText('1 Selected').waitFor();
    await editor.picker.getByRole('button', { name: 'OK' }).click();
    await editor.pick('size');
    await editor.step('(1/4)');
    for (const step of ['(4/4)', '(3/4)', '(2/4)', '(1/4)']) {
      await back();
      await editor.step(step);
    }
    await editor.page.keyboard.press('Escape');
    await editor.picker.waitFor({ state: 'hidden' });
    await editor.closeEditors();
  });

  it('adds a server to the settings and removes it with its data, and keeps the comments there', async () => {
    const comment = '// a server that I am writing';
    fs.writeFileSync(
      settingsFile(),
      fs.readFileSync(settingsFile(), 'utf8').replace('"mine"', `${comment}\n    "mine"`),
    );
    const homes = () => editor.storedPaths().filter((file) => path.basename(file) === 'home');
    await editor.command('Rootbound: Restart Servers');
    await editor.node(/^mineconfined · 2 tools/).waitFor();
    await editor.command('Rootbound: Add Server');
    await editor.row('memory').getByText(/@\d/).waitFor();
    await editor.screenshot('starters');
    await editor.pick('memory');
    await editor.row('My settings').waitFor();
    await editor.screenshot('places');
    await editor.picker.getByRole('button', { name: /^Back/ }).click();
    await editor.row('memory').waitFor();
    await editor.type(`"${process.execPath}" server.mjs`);
    await editor.picker.getByText('Its name').waitFor();
    await editor.type('second');
    await editor.pick('My settings');
    await editor.node(/^secondconfined · 2 tools, MCP/).waitFor();
    assert.equal(homes().length, 2);

    await editor.menu(editor.node(/^second/), 'Remove Server');
    await editor.row('Its private home').getByRole('checkbox').click();
    await editor.picker.getByText('1 Selected').waitFor();
    await editor.screenshot('remove');
    await editor.picker.getByRole('button', { name: 'OK' }).click();
    await editor.node(/^second/).waitFor({ state: 'hidden' });
    await until(() => homes().length === 1);
    const text = fs.readFileSync(settingsFile(), 'utf8');
    assert.deepEqual([text.includes(comment), text.includes('"second"')], [true, false]);
  });
});
