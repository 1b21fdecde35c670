import assert from 'node:assert/strict';
import type { Panel } from '../../support/editor/panel.ts';
import { defer, until } from '../../support/scratch.ts';
import { RICH_REPLY } from './reading.ts';
import { auditPanel, resizePanel } from '../../support/editor/audit.ts';

const THEMES = {
  dark: 'Dark Modern',
  'high-contrast': 'Dark High Contrast',
  light: 'Light Modern',
};
const KEYS = process.platform === 'darwin' ? 'Control+Meta' : 'Control+Alt';

export function fit(panel: Panel) {
  const body = () => panel.editor.chat.locator('body');

  const resize = (width: number) => resizePanel(panel.editor, width);
  const audit = (name: string) => auditPanel(panel.editor, name);

  it('works from the keyboard, and announces approvals and whole replies', async () => {
    const { editor, model } = panel;
    const { keyboard } = editor.page;
    const announcer = editor.chat.locator('[aria-live=polite]');
    const focused = () =>
      body().evaluate(() =>
        document.hasFocus()
          ? (document.activeElement?.ariaLabel ?? document.activeElement?.textContent)
          : '',
      );
    await editor.openFile('notes.txt');
    await keyboard.press(`${KEYS}+R`);
    await until(async () => (await focused()) === 'Message');
    model.play({ calls: [['lab__instance', {}]] }, { text: 'All **done**.' });
    await keyboard.type('Go\n');
    await announcer.getByText('Approval needed to run instance of lab.').waitFor();
    await until(() => keyboard.press('Shift+Tab').then(async () => (await focused()) === 'Allow'));
    await keyboard.press('Enter');
    await announcer.getByText('All done.').waitFor();
    await until(async () => (await focused()) === 'Message');

    await panel.streaming('More');
    assert.equal((await announcer.innerText()).trim(), 'All done.');
    await keyboard.press(`${KEYS}+S`);
    await editor.idle();
    await keyboard.press(`${KEYS}+N`);
    await editor.chat.locator('.welcome').waitFor();
  });

  it('has a walkthrough, whose pictures load', async () => {
    const { editor } = panel;
    await editor.command('Welcome: Open Walkthrough...');
    await editor.pick('Get Started with Rootbound');
    const picture = editor.page.getByAltText('The empty chat, with its model and servers');
    await until(() => picture.evaluate((it: HTMLImageElement) => it.naturalWidth));
    await editor.screenshot('walkthrough');
  });

  it('has a page in the editor, whose links lead to the manual', async () => {
    const { editor } = panel;
    await editor.command('Extensions: Show Enabled Extensions');
    await editor.page.locator('.extension-list-item').filter({ hasText: 'Rootbound' }).click();
    const page = editor.page
      .locator('iframe.webview:not([src*="extensionId=rootbound"])')
      .first()
      .contentFrame()
      .frameLocator('#active-frame');
    await page
      .getByRole('heading', { name: 'Rootbound', exact: true })
      .waitFor({ timeout: 60_000 });
    await editor.screenshot('extension page');
    await page.getByRole('link', { name: 'Troubleshooting' }).click();
    const heading = page.getByRole('heading', { name: 'Troubleshooting' });
    await until(() => heading.evaluate((it) => it.getBoundingClientRect().top < innerHeight));
    await editor.closeEditors();
    await editor.showChat();
  });

  for (const [name, theme] of Object.entries(THEMES)) {
    it(`has no serious fault and no overflow at 280 px, in the ${name} theme`, async () => {
      const { editor, model } = panel;
      await editor.command('Preferences: Color Theme');
      await editor.picker.getByPlaceholder('Select Color Theme').fill(theme);
      await editor.pick(theme);
      await editor.chat.locator(`body.vscode-${name}`).waitFor();
      defer(() => resize(300));
      await resize(280);
      await editor.chat.getByRole('button', { name: /^MCP servers/ }).click();
      await audit(`${name} welcome`);
      await editor.chat.getByRole('button', { name: /^MCP servers/ }).click();

      await panel.turn(
        '税の計算はどこ？',
        {
          thinking: 'Look first.',
          calls: [
            ['lab__echo', { text: 'price' }],
            ['lab__fail', {}],
          ],
        },
        { text: `${RICH_REPLY} \`src/price.ts\`` },
      );
      await audit(`${name} reply`);
      for (const line of ['2 steps', 'Step 2', 'lab / echo', 'JSON-RPC', 'HTTP 200'])
        await panel.unfold(line);
      await editor.sees('"content-type"');
      await audit(`${name} trace`);

      model.play({ calls: [['lab__instance', {}]] });
      await editor.send('Ask me');
      await editor.button('Give a reason').click();
      await editor.input.pressSequentially('@');
      await editor.chat.getByRole('listbox').waitFor();
      await audit(`${name} approval`);
      await editor.input.fill('');
      await editor.button('Stop').click();
      await editor.idle();
      await resize(700);
      await audit(`${name} wide`);
    });
  }
}
