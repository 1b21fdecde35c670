import assert from 'node:assert/strict';
import { excel, paragraph, pdf, word } from '../support/files/documents.ts';
import { shiftJis } from '../support/files/shift-jis.ts';
import { openWithClaude, screenshotFailures, type Workbench } from '../support/editor/workbench.ts';
import { anthropic } from '../support/models/anthropic.ts';
import { scripted, type Script } from '../support/models/script.ts';
import { forSuite, scratch } from '../support/scratch.ts';
import { MINUTES } from '../support/tasks.ts';

describe('a real workspace, in the editor', function () {
  this.timeout(120_000);
  let model: Script;
  let editor: Workbench;

  forSuite(async () => {
    model = await scripted(anthropic);
    const open = scratch({
      '議事録/19日.md': '# 朝会\nエンジニアC：遅い検索を調べた\n',
      '議事録/20日.docx': word(paragraph('朝会') + paragraph('エンジニアＣ：索引を設計した')),
      '議事録/21日.xlsx': excel([[[46043, 56], 'ｴﾝｼﾞﾆｱC', '索引を実装した']]),
      '議事録/22日.pdf': pdf('朝会', 'エンジニアC：負荷を試験した'),
      '古い/24日.txt': shiftJis('休み\r\n'),
      '議事録/23日.txt': shiftJis('エンジニアC：2.4秒から0.3秒になった\r\n'),
    });
    editor = await openWithClaude(model, { open });
  });
  beforeEach(() => editor.newChat());
  screenshotFailures(() => editor);

  it('answers the minutes question from five formats, with links that open them', async () => {
    const query = 'エンジニアC';
    model.play(
      { calls: [['search_files', { query }]] },
      ({ results }) => ({
        calls: [
          [
            'search_files',
            { query, encoding: /Set encoding, such as "(\w+)"/.exec(results[0]!)![1] },
          ],
        ],
      }),
      ({ results }) => ({ text: results[0]!.replace(/^(.*?:\d+): (.*)/gm, '- $2（出典は$1）') }),
    );
    await editor.send(MINUTES.question);
    for (const fact of [
      '検索を調べた',
      '索引を設計した',
      /1月21日.*索引を実装した/,
      '負荷を試験した',
      '0.3秒になった',
    ])
      await editor.sees(fact);
    assert.doesNotMatch(model.seen.at(-1)!.results.join(), /slower|Skipped/);

    const links = editor.chat.getByRole('log').getByRole('link');
    await links.nth(4).waitFor();
    await editor.idle();
    await links.filter({ hasText: /^議事録\/22日\.pdf:4$/ }).click();
    await editor.page.locator('.view-line', { hasText: '負荷を試験した' }).waitFor();
    await editor.screenshot('documents');
    await links.filter({ hasText: /23日\.txt:1$/ }).click();
    await editor.page.locator('.view-line', { hasText: '0.3秒になった' }).waitFor();
    const edit = { path: '議事録/23日.txt', old_text: '秒になった', new_text: '秒に縮んだ' };
    model.play({ calls: [['edit_file', edit]] }, { text: '直しました。' });
    await editor.send('直して');
    await editor.button('Allow').click();
    await editor.page.locator('.view-line', { hasText: '0.3秒に縮んだ' }).waitFor();
    await editor.screenshot('shift_jis');
    await editor.closeEditors();
  });

  it('tells the model the open file and its selected lines, unless that is left out', async () => {
    await editor.openFile('19日.md');
    await editor.page.keyboard.press('Control+A');
    const toggle = editor.button('Tell the model that 議事録/19日.md:1-2 is open');
    await toggle.waitFor();
    model.play({ text: 'One.' }, { text: 'Two.' });
    await editor.send('Explain this file');
    await editor.sees('One.');
    await editor.screenshot('context');
    await toggle.click();
    await toggle.and(editor.chat.locator('[aria-pressed=false]')).waitFor();
    await editor.send('And now?');
    await editor.sees('Two.');
    assert.deepEqual(
      model.contexts.map((text) => text.replace(/Today is .*?\)\./, 'Today.')),
      [
        '[Context: Today. The user has "議事録/19日.md" open. Selected lines: 1-2.]',
        '[Context: Today.]',
      ],
    );
  });

  it('attaches a document as text, and refuses a file that does not decode', async () => {
    await editor.input.pressSequentially('@20日');
    await editor.chat.getByRole('option', { name: /20日\.docx/ }).click();
    await editor.button('Remove 議事録/20日.docx').waitFor();
    await editor.input.pressSequentially('@24日');
    await editor.chat.getByRole('option', { name: /24日\.txt/ }).click();
    await editor.notified('Reopen with Encoding');
    model.play({ text: 'Read.' });
    await editor.send('Sum up');
    await editor.sees('Read.');
    assert.match(model.seen.at(-1)!.user.join(), /索引を設計した/);
  });
});
