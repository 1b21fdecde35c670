import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import type { Panel } from '../../support/editor/panel.ts';
import { until } from '../../support/scratch.ts';
import { longChat } from '../../support/stored.ts';

export function history(panel: Panel) {
  const find = async (query: string) => {
    await panel.editor.command('Rootbound: Show Chats');
    await panel.editor.step('Chats');
    await panel.editor.picker.locator('input[type=text]').fill(query);
  };
  const press = async (title: string, button: string) => {
    await panel.editor.row(title).hover();
    await panel.editor.row(title).getByRole('button', { name: button }).click();
  };
  const statusBar = (text: string) => panel.editor.page.locator('.part.statusbar').getByText(text);

  it('searches, renames, resumes and deletes chats', async () => {
    const { editor } = panel;
    await panel.turn('Another chat', { text: 'It stays.' });
    await editor.newChat();
    await panel.turn('Fruit', { text: '旬はざくろです。' });
    await editor.newChat();
    await find('ざくろ');
    await editor.row('Fruit').getByText('旬はざくろです。').waitFor();
    await editor.screenshot('history');
    await press('Fruit', 'Rename');
    await editor.step('Rename Chat');
    await editor.type('果物');
    await editor.pick('果物');
    await editor.sees('旬はざくろです。');
    await panel.turn('And?', { text: 'Figs.' });
    assert.deepEqual(panel.sent, ['Fruit', 'And?']);

    await find('figs');
    await press('果物', 'Delete');
    await editor.answer('果物', 'Delete');
    await editor.chat.locator('.welcome').waitFor();
    await editor.picker.locator('.monaco-list-row').first().waitFor();
    assert.equal(await editor.row('果物').count(), 0);
    await editor.page.keyboard.press('Escape');
  });

  it('exports Markdown, and JSON with the trace', async () => {
    const { editor } = panel;
    await panel.turn('Export me', { calls: [['lab__echo', { text: 'heard' }]] }, { text: 'Done.' });
    const exported = async (format: string, extension: string) => {
      const file = path.join(editor.profile, `Export-me.${extension}`);
      await editor.command('Rootbound: Export Chat');
      await editor.pick(format);
      const box = editor.picker.locator('input[type=text]');
      await until(async () => (await box.inputValue()) === file);
      await editor.picker.getByRole('button', { name: 'OK' }).click();
      await editor.page.locator('.tab.active').getByText(path.basename(file)).waitFor();
      return fs.readFileSync(file, 'utf8');
    };
    assert.match(await exported('Markdown', 'md'), /Export me.*heard.*Done\./s);
    assert.match(JSON.stringify(JSON.parse(await exported('JSON', 'json'))), /tools\/call/);
  });

  it('goes on out of sight, says so in the status bar, and stops by command', async () => {
    const { editor, model } = panel;
    const more = await panel.streaming('Slow');
    await editor.newChat();
    await statusBar('Rootbound is working').waitFor();
    more.end('Finished unseen.');
    await statusBar('Rootbound is working').waitFor({ state: 'hidden' });
    await find('unseen');
    await editor.pick('Slow');
    await editor.sees('Finished unseen.');

    model.play({ calls: [['lab__instance', {}]] }, { text: 'Endless', end: 'hang' });
    await editor.send('Ask me');
    await editor.newChat();
    await editor.chat
      .getByRole('list', { name: 'Other chats' })
      .getByText('waits for you')
      .waitFor();
    await editor.screenshot('elsewhere');
    await statusBar('Rootbound waits for you').click();
    await editor.button('Allow').click();
    await editor.sees('Endless');
    await editor.command('Rootbound: Stop');
    await until(() => model.hanging === 0);
    await editor.idle();
  });

  it('opens a chat of 2,000 messages at its end, and streams into it', async () => {
    const { editor } = panel;
    await panel.turn('Hi', { text: 'Hello.' });
    editor.store('Long', longChat(500));

    await find('Question 500');
    await editor.pick('Long');
    await editor.sees('Question 500');
    assert.equal(await editor.transcript.locator('.user').count(), 34);
    await editor.button('Show earlier messages').click();
    await editor.sees('Question 433');
    (await panel.streaming('More')).end('And done.');
    await editor.sees('And done.');
  });
}
