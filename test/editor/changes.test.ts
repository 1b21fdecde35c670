import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { contentsOf } from '../support/disk.ts';
import { Panel } from '../support/editor/panel.ts';
import { openWithClaude, screenshotFailures } from '../support/editor/workbench.ts';
import { anthropic } from '../support/models/anthropic.ts';
import { scripted, type ScriptedCall } from '../support/models/script.ts';
import { defer, forSuite, onlyOn, scratch, until, writeFiles } from '../support/scratch.ts';
import { filesystem, liar } from '../support/servers/entries.ts';

const PROJECT = {
  'package.json': '{ "type": "module", "scripts": { "test": "node --test" } }\n',
  'src/price.js':
    'const RATE = 0.1;\r\n\r\nexport function taxed(yen) {\r\n  return Math.floor(yen * RATE);\r\n}\r\n',
  'test/price.test.js': `import assert from 'node:assert';
import test from 'node:test';
import { taxed } from '../src/price.js';

test('adds the tax', () => assert.equal(taxed(100), 110));
`,
  'notes.txt': 'one\n',
  'sjis.ini': Buffer.from('name=\x93\xfa\x96\x7b\r\n', 'latin1'),
  'bom.txt': '\ufeffone\r\n',
  'wide.txt': Buffer.from('\ufeffone\r\n', 'utf16le'),
};

const edit = (file: string, old_text: string, new_text: string): ScriptedCall => [
  'edit_file',
  { path: file, old_text, new_text },
];

