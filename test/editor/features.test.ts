import assert from 'node:assert/strict';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { anthropic } from '../support/anthropic.ts';
import { ALLOW_ALL } from '../support/host.ts';
import { forSuite, scratch, until } from '../support/scratch.ts';
import { scripted, type Line, type Script } from '../support/script.ts';
import { everything } from '../support/servers.ts';
import { openWithClaude, screenshotFailures, type Workbench } from '../support/workbench.ts';

describe('roots, elicitation and sampling with server-everything, in the editor', function () {
  this.timeout(120_000);
  let model: Script;
  let editor: Workbench;
  let parent: string;

  forSuite(async () => {
    parent = scratch({
      'app/a.txt': 'in app',
      'a b/日本語/b.txt': 'in the second folder',
      'both.code-workspace': JSON.stringify({ folders: [{ path: 'app' }, { path: 'a b/日本語' }] }),
    });
    model = await scripted(anthropic);
    editor = await openWithClaude(model, {
      open: path.join(parent, 'both.code-workspace'),
      settings: { 'rootbound.servers': { everything }, 'rootbound.rules': ALLOW_ALL },
    });
  });
  beforeEach(() => editor.newChat());
  screenshotFailures(() => editor);

  /** Has the model call a tool. Gives a function that waits for what the server returned. */
  async function call(tool: string, args = {}, ...sampled: Line[]) {
    let result = '';
    model.play({ calls: [[tool, args]] }, ...sampled, ({ results }) => {
      result = results.join();
      return { text: 'Done.' };
    });
    await editor.send('Go');
    return () => until(() => result);
  }
  const rawIn = (text: string) => JSON.parse(text.slice(text.indexOf('{'))) as unknown;

  it('gives every folder as a root, and reads from each', async () => {
    const roots = await (await call('everything__get-roots-list'))();
    for (const folder of ['app', 'a b/日本語']) {
      assert.ok(roots.includes(pathToFileURL(path.join(parent, folder)).href), roots);
    }
    const read = await call('read_file', { path: '日本語/b.txt' });
    assert.equal(await read(), 'in the second folder');
  });

  describe('a form', () => {
    const open = async () => {
      const result = await call('everything__trigger-elicitation-request');
      await editor.step('“everything” asks: Please provide inputs');
      return result;
    };

    it('reaches the server exactly as it was entered, in all 13 fields', async () => {
      const result = await open();
      const at = (step: number) => editor.step(`(${step}/14)`);
      const toggle = (label: string) => editor.row(label).getByRole('checkbox').click();
      const ok = () => editor.picker.getByRole('button', { name: 'OK' }).click();

      await editor.type('山田 花子');
      await at(2).then(() => editor.pick('No'));
      await at(3).then(() => editor.page.keyboard.press('Enter'));
      await at(4).then(() => editor.type('not an address'));
      await editor.picker.getByText('Enter an email address').waitFor();
      await editor.screenshot('form-field');
      await editor.type('hanako@example.com');
      await at(5).then(() => editor.type(''));
      await at(6).then(() =>
        editor.page.locator('.part.editor').click({ position: { x: 300, y: 500 } }),
      );
      await editor.type('1990-04-01');
      await at(7).then(() => editor.type('101'));
      await editor.picker.getByText('Enter a whole number, 1 to 100.').waitFor();
      await editor.type('７');
      await at(8).then(() => editor.picker.getByRole('button', { name: /^Back/ }).click());
      await at(7).then(() => editor.page.keyboard.press('Enter'));
      await at(8).then(() => editor.type('2.5'));
      await at(9).then(() => editor.pick('Ross'));
      await at(10).then(() => toggle('Piano'));
      await editor.picker.getByText('2 Selected').waitFor();
      await ok();
      await at(11).then(() => editor.pick('Wonder Woman'));
      await at(12).then(() => editor.picker.getByText('1 Selected').waitFor());
      await ok();
      await at(13).then(() => editor.pick('Dogs'));
      await at(14);
      await editor.screenshot('form-review');
      await editor.pick('Boolean');
      await at(2).then(() => editor.pick('Yes'));
      await at(14).then(() => editor.pick('Submit'));

      assert.deepEqual(rawIn(await result()), {
        action: 'accept',
        content: {
          name: '山田 花子',
          check: true,
          firstLine: 'It was a dark and stormy night.',
          email: 'hanako@example.com',
          birthdate: '1990-04-01',
          integer: 7,
          number: 2.5,
          untitledSingleSelectEnum: 'Ross',
          untitledMultipleSelectEnum: ['Guitar', 'Piano'],
          titledSingleSelectEnum: 'hero-3',
          titledMultipleSelectEnum: ['fish-1'],
          legacyTitledEnum: 'pet-2',
        },
      });
    });

    it('is declined from any step', async () => {
      const result = await open();
      await editor.picker.getByRole('button', { name: 'Decline' }).click();
      assert.deepEqual(rawIn(await result()), { action: 'decline' });
    });

    it('is cancelled by Escape', async () => {
      const result = await open();
      await editor.page.keyboard.press('Escape');
      assert.deepEqual(rawIn(await result()), { action: 'cancel' });
    });

    it('closes on Stop', async () => {
      await open();
      await editor.button('Stop').click();
      await editor.picker.waitFor({ state: 'hidden' });
      await editor.sees('Stopped.');
    });
  });

  describe('a sampling request', () => {
    const ASKS = '“everything” asks to send a prompt';
    const ask = (prompt: string, ...sampled: Line[]) =>
      call('everything__trigger-sampling-request', { prompt, maxTokens: 100_000 }, ...sampled);

    it('shows who asks for what, and reaches the model only after Allow', async () => {
      const before = model.seen.length;
      const result = await ask('Write a haiku', { text: '古池や' });
      await editor.dialog.waitFor();
      await editor.screenshot('sampling-dialog');
      assert.equal(model.seen.length - before, 1);
      const said = await editor.answer(ASKS, 'Allow');
      assert.match(said, /anthropic\/claude-sonnet-5-6.*at most 4096 tokens.*Write a haiku/s);
      assert.match(await result(), /"text": "古池や"/);
      const { user, tools, maxTokens } = model.seen[before + 1]!;
      assert.deepEqual([user.length, tools, maxTokens], [1, [], 4096]);
    });

    it('never reaches the model after Deny', async () => {
      const before = model.seen.length;
      const result = await ask('Write a haiku');
      await editor.answer(ASKS, 'Deny');
      assert.match(await result(), /The user denied the sampling request/);
      assert.equal(model.seen.length - before, 2);
    });
  });
});
