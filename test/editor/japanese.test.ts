import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { CATALOGS, readCatalog } from '../../scripts/l10n.ts';
import { auditPanel, resizePanel } from '../support/editor/audit.ts';
import { openWithClaude, screenshotFailures, type Workbench } from '../support/editor/workbench.ts';
import { anthropic } from '../support/models/anthropic.ts';
import { scripted, type Script } from '../support/models/script.ts';
import { forSuite, scratch } from '../support/scratch.ts';
import { authoredServer } from '../support/servers/authored.ts';

const NOTE = '議事録/二〇二六年/第一四半期/定例/朝会.txt';
const WRITES = `(await import('node:fs')).writeFileSync(args['場所'], '後'); return text('済');`;

/** Accents each letter and adds a third to the length, and leaves the arguments as they are. */
function pseudo(english: string) {
  const accented = english.replace(/\{\w+\}|[a-z]/gi, (part) =>
    part.length > 1 ? part : 'àƀçďéƒĝĥíĵķĺɱñóƥɋŕšţúṽŵẋýž'[parseInt(part, 36) - 10]!,
  );
  return `${accented} ${'··· '.repeat(Math.floor(english.length / 12))}`.trimEnd();
}

describe('the interface in Japanese', function () {
  this.timeout(300_000);
  let model: Script;
  let editor: Workbench;
  let folder: string;

  forSuite(async () => {
    const tool = { name: '書記', description: '記録します。' };
    folder = path.join(
      scratch({ [`案件/${NOTE}`]: '前', '案件/server.mjs': authoredServer([tool], WRITES) }),
      '案件',
    );
    model = await scripted(anthropic);
    editor = await openWithClaude(model, {
      open: folder,
      settings: { 'rootbound.language': 'ja', 'rootbound.context.date': false },
    });
  });
  screenshotFailures(() => editor);

  const script = () =>
    model.play(
      ({ tools }) => ({
        calls: [[tools.at(-1)!, { 場所: NOTE, 理由: '朝会の結果を記録するため' }]],
      }),
      {
        text: '書きました。',
      },
    );
  const note = () => fs.readFileSync(path.join(folder, NOTE), 'utf8');

  async function addServerCallAndUndo() {
    await resizePanel(editor, 280);
    await auditPanel(editor, 'ja welcome');
    assert.equal(await editor.chat.locator('main').evaluate((it) => it.scrollTop), 0);
    await editor.chat.getByRole('button', { name: /サーバーを追加/ }).click();
    await editor.step('サーバーの追加');
    await editor.screenshot('ja starters');
    await editor.type(`"${process.execPath}" server.mjs`);
    await editor.picker.getByText('サーバー名').waitFor();
    await editor.type('記録');
    await editor.pick('.vscode/mcp.json');
    await editor.dialog.waitFor();
    await editor.screenshot('ja consent');
    assert.match(
      await editor.answer('起動しますか', '起動'),
      /コマンド: .*アクセス権: ルートの読み書き、ネットワークは許可したホストのみ。/s,
    );
    await editor.node(/^記録サンドボックス内 · ツール 1 個/).waitFor();

    script();
    await editor.chat.getByRole('textbox', { name: 'メッセージ', exact: true }).waitFor();
    await editor.send('記録して');
    await editor.button('許可').waitFor();
    await auditPanel(editor, 'ja approval');
    await editor.button('許可').click();
    await editor.button('変更を元に戻す').waitFor();
    await editor.idle();
    const name = editor.transcript.locator('.argument .end');
    assert.deepEqual(
      await name.evaluate((it) => [it.textContent, it.scrollWidth <= it.clientWidth]),
      ['朝会.txt', true],
    );
    // The argument after it is either whole, or inside the row and ended by an ellipsis.
    const isTidy = await editor.transcript.locator('.argument + .argument').evaluate((it) => {
      const [own, row] = [it.getBoundingClientRect(), it.parentElement!.getBoundingClientRect()];
      const isInside = own.right <= row.right + 1 && own.top < row.bottom;
      const { display, textOverflow } = getComputedStyle(it);
      return isInside && display === 'block' && textOverflow === 'ellipsis';
    });
    assert.ok(isTidy);
    assert.equal(note(), '後');
    await editor.button('変更を元に戻す').click();
    await editor.sees(/への変更を元に戻しました。/);
    assert.equal(note(), '前');
    await editor.idle();
    await auditPanel(editor, 'ja undone');
  }

  /** Fails on any text that is untranslated or clipped. */
  async function inspectPseudoLocale() {
    const extensions = path.join(editor.profile, 'extensions');
    const installed = fs.readdirSync(extensions).find((name) => name.startsWith('rootbound.'))!;
    for (const file of Object.values(CATALOGS)) {
      // The helpers find the message box and its button by these names.
      const kept = { Message: 'メッセージ', Send: '送信' };
      const entries = Object.keys(readCatalog(file)).map((english) => [english, pseudo(english)]);
      fs.writeFileSync(
        path.join(extensions, installed, file),
        JSON.stringify({ ...Object.fromEntries(entries), ...kept }),
      );
    }
    await editor.configure({ 'rootbound.servers': { 不在: { command: '不在' } } });

    const DATA =
      /claude-[\w-]+|JSON-RPC|\d ms|[\d.]k|\.vscode|\w*\.(txt|json)|POST http\S+|tools\/call|^result$/g;
    async function inspect(name: string) {
      await editor.screenshot(`pseudo ${name}`);
      const { texts, clipped } = await editor.chat.locator('body').evaluate((body) => {
        const shown = [...body.querySelectorAll<HTMLElement>(':not(script, pre, pre *)')];
        return {
          texts: shown.flatMap((it) => [
            ...[...it.childNodes].flatMap((node) => (node instanceof Text ? node.data : [])),
            ...['title', 'aria-label', 'placeholder', 'alt'].map(
              (attribute) => it.getAttribute(attribute) ?? '',
            ),
          ]),
          clipped: shown
            .filter(
              (it) =>
                !it.closest('.unseen, .argument, .path') &&
                getComputedStyle(it).textOverflow !== 'ellipsis',
            )
            .filter(
              (it) =>
                it.getBoundingClientRect().right > innerWidth ||
                (it.matches('button') && it.scrollWidth > it.clientWidth + 1),
            )
            .map((it) => it.outerHTML.slice(0, 100)),
        };
      });
      const rows = await editor.page.locator('.part.sidebar .monaco-list-row').allInnerTexts();
      const english = [...texts, ...rows].filter((text) =>
        /[a-z]{2}/i.test(
          text
            .replace(/anthropic\//, '')
            .replace(DATA, '')
            .replace(/\buv\b/, ''),
        ),
      );
      assert.deepEqual({ english, clipped }, { english: [], clipped: [] });
    }

    script();
    await editor.send('もう一度');
    await editor.button(pseudo('Give a reason')).click();
    await editor.chat.locator('.status button[aria-expanded]').click();
    await inspect('approval');
    await editor.button(pseudo('Allow')).click();
    await editor.button(pseudo('Undo changes')).waitFor();
    const closed = editor.transcript.locator('details:not([open]) > summary');
    const bodies = editor.transcript.locator('.fold-body');
    await editor.idle();
    while ((await closed.count()) > 0) {
      const before = await bodies.count();
      await closed.first().click();
      await bodies.nth(before).waitFor({ state: 'attached' });
      await editor.loaded(pseudo('Loading…'));
    }
    await editor.node(/^記録/).click();
    await editor.page.locator('.part.sidebar [aria-level="2"]').first().waitFor();
    await inspect('trace');
    await editor.newChat();
    await inspect('welcome');
  }

  async function switchToEnglishWithoutReload() {
    await editor.openSettings();
    const { keyboard } = editor.page;
    await keyboard.press('ControlOrMeta+F');
    await editor.page.locator('.find-widget').getByRole('textbox', { name: 'Find' }).fill('"ja');
    await editor.page.locator('.find-widget').getByText('1 of 1').waitFor();
    for (const key of ['Escape', 'ArrowRight', 'Backspace', 'Backspace']) await keyboard.press(key);
    await keyboard.insertText('en');
    await keyboard.press('ControlOrMeta+S');
    await editor.chat.getByText('Ask about this workspace').waitFor();
    await editor.node(/^記録confined/).waitFor();
  }

  // These steps are one test, because the first needs a new user, and the second rewrites the catalogs.
  it('takes a new user to an undone call, leaves no text untranslated, and follows the setting', async () => {
    await addServerCallAndUndo();
    await inspectPseudoLocale();
    await switchToEnglishWithoutReload();
  });
});
