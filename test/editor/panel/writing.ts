import assert from 'node:assert/strict';
import { png } from '../../support/files/images.ts';
import type { Panel } from '../../support/editor/panel.ts';
import { until } from '../../support/scratch.ts';
import { GITHUB_TOKEN } from '../../support/tokens.ts';

const CONFIRM = { key: 'Enter', isComposing: true, bubbles: true };

export function writing(panel: Panel) {
  const attached = (label: string) => panel.editor.button(`Remove ${label}`).waitFor();
  const mention = async (typed: string, option: string) => {
    await panel.editor.input.pressSequentially(typed);
    await panel.editor.chat.getByRole('option', { name: option, selected: true }).waitFor();
    await panel.editor.input.press('Enter');
  };

  it('attaches a file, the problems and a pasted image, without their secrets', async () => {
    const { editor, model } = panel;
    await editor.openFile('broken.json');
    await editor.page.locator('.squiggly-error').first().waitFor({ state: 'attached' });
    await editor.input.click();
    await mention('@ｎｏｔｅ', 'notes.txt');
    await attached('notes.txt');
    await mention('@prob', 'Problems');
    await attached('Problems');
    await editor.input.evaluate((box, data) => {
      const clipboardData = new DataTransfer();
      const bytes = Uint8Array.from(atob(data), (letter) => letter.charCodeAt(0));
      clipboardData.items.add(new File([bytes], 'image.png', { type: 'image/png' }));
      box.dispatchEvent(new ClipboardEvent('paste', { clipboardData, bubbles: true }));
    }, png(60, 40).data);
    await attached('Image 1');
    await editor.chat.locator('.chips .thumbnail img').waitFor();
    await editor.input.pressSequentially('@');
    await editor.chat.getByRole('listbox').waitFor();
    await editor.screenshot('attaching');

    await panel.turn('Look', { text: 'Seen.' });
    const sent = panel.sent.join('\n');
    assert.match(sent, /second line/);
    assert.match(sent, /broken\.json:1:8: error: Value expected/);
    assert.ok(!sent.includes(GITHUB_TOKEN));
    assert.equal(model.seen.at(-1)!.images, 1);
    await editor.transcript.locator('.thumbnail img').waitFor();
    await editor.screenshot('thumbnail');
    await panel.unfold('notes.txt');
    await editor.sees('second line');
  });

  it("has Add to Chat in the editor's and the explorer's menus, and refuses a secret file", async () => {
    const { editor } = panel;
    await editor.openFile('notes.txt');
    await editor.page.keyboard.press('ArrowDown');
    await editor.page.keyboard.press('Shift+End');
    await editor.menu(
      editor.page.locator('.part.editor .view-line').getByText('second'),
      'Add to Chat',
    );
    await attached('notes.txt:2');

    await editor.command('View: Show Explorer');
    await editor.menu(editor.node('.env'), 'Add to Chat');
    await editor.notified('".env" is a kind of file that holds secrets');
    await editor.menu(editor.node('broken.json'), 'Add to Chat');
    await attached('broken.json');
    await panel.turn('These', { text: 'Seen.' });
    assert.match(panel.sent.join(), /second line.*"a":/s);
    assert.doesNotMatch(panel.sent.join(), /first line|swordfish/);
  });

  it('attaches every selection, and shows them in the queue', async () => {
    const { editor } = panel;
    const reply = await panel.streaming('First', { text: 'Seen.' });
    await editor.openFile('【重要】第3回 定例（12月）.txt');
    for (const key of ['ControlOrMeta+A', 'Shift+Alt+I', 'Shift+Home'])
      await editor.page.keyboard.press(key);
    await editor.page.locator('.part.statusbar').getByText('5 selections').waitFor();
    await editor.input.click();
    await mention('@sel', 'Selection');
    await attached('議事録/【重要】第3回 定例（12月）.txt:5');
    await editor.input.fill('These');
    await editor.input.press('Enter');
    await editor.chat.getByRole('list', { name: 'Queued messages' }).getByText('.txt:5').waitFor();
    await editor.screenshot('queued attachments');
    reply.end();
    await editor.sees('Seen.');
    assert.deepEqual(panel.sent.join().match(/^.$/gm), ['一', '二', '三', '四', '五']);
    assert.match(JSON.stringify(panel.model.bodies.at(-1)), /Selected lines: 1, 2, 3, 4, 5\./);
  });

  it('keeps a draft through a reload, and recalls earlier messages', async () => {
    const { editor } = panel;
    await panel.turn('One', { text: 'A' });
    await panel.turn('Two', { text: 'B' });
    await mention('@price', 'price.ts');
    await attached('src/price.ts');
    await editor.input.fill('書きかけ');
    await editor.reload();
    await attached('src/price.ts');
    assert.equal(await editor.input.inputValue(), '書きかけ');
    await editor.button('Remove src/price.ts').click();

    await editor.input.fill('');
    for (const [key, text] of [
      ['ArrowUp', 'Two'],
      ['ArrowUp', 'One'],
      ['ArrowDown', 'Two'],
      ['ArrowDown', ''],
    ]) {
      await editor.input.press(key!);
      await until(async () => (await editor.input.inputValue()) === text);
    }
  });

  it('queues messages during a turn, and gives one back', async () => {
    const { editor } = panel;
    const reply = await panel.streaming('First', { text: 'Next answer.' });
    const queue = editor.chat.getByRole('list', { name: 'Queued messages' });
    for (const text of ['Second', 'Third']) {
      await editor.input.fill(text);
      await editor.input.press('Enter');
      await queue.getByText(text).waitFor();
      await until(async () => (await editor.input.inputValue()) === '');
    }
    await editor.screenshot('queue');
    await editor.button('Take back to edit').last().click();
    await until(async () => (await editor.input.inputValue()) === 'Third');
    reply.end();
    await editor.sees('Next answer.');
    assert.deepEqual(panel.sent, ['First', 'Second']);
  });

  it('edits and retries in a branch, where a conversion sends nothing, and keeps the original', async () => {
    const { editor, model } = panel;
    await panel.turn('Original', { text: 'First answer.' });
    await panel.turn('Later', { text: 'Later answer.' });
    model.play({ text: 'Second answer.' }, { text: 'Third answer.' });
    await editor.transcript.getByText('Original').hover();
    await editor.button('Edit and resend').first().click();
    const box = editor.chat.getByRole('textbox', { name: 'Edit and resend' });
    await box.fill('へんかん');
    await box.dispatchEvent('keydown', CONFIRM);
    await box.fill('変換');
    await box.press('Escape');
    await editor.chat.locator('#message:focus').waitFor();
    await editor.transcript.getByText('Original').hover();
    await editor.button('Edit and resend').first().click();
    assert.equal(await box.inputValue(), '変換');
    await editor.screenshot('editing');
    await box.press('Enter');
    await editor.sees('Second answer.');
    assert.deepEqual(panel.sent, ['変換']);
    await editor.screenshot('branch');

    await editor.idle();
    await editor.button('Open the original').click();
    await editor.sees('Later answer.');
    await editor.button('Try again in a branch').last().click();
    await editor.sees('Third answer.');
    assert.deepEqual(panel.sent, ['Original', 'Later']);
  });

  it('chooses no suggestion on the Enter of a conversion, and runs a command after a slash', async () => {
    const { editor } = panel;
    await panel.turn('Hi', { text: 'Hello.' });
    await editor.input.pressSequentially('/ne');
    await editor.chat.getByRole('option', { name: '/new' }).waitFor();
    await editor.input.dispatchEvent('keydown', CONFIRM);
    assert.equal(await editor.input.inputValue(), '/ne');
    await editor.input.press('Enter');
    await editor.chat.locator('.welcome').waitFor();
  });
}
