import assert from 'node:assert/strict';
import { png } from '../../support/files/images.ts';
import type { Panel } from '../../support/editor/panel.ts';
import { scratch, until } from '../../support/scratch.ts';
import { GITHUB_TOKEN } from '../../support/tokens.ts';
import fs from 'node:fs';
import path from 'node:path';

const FORM = {
  method: 'elicitation/create',
  params: {
    message: 'Who are you?',
    requestedSchema: {
      type: 'object',
      properties: {
        name: { type: 'string' },
        city: { type: 'string' },
        pets: { type: 'array', items: { type: 'string', enum: ['cat', 'dog'] } },
      },
    },
  },
};

/** Nothing that the user has typed or attached is lost, or sent unasked. */
export function keeping(panel: Panel) {
  const attached = (label: string) => panel.editor.button(`Remove ${label}`).waitFor();
  const paste = (width: number, height: number) =>
    panel.editor.input.evaluate((box, data) => {
      const clipboardData = new DataTransfer();
      const bytes = Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0));
      clipboardData.items.add(new File([bytes], 'image.png', { type: 'image/png' }));
      box.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true }));
    }, png(width, height).data);
  const box = () => panel.editor.picker.locator('.quick-input-box input');
  const result = () => panel.model.seen.at(-1)!.results.join();

  it('takes a double click on Send for one click, and one on Allow for one card', async () => {
    const { editor, model } = panel;
    const call = ['lab__instance', {}] as const;
    model.play({ calls: [[...call], [...call]] }, { text: 'Answered.' });
    await editor.input.fill('Go');
    await editor.button('Send').dblclick({ delay: 100 });
    await editor.button('Allow').nth(1).waitFor();
    await editor.screenshot('two cards');
    await editor.button('Allow').first().dblclick({ delay: 150 });
    await editor.transcript.locator('.trace[data-state=ok]').waitFor();
    await editor.button('Deny').click();
    await editor.sees('Answered.');
    assert.match(result(), /^[\da-f-]{36},The user denied/);
  });

  it('holds a queued message after Stop, also when another is sent', async () => {
    const { editor } = panel;
    await panel.streaming('First');
    await editor.input.fill('Held');
    await editor.input.press('Enter');
    const queue = editor.chat.getByRole('list', { name: 'Queued messages' });
    await queue.waitFor();
    await editor.button('Stop').click();
    await editor.sees('Stopped.');
    await panel.turn('Another', { text: 'Answer.' });
    await queue.getByText('held', { exact: true }).waitFor();
    await editor.screenshot('held');
    assert.deepEqual(panel.sent, ['First', 'Another']);
  });

  it("keeps typed text through a reload that loses the page's own state", async () => {
    const { editor } = panel;
    await editor.input.fill('最後の一文字まで');
    // The editor does not get to save the page's state, as it would on its own Reload Window.
    await until(() => editor.stored('draft-text.v1.json')?.includes('最後の一文字まで'));
    await editor.page.evaluate(() => {
      IDBObjectStore.prototype.put = () => new EventTarget() as IDBRequest<IDBValidKey>;
    });
    await editor.page.reload();
    await editor.showChat();
    await until(async () => (await editor.input.inputValue()) === '最後の一文字まで');
  });

  it("keeps the draft's image when a queued one comes back, shows it, and refuses one that is too tall", async () => {
    const { editor } = panel;
    const reply = await panel.streaming('First');
    await paste(60, 40);
    await attached('Image 1');
    await editor.input.press('Enter');
    await editor.button('Take back to edit').waitFor();
    await paste(30, 20);
    await attached('Image 1');
    await editor.button('Take back to edit').click();
    await attached('Image 2');
    reply.end();

    await paste(100, 8001);
    await editor.notified('over 8000 pixels');
    await editor.button('Image 2').click();
    await editor.page.locator('.part.statusbar').getByText('60x40').waitFor();
    await editor.screenshot('image preview');
    for (const label of ['Image 1', 'Image 2']) await editor.button(`Remove ${label}`).click();
  });

  it('keeps an edit to its own card, and sends the secret that the card does not show', async () => {
    const { editor, model } = panel;
    const field = editor.chat.getByRole('textbox', { name: 'Arguments' });
    const folder = scratch();
    const ask = async (name: string) => {
      const file = path.join(folder, name);
      model.play({ calls: [['lab__mark', { file }]], ids: ['call_0'] }, { text: 'Marked.' });
      await editor.send('Go');
      await editor.button('Edit arguments').click();
    };
    await ask(`one ${GITHUB_TOKEN}`);
    await field.fill('{ "file": "left behind" }');
    await editor.button('Stop').click();
    await editor.newChat();
    await ask(`two ${GITHUB_TOKEN}`);
    assert.match(await field.inputValue(), /two \[REDACTED\]"/);
    const file = path.join(folder, 'three [REDACTED]');
    await field.fill(JSON.stringify({ flie: file }));
    await editor.button('Allow').click();
    await editor.sees('It is not clear which secret');
    assert.match(await field.inputValue(), /flie/);
    await field.fill(JSON.stringify({ file }));
    await editor.button('Allow').click();
    await editor.sees('Marked.');
    assert.deepEqual(fs.readdirSync(folder), [`three ${GITHUB_TOKEN}`]);
  });

  it('gives the keys to each box that opens, and keeps what was typed there', async () => {
    const { editor, model } = panel;
    const typedInto = async (button: string, name: string, text: string) => {
      await editor.button(button).click();
      await editor.page.keyboard.insertText(text);
      return editor.chat.getByRole('textbox', { name }).inputValue();
    };
    model.play({ calls: [['lab__instance', {}]] }, { text: 'Understood.' });
    await editor.send('Go');
    assert.equal(await typedInto('Edit arguments', 'Arguments', ' '), '{} ');
    assert.equal(await typedInto('Give a reason', 'Reason', '後で'), '後で');
    await editor.button('Deny').click();
    await editor.sees('Understood.');
    await editor.idle();
    assert.match(result(), /後で/);

    await panel.unfold('instance');
    assert.equal(await typedInto('Edit and run again', 'another run', '続き'), '{}続き');
    const again = editor.chat.getByRole('textbox', { name: 'another run' });
    await editor.transcript.locator('summary').filter({ hasText: 'instance' }).click();
    await again.waitFor({ state: 'detached' });
    await panel.unfold('instance');
    assert.equal(await again.inputValue(), '{}続き');
  });

  it('keeps an edited message when its question about undo is cancelled', async () => {
    const { editor, model } = panel;
    model.play({ calls: [['write_file', { path: 'new.txt', content: 'a' }]] }, { text: 'Made.' });
    await editor.send('Make it');
    await editor.button('Allow').click();
    await editor.button('Undo changes').waitFor();
    await editor.idle();
    await editor.transcript.getByText('Make it').hover();
    await editor.button('Edit and resend').click();
    const edit = editor.chat.getByRole('textbox', { name: 'Edit and resend' });
    await edit.fill('書き直した依頼');
    await edit.press('Enter');
    await editor.answer('Undo that first?', 'Cancel');
    assert.equal(await edit.inputValue(), '書き直した依頼');

    model.play({ text: 'Remade.' });
    await editor.button('Resend').and(editor.chat.locator('[aria-disabled=false]')).waitFor();
    await edit.press('Enter');
    await editor.answer('Undo that first?', 'Undo and Resend');
    await editor.sees('Remade.');
    assert.equal(panel.sent.at(-1), '書き直した依頼');
    await editor.button('Open the original').click();
    await editor.sees('Made.');
    assert.equal(await edit.count(), 0);
  });

  it('lets a form wait behind Quick Open with its answers, and still cancels it on Escape', async () => {
    const { editor, model } = panel;
    const waits = editor.page.locator('.part.statusbar').getByText('Rootbound waits for you');
    const displace = async (reopen = editor.button('Reopen')) => {
      await editor.page.keyboard.press('ControlOrMeta+P');
      await editor.chat.getByRole('list', { name: 'Waiting form' }).waitFor();
      await editor.page.keyboard.press('Escape');
      await editor.picker.waitFor({ state: 'hidden' });
      await editor.screenshot('waiting form');
      await reopen.click();
    };
    model.play({ calls: [['lab__ask', FORM]] }, { calls: [['lab__ask', FORM]] }, { text: 'Both.' });
    await editor.send('Go');
    await editor.step('(1/4)');
    await waits.waitFor();
    await editor.type('Ada');
    await editor.step('(2/4)');
    await box().pressSequentially('Kyo');
    await displace(waits);
    await editor.step('(2/4)');
    assert.equal(await box().inputValue(), 'Kyo');
    await editor.type('Kyoto');
    await editor.row('dog').getByRole('checkbox').click();
    await editor.picker.getByText('1 Selected').waitFor();
    await displace();
    await editor.picker.getByText('1 Selected').waitFor();
    await editor.picker.getByRole('button', { name: 'OK' }).click();
    await editor.pick('Submit');
    await editor.step('(1/4)');
    assert.match(result(), /"name":"Ada","city":"Kyoto","pets":\["dog"\]/);
    await box().press('Escape');
    await editor.sees('Both.');
    assert.match(result(), /"action":"cancel"/);
  });

  it("runs a tool by hand after the turn, and loses neither its form nor the server's", async () => {
    const { editor, model } = panel;
    model.play({ calls: [['lab__ask', FORM]] }, { text: 'Turn over.' });
    await editor.send('Go');
    await editor.step('Who are you?');
    await box().fill('Ada');
    await editor.command('Rootbound: Run a Tool');
    await editor.search('echo');
    await editor.step('Run lab / echo');
    await editor.type('by hand');
    await editor.pick('Submit');

    await editor.step('Who are you?');
    assert.equal(await box().inputValue(), 'Ada');
    await editor.screenshot('by hand waits');
    await box().press('Enter');
    await editor.step('(2/4)');
    await box().press('Enter');
    await editor.picker.getByRole('button', { name: 'OK' }).click();
    await editor.pick('Submit');
    await editor.sees('Turn over.');
    await editor.transcript.locator('pre').getByText('by hand', { exact: true }).waitFor();
    assert.match(result(), /"name":"Ada"/);
  });

  it('says why it waits for a provider, and for how long', async () => {
    const { editor, model } = panel;
    model.play({ status: 429, retryAfter: 90 });
    await editor.send('Go');
    await editor.chat.getByText('is limiting your requests (HTTP 429).').waitFor();
    await editor.chat.getByText(/Trying again in 1 min \d+ s/).waitFor();
    await editor.screenshot('rate limit');
    await editor.button('Stop').click();
    await editor.idle();
  });
}
