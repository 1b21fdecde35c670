import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { commitAll } from '../support/disk.ts';
import { Panel } from '../support/editor/panel.ts';
import { openWithClaude, screenshotFailures } from '../support/editor/workbench.ts';
import { anthropic } from '../support/models/anthropic.ts';
import { scripted, type ScriptedCall } from '../support/models/script.ts';
import { forSuite, onlyOn, scratch } from '../support/scratch.ts';

const PROJECT = {
  'tsconfig.json': '{ "compilerOptions": { "strict": true, "lib": ["es5"], "types": [] } }',
  'src/price.ts':
    '/** Adds tax. */\nexport function taxed(yen: number) {\n  return yen * 1.1;\n}\nexport class Till {\n  open() {}\n}\n',
  'src/注文.ts':
    "\ufeffimport { taxed } from './price';\r\nexport const total = taxed(100);\r\nexport const old: string = 1;\r\n",
  'broken.json': '{ "a": }\n',
  'notes.txt': 'one\n',
};

describe('planning and checking a change, in the editor', function () {
  this.timeout(240_000);
  const panel = new Panel();

  forSuite(async () => {
    panel.folder = scratch(PROJECT);
    commitAll(panel.folder);
    panel.model = await scripted(anthropic);
    panel.editor = await openWithClaude(panel.model, {
      open: panel.folder,
      allBuiltIns: true,
      settings: {
        'typescript.tsserver.useSyntaxServer': 'auto',
        'rootbound.rules': ['edit_file', 'write_file'].map((tool) => ({
          tool: `workspace/${tool}`,
          action: 'allow',
        })),
      },
    });
  });
  screenshotFailures(() => panel.editor);

  async function call(...made: ScriptedCall) {
    await panel.turn('Go on.', { calls: [made] }, { text: 'Done.' });
    return panel.model.seen.at(-1)!.results.at(-1)!;
  }
  const edit = (path: string, old_text: string, new_text: string) =>
    call('edit_file', { path, old_text, new_text });

  it('gets symbols, problems and new errors of files that are not open', async () => {
    assert.deepEqual((await call('find_symbol', { name: 'taxed' })).split('\n'), [
      'Definition (function):',
      'src/price.ts:2: export function taxed(yen: number) {',
      'References: 2',
      "src/注文.ts:1: import { taxed } from './price';",
      'src/注文.ts:2: export const total = taxed(100);',
    ]);
    assert.match(await call('find_symbol', { name: 'Till.open' }), /\(method\):\nsrc\/price.ts:6/);
    assert.equal(
      await call('get_problems', { path: 'src/注文.ts' }),
      "src/注文.ts:3:14: error: Type 'number' is not assignable to type 'string'.",
    );
    const broken = await edit('src/注文.ts', '(100)', "('100')");
    assert.match(broken, /New errors in this file:\nsrc\/注文.ts:2:28: error: Argument of type/);
    assert.doesNotMatch(broken, /:3:14/);
    assert.doesNotMatch(await edit('src/注文.ts', "('100')", '(200)'), /error|checking/i);
    const created = await call('write_file', { path: 'src/new.ts', content: 'taxed(1);\n' });
    assert.match(created, /src\/new.ts:1:1: error: Cannot find name 'taxed'/);
    assert.doesNotMatch(await edit('notes.txt', 'one', 'two'), /error|checking/i);
    assert.match(await call('get_problems', { path: 'broken.json' }), /^broken.json:1:8: error/);
    assert.equal(await panel.editor.page.locator('.part.editor .tab').count(), 0);

    await panel.editor.openFile('broken.json');
    // Problems that are published late for the old text would be taken for those of the edit.
    await panel.editor.page.locator('.squiggly-error').first().waitFor({ state: 'attached' });
    assert.match(
      await edit('broken.json', ': }', ': 1 "b": 2 }'),
      /New errors.*\n.*Expected comma/,
    );
  });

  it('plans in read-only mode, and carries the plan out in Japanese', async function () {
    onlyOn(this, 'linux');
    const { editor, model } = panel;
    await editor.newChat();
    await editor.button('Read-only mode').click();
    await editor.chat.getByText('Read-only', { exact: true }).waitFor();
    const turn = panel.turn(
      'Plan a to-do list.',
      { calls: [['run_command', { command: 'git log --format=%s; touch made' }]] },
      { text: '1. Create todo.txt.' },
    );
    await editor.sees('What you allow here holds only in read-only mode.');
    await editor.screenshot('read-only card');
    await editor.button('Allow').click();
    await turn;
    assert.match(model.seen.at(-1)!.results.at(-1)!, /^First\n.*Read-only file system/);
    await editor.button('Carry out the plan').waitFor();
    await editor.screenshot('plan');

    await editor.useLanguage('ja', { 'rootbound.readOnly': true });
    await editor.button('計画を実行').waitFor();
    await editor.screenshot('plan in Japanese');
    model.play(
      { calls: [['write_file', { path: 'todo.txt', content: '牛乳\n' }]] },
      { text: '作成しました。' },
    );
    await editor.button('計画を実行').click();
    await editor.sees('作成しました。');
    await editor.sees('計画を実行するため、読み取り専用モードをオフにしました。');
    await editor.screenshot('plan carried out');
    assert.equal(fs.readFileSync(path.join(panel.folder, 'todo.txt'), 'utf8'), '牛乳\n');
    assert.equal(await editor.button('計画を実行').count(), 0);
  });
});