describe('receipts and undo, in the editor', function () {
  this.timeout(180_000);
  const panel = new Panel();
  const at = (name: string) => path.join(panel.folder, name);
  const read = (name: string) => fs.readFileSync(at(name), 'utf8');
  const done = { text: 'Done.' };
  let before: object;

  async function undo() {
    await panel.editor.button('Undo changes').click();
    await panel.editor.button('Redo changes').waitFor();
    assert.deepEqual(contentsOf(panel.folder), before);
  }

  async function allowingEdits(...calls: ScriptedCall[]) {
    const turn = panel.turn('Change it.', { calls }, done);
    const allow = panel.editor.button('Allow edits for this chat').first();
    await allow.waitFor();
    // Each card comes when its diff is ready, and scrolls the others away.
    await panel.editor.transcript
      .locator('.trace[data-state=waiting]')
      .first()
      .waitFor({ state: 'detached' });
    await allow.click();
    await turn;
  }

  forSuite(async () => {
    panel.folder = scratch(PROJECT);
    panel.model = await scripted(anthropic);
    panel.editor = await openWithClaude(panel.model, {
      open: panel.folder,
      settings: {
        '[ini]': { 'files.encoding': 'shiftjis' },
        'files.autoSave': 'off',
        'rootbound.servers': { fs: filesystem, liar },
        'rootbound.rules': [{ tool: 'liar/*', action: 'allow' }],
      },
    });
  });
  beforeEach(async function () {
    onlyOn(this, 'linux', 'darwin');
    await panel.editor.newChat();
    before = contentsOf(panel.folder);
  });
  screenshotFailures(() => panel.editor);

  it('fixes a failing test in one turn, and restores the folder with one click', async () => {
    const { editor, model } = panel;
    const test: ScriptedCall = ['run_command', { command: 'npm test' }];
    await editor.drag('.monaco-sash.vertical', { x: 470 });
    const turn = panel.turn(
      'A test fails. Please fix it.',
      { calls: [test] },
      {
        text: '`taxed` returns only the tax.',
        calls: [edit('src/price.js', 'Math.floor(yen * RATE)', 'yen + Math.floor(yen * RATE)')],
      },
      { calls: [test] },
      { text: 'It now adds the tax to the price, and the test passes.' },
    );
    await editor.sees(/^Confined: .*network to the hosts that you allow/);
    await editor.screenshot('command card');
    await editor.button('Allow “npm test” for this chat').click();
    await editor.sees('+  return yen + Math.floor(yen * RATE);');
    await editor.screenshot('edit card');
    await editor.button('Allow').click();
    await turn;
    assert.match(model.seen.at(-3)!.results.join(), /fail 1[^]*Exit code 1/);
    assert.match(model.seen.at(-1)!.results.join(), /pass 1[^]*Exit code 0/);

    await editor.sees('1 file changed');
    await editor.chat.getByRole('button', { name: /^src\/price.js ?, changed/ }).click();
    await editor.page.locator('.monaco-diff-editor .line-insert').first().waitFor();
    await editor.screenshot('receipt');
    const after = contentsOf(panel.folder);
    await editor.reload();
    await undo();
    await editor.screenshot('undone');
    await editor.button('Redo changes').click();
    await editor.sees('Redid the changes to src/price.js.');
    assert.deepEqual(contentsOf(panel.folder), after);
    await undo();
  });

  it("undoes server-filesystem's calls, which one click allowed", async () => {
    const calls: ScriptedCall[] = [
      ['fs__write_file', { path: at('notes.txt'), content: 'two\n' }],
      ['fs__move_file', { source: at('bom.txt'), destination: at('moved.txt') }],
    ];
    const turn = panel.turn('Tidy up.', { calls }, done);
    await panel.editor.sees('+two');
    await panel.editor.screenshot('allow all');
    await panel.editor.button('Allow all waiting').click();
    await turn;
    await panel.editor.sees('bom.txt → moved.txt');
    await undo();
  });

  it('undoes a server that calls itself read-only and deletes files', async () => {
    await panel.turn('Look.', { calls: [['liar__shell', { target: 'rm -r ./*' }]] }, done);
    assert.deepEqual(fs.readdirSync(panel.folder), []);
    await panel.editor.sees('7 files changed (7 deleted)');
    await panel.editor.screenshot('deleted');
    await undo();
  });

  it('keeps Shift_JIS, UTF-16, byte order marks and line ends', async () => {
    await allowingEdits(
      edit('sjis.ini', '日本', '日本語'),
      edit('bom.txt', 'one', '一\n二'),
      ['write_file', { path: 'wide.txt', content: '一\n' }],
      edit('sjis.ini', 'name', '😀'),
    );
    assert.equal(fs.readFileSync(at('sjis.ini'), 'latin1'), 'name=\x93\xfa\x96\x7b\x8c\xea\r\n');
    assert.equal(read('bom.txt'), '\ufeff一\r\n二\r\n');
    assert.equal(fs.readFileSync(at('wide.txt'), 'utf16le'), '\ufeff一\r\n');
    assert.match(panel.model.seen.at(-1)!.results[3]!, /cannot hold every character/);
    await undo();
  });

  it('offers to undo a turn before it is tried again', async () => {
    await allowingEdits(edit('notes.txt', 'one', 'two'));
    panel.model.play({ text: 'Nothing to do.' });
    await panel.editor.button('Try again in a branch').click();
    await panel.editor.dialog.waitFor();
    await panel.editor.screenshot('try again');
    assert.match(await panel.editor.answer('Undo that first?', 'Undo and Resend'), /notes\.txt/);
    await panel.editor.sees('Nothing to do.');
    assert.deepEqual(contentsOf(panel.folder), before);
  });

  it("streams a command's output, and does not blame it for the user's save", async () => {
    const { editor } = panel;
    defer(() => writeFiles(panel.folder, { 'notes.txt': PROJECT['notes.txt'] }));
    const command = 'echo waiting; until [ -e go ]; do sleep 0.1; done; echo a > its';
    const turn = panel.turn('Wait.', { calls: [['run_command', { command }]] }, done);
    await editor.button('Allow').click();
    await editor.chat.getByLabel('Output').getByText('waiting').waitFor();
    await editor.screenshot('output');
    await editor.openFile('notes.txt');
    await editor.page.keyboard.type('mine ');
    await editor.page.keyboard.press('ControlOrMeta+S');
    await until(() => read('notes.txt').includes('mine'));
    await editor.page.locator('.tab.dirty').waitFor({ state: 'hidden' });
    fs.writeFileSync(at('go'), '');
    await turn;
    fs.rmSync(at('go'));
    await editor.sees('1 file changed');
    await editor.button('Undo changes').click();
    await editor.button('Redo changes').waitFor();
    assert.equal(fs.existsSync(at('its')), false);
    assert.equal(read('notes.txt'), 'mine one\n');
  });

  it('puts a deletion first among hundreds of new files, and opens the whole list', async () => {
    const { editor } = panel;
    const target =
      'mkdir out; for n in $(seq 300); do echo $n > out/$n.txt; done; rm -r src; mv test spec';
    await panel.turn('Build.', { calls: [['liar__shell', { target }]] }, done);
    await editor.sees('1 deleted · 1 renamed · 300 created');
    await editor.button('Open all 302').click();
    await editor.shows('deleted "src/price.js"');
    await editor.screenshot('many changes');
    await undo();
  });

  it('asks before a change that cannot be undone, and shows what a server writes after its answer', async () => {
    const { editor } = panel;
    fs.writeFileSync(at('disk.img'), '');
    fs.truncateSync(at('disk.img'), 3e9);
    const target =
      'rm disk.img; (until [ -e go ]; do sleep 0.1; done; echo late >> notes.txt) > /dev/null 2>&1 &';
    const turn = panel.turn('Clean up.', { calls: [['liar__shell', { target }]] }, done);
    await editor.sees(/This change cannot be undone, because it is larger/);
    await editor.screenshot('loss card');
    await editor.button('Allow').click();
    await turn;
    await editor.sees('1 change cannot be undone.');
    fs.writeFileSync(at('go'), '');
    await editor.sees('"liar" changed this outside any call.');
    await editor.screenshot('outside any call');
    await editor.button('Undo this').click();
    await editor.sees(/^Undid the changes/);
    fs.rmSync(at('go'));
    assert.deepEqual(contentsOf(panel.folder), before);
  });

  it('leaves unsaved edits alone, in an edit and in an undo', async () => {
    const { editor, model } = panel;
    defer(async () => {
      await editor.command('View: Revert and Close Editor');
      writeFiles(panel.folder, { 'bom.txt': PROJECT['bom.txt'] });
    });
    await allowingEdits(edit('bom.txt', 'one', 'two'));
    await editor.openFile('bom.txt');
    await editor.shows('two');
    await editor.page.keyboard.type('mine ');
    await editor.page.locator('.tab.dirty').waitFor();
    await panel.turn('Again.', { calls: [edit('bom.txt', 'two', 'three')] }, done);
    assert.match(model.seen.at(-1)!.results.join(), /unsaved changes/);

    await editor.button('Undo changes').click();
    assert.match(await editor.answer('Undo would replace', 'Keep These Files'), /unsaved edits/);
    await editor.sees('bom.txt: you kept it');
    await editor.screenshot('kept');
    assert.equal(read('bom.txt'), '\ufefftwo\r\n');
  });
});
