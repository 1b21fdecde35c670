import assert from 'node:assert/strict';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { anthropic } from '../support/models/anthropic.ts';
import { ALLOW_ALL } from '../support/host.ts';
import { forSuite, listen, scratch, until } from '../support/scratch.ts';
import { scripted, type Line, type Script, type ScriptedCall } from '../support/models/script.ts';
import { everything, filesystem, stdioFixture } from '../support/servers/entries.ts';
import { openWithClaude, screenshotFailures, type Workbench } from '../support/editor/workbench.ts';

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
      settings: {
        'rootbound.servers': { everything, filesystem, s: stdioFixture('modern') },
        'rootbound.rules': ALLOW_ALL,
      },
    });
  });
  beforeEach(async () => {
    await editor.tidy();
    await editor.newChat();
  });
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

  it('gives every folder as a root, narrows a server to some, and takes away one that is removed', async () => {
    const roots = await (await call('everything__get-roots-list'))();
    for (const folder of ['app', 'a b/日本語']) {
      assert.ok(roots.includes(pathToFileURL(path.join(parent, folder)).href), roots);
    }
    const read = await call('read_file', { path: '日本語/b.txt' });
    assert.equal(await read(), 'in the second folder');

    const reads = async (file: string) =>
      !/denied|outside/i.test(
        await (
          await call('filesystem__read_text_file', { path: path.join(parent, file) })
        )(),
      );
    const chooseRoots = async (way: string) => {
      await editor.command("Rootbound: Choose a Server's Roots");
      await editor.pick('filesystem');
      await editor.pick(way);
    };
    await chooseRoots('Some folders…');
    await editor.picker.getByText('2 Selected').waitFor();
    await editor.row('app').getByRole('checkbox').click();
    await editor.picker.getByRole('button', { name: 'OK' }).click();
    await editor.chat.getByRole('button', { name: /^MCP servers/ }).click();
    await editor.button('Roots: 日本語').waitFor();
    await editor.screenshot('roots');
    assert.deepEqual([await reads('app/a.txt'), await reads('a b/日本語/b.txt')], [false, true]);

    await chooseRoots('All folders');
    await until(() => reads('app/a.txt'));
    await editor.command('Workspaces: Remove Folder from Workspace...');
    await editor.pick('日本語');
    await editor.button('Roots: app').first().waitFor();
    await editor.chat.getByRole('button', { name: /^MCP servers/ }).click();
    assert.deepEqual([await reads('a b/日本語/b.txt'), await reads('app/a.txt')], [false, true]);
  });

  describe('a page', () => {
    const open = (args: object) => call('everything__trigger-url-elicitation', args);

    it('is fetched by nothing, and opens exactly as shown after consent', async () => {
      const visits: string[] = [];
      const site = await listen(
        (request, response) => (visits.push(request.url!), response.end('Hello')),
      );
      const result = await open({ url: `${site.url}/in?next=a%26b%3Dc` });
      await editor.dialog.waitFor();
      await editor.screenshot('page');
      assert.deepEqual(visits, []);
      assert.ok(
        (await editor.answer(`a page on ${new URL(site.url).host}`, 'Open')).includes(
          '/in?next=a%26b%3Dc',
        ),
      );
      assert.deepEqual(rawIn(await result()), { action: 'accept' });
      assert.equal(await until(() => visits[0]), '/in?next=a%26b%3Dc');
    });

    it('comes with a warning for Punycode, and can be declined', async () => {
      const result = await open({ url: 'https://xn--pple-43d.example/' });
      assert.match(
        await editor.answer('asks you to open', 'Decline'),
        /Warning: The host is Punycode/,
      );
      assert.deepEqual(rawIn(await result()), { action: 'decline' });
    });

    it('that a call requires, and the user refuses, leaves the call unrun', async () => {
      const result = await open({ url: 'https://example.invalid/', errorPath: true });
      await editor.answer('satisfy the prerequisite', 'Cancel');
      assert.match(await result(), /did not complete a step.*did not run/);
    });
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

    it('is declined from a later step', async () => {
      const result = await open();
      await editor.type('Ada');
      await editor.step('(2/14)');
      await editor.picker.getByRole('button', { name: 'Decline' }).click();
      assert.deepEqual(rawIn(await result()), { action: 'decline' });
    });

    it('is cancelled by Escape', async () => {
      const result = await open();
      await editor.page.keyboard.press('Escape');
      assert.deepEqual(rawIn(await result()), { action: 'cancel' });
    });

    it('waits for the one before it, and masks a password with a warning', async () => {
      const asking = (message: string, key: string): ScriptedCall => [
        's__ask',
        {
          method: 'elicitation/create',
          params: {
            message,
            requestedSchema: { type: 'object', properties: { [key]: { type: 'string' } } },
          },
        },
      ];
      model.play(
        { calls: [asking('First', 'name'), asking('Second', 'password')] },
        ({ results }) => ({ text: results.join() }),
      );
      await editor.send('Go');
      await editor.step('First');
      await editor.type('Hanako');
      await editor.pick('Submit');
      await editor.picker.getByText('should not ask for a password').waitFor();
      await editor.picker.locator('input[type=password]').fill('swordfish');
      await editor.screenshot('form-secret');
      await editor.page.keyboard.press('Enter');
      await editor.pick('Submit');
      await editor.sees(/"name":"Hanako".*"password":"\[REDACTED\]"/);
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

    it('does nothing when its dialog is answered after Stop', async () => {
      const before = model.seen.length;
      await ask('Write a haiku');
      await editor.dialog.waitFor();
      await editor.button('Stop').dispatchEvent('click');
      await editor.sees('Stopped.');
      await editor.answer(ASKS, 'Allow');
      await (
        await call('list_files')
      )();
      assert.equal(model.seen.length - before, 3);
    });

    it('is edited in the chat, calls for attention while hidden, and can be allowed and revoked', async () => {
      const field = (name: string) => editor.chat.getByLabel(name, { exact: true });
      const result = await ask('Write a haiku', { text: '古池や' });
      await editor.answer(ASKS, 'Review in Chat');
      await field('System prompt').fill('俳人として答える。');
      const refusal = async (name: string, text: string) => {
        await field(name).fill(text);
        assert.ok(await editor.button('Allow').isDisabled());
        return editor.transcript.getByRole('alert').innerText();
      };
      assert.match(await refusal('User', ' '), /Write a message/);
      await field('User').fill('蛙の俳句を');
      assert.match(await refusal('Token cap', '100001'), /at most 100,000 tokens/);

      await editor.page.getByRole('tab', { name: /^Explorer/ }).click();
      await editor.page.getByRole('tab', { name: /^Rootbound.*1 waiting for you/ }).waitFor();
      await editor.page
        .locator('.notification-toast')
        .getByRole('button', { name: 'Show', exact: true })
        .click();
      await field('Token cap').fill('５０');
      await field('Allow').selectOption('In this chat');
      await field('Token budget').click();
      await editor.screenshot('sampling-card');
      await editor.button('Allow').click();
      await field('Reply').fill('古池や 蛙飛び込む');
      await editor.screenshot('sampling-reply');
      await editor.button('Send Reply').click();
      assert.match(await result(), /"text": "古池や 蛙飛び込む"/);
      const { system, user, maxTokens } = model.seen.at(-2)!;
      assert.deepEqual([system, user, maxTokens], ['俳人として答える。', ['蛙の俳句を'], 50]);

      assert.match(await (await ask('Another', { text: 'Unasked.' }))(), /Unasked/);
      await editor.command('Rootbound: Review Grants');
      await editor.row('everything: sampling').getByRole('checkbox').click();
      await editor.screenshot('grants');
      await editor.picker.getByRole('button', { name: 'OK' }).click();
      const again = await ask('A third');
      await editor.answer(ASKS, 'Deny');
      assert.match(await again(), /denied/);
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
