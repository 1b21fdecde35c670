import assert from 'node:assert/strict';
import { MARKUP, type Panel } from '../../support/editor/panel.ts';
import { until } from '../../support/scratch.ts';

const CODE = 'const total = taxed(1200) + 1200; // 税込み';

export const RICH_REPLY = `消費税は**「10%」**で、src/price.ts:3 が計算します。src/none.ts は無関係です。

| 品目 | 税抜 | 税込 |
| --- | ---: | ---: |
| りんご | 1,200 | 1,320 |
| みかん | 400 | 440 |

\`\`\`ts
${CODE}
\`\`\`

詳しくは[国税庁](https://example.com/tax)へ。`;

export function reading(panel: Panel) {
  it('begins with the model, the servers and things to try', async () => {
    const { editor } = panel;
    const welcome = editor.chat.getByRole('region', { name: 'Getting started' });
    assert.match(await welcome.innerText(), /claude-.*lab, odd/s);
    await editor.input.fill('日本語で');
    await editor.button('Explain how this project is laid out').click();
    assert.equal(await editor.input.inputValue(), '日本語で\nExplain how this project is laid out');
  });

  it('shows tables, emphasis and code, which it copies and inserts, and opens paths', async () => {
    const { editor } = panel;
    const { transcript, page } = editor;
    await panel.turn('税の計算は？', { text: RICH_REPLY });
    assert.equal(await transcript.locator('strong').innerText(), '「10%」');
    assert.equal(await transcript.getByRole('row').count(), 3);
    assert.equal(await transcript.locator('.hljs-keyword').innerText(), 'const');

    await transcript.getByRole('link', { name: 'src/price.ts:3' }).press('Enter');
    await editor.shows('RATE');
    await page.locator('.part.statusbar').getByText('Ln 3, Col 1').waitFor();
    assert.deepEqual(await transcript.getByRole('link').allInnerTexts(), [
      'src/price.ts:3',
      '国税庁',
    ]);

    await transcript.locator('.code').hover();
    await editor.screenshot('reply');
    await editor.button('Copy code').click();
    assert.equal(await editor.clipboard(), CODE);
    await editor.openFile('empty.txt');
    await transcript.locator('.code').hover();
    await editor.button('Insert at the cursor').click();
    await editor.shows('税込み');
    await page.locator('.part.editor .monaco-editor.focused').waitFor();
    await editor.command('View: Revert and Close Editor');
  });

  it('links any file name, in prose, in code and in a link, also while it streams', async () => {
    const { editor } = panel;
    const name = '議事録/【重要】第3回 定例（12月）.txt';
    const links = editor.transcript.getByRole('link');
    const reply = await panel.streaming('どの議事録？');
    reply.write(`詳細は議事録/設計・開発会議.txtと${name}:2に`);
    await links.nth(1).waitFor();
    reply.end(
      `あります。\n\n- \`議事録/ガイド.txt\`\n- [定例](${name}:4)\n- [旧版](議事録/第1回 定例.txt)`,
    );
    await editor.sees('[旧版](議事録/第1回 定例.txt)');
    await editor.idle();
    await links.nth(3).waitFor();
    assert.deepEqual(await links.allInnerTexts(), [
      '議事録/設計・開発会議.txt',
      `${name}:2`,
      '議事録/ガイド.txt',
      '定例',
    ]);
    await editor.screenshot('file links');
    await links.last().click();
    await editor.shows('五');
    await editor.page.locator('.part.statusbar').getByText('Ln 4, Col 1').waitFor();
  });

  it('follows a stream until the user scrolls up, and keeps a selection', async () => {
    const { editor } = panel;
    const main = editor.chat.getByRole('main');
    const left = () => main.evaluate((it) => it.scrollHeight - it.scrollTop - it.clientHeight);
    const reply = await panel.streaming('Go on');
    reply.write(`${'A line.\n\n'.repeat(60)}Chosen words and`);
    await editor.sees('Chosen words and');
    await until(async () => (await left()) < 2);
    await editor.transcript.getByText('Chosen words and').dblclick({ position: { x: 10, y: 8 } });

    await editor.page.mouse.wheel(0, -300);
    await until(async () => (await left()) >= 299);
    const top = await main.evaluate((it) => it.scrollTop);
    reply.end(` **more**.\n\n${'Another.\n\n'.repeat(20)}The end.`);
    await editor.sees('The end.');
    await editor.idle();
    assert.equal(await main.evaluate((it) => it.scrollTop), top);
    assert.equal(await main.evaluate(() => getSelection()?.toString().trim()), 'Chosen');
  });

  it("keeps markup as text in a tool's name, a result, a dialog and a title", async () => {
    const { editor, model } = panel;
    const { page } = editor;
    const sample = {
      maxTokens: 5,
      messages: [{ role: 'user', content: { type: 'text', text: MARKUP } }],
    };
    model.play(
      ({ tools }) => ({ calls: [[tools.find((name) => name.startsWith('odd__'))!, {}]] }),
      { calls: [['lab__ask', { method: 'sampling/createMessage', params: sample }]] },
      { calls: [['lab__echo', { text: MARKUP }]] },
      { text: MARKUP },
    );
    const drawn = 'img, b, a[href^=command], a[data-href^=command], .codicon-bug';
    await editor.send(MARKUP);
    await editor.transcript.getByRole('heading', { name: `Run odd / ${MARKUP}?` }).waitFor();
    await editor.button('Allow').click();
    await editor.dialog.waitFor();
    assert.equal(await editor.dialog.locator(drawn).count(), 0);
    assert.match(await editor.answer('“lab”', 'Deny'), /<b>b<\/b> \[run\]/);
    await editor.transcript.locator('.turn').waitFor();
    await editor.idle();
    await panel.unfold('echo');
    await editor.transcript.locator('.bodies').getByText(MARKUP).waitFor();
    assert.equal(await editor.transcript.locator(drawn).count(), 0);

    await editor.command('Rootbound: Show Chats');
    await editor.picker.getByText('<b>b</b>').waitFor();
    assert.equal(await page.locator('.quick-input-widget, .pane-header').locator(drawn).count(), 0);
    await page.keyboard.press('Escape');
  });
}
