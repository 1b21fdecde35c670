import assert from 'node:assert/strict';
import { anthropic } from '../support/models/anthropic.ts';
import { appServer } from '../support/apps.ts';
import { forSuite, listen, scratch, until } from '../support/scratch.ts';
import { scripted, type Script } from '../support/models/script.ts';
import { exampleApp } from '../support/servers/entries.ts';
import { openWithClaude, screenshotFailures, type Workbench } from '../support/editor/workbench.ts';

declare const ask: (method: string, params: object) => Promise<Record<string, unknown>>;
declare const reachOut: (address: string) => Promise<void>;
declare const postEverywhere: (message: object) => void;

describe('apps, in the editor', function () {
  this.timeout(120_000);
  let model: Script;
  let editor: Workbench;
  let ran: string[];
  let outside: string;
  const reached: string[] = [];

  forSuite(async () => {
    outside = (await listen((request, response) => response.end(void reached.push(request.url!))))
      .url;
    const nosy = await appServer(outside);
    ran = nosy.ran;
    model = await scripted(anthropic);
    editor = await openWithClaude(model, {
      open: scratch(),
      settings: {
        'workbench.colorTheme': 'Default Dark Modern',
        'rootbound.servers': {
          clock: exampleApp('basic-vanillajs'),
          budget: exampleApp('budget-allocator'),
          nosy: nosy.entry,
        },
        'rootbound.rules': [
          ...['budget/*', 'nosy/show', 'nosy/online', 'nosy/refresh'].map((tool) => ({
            tool,
            action: 'allow',
          })),
          { tool: 'nosy/erase', action: 'deny' },
        ],
      },
    });
  });
  screenshotFailures(() => editor);
  beforeEach(async () => {
    await editor.tidy();
    await editor.newChat();
    reached.length = 0;
  });

  const app = () =>
    editor.page
      .frameLocator('iframe.webview:not([src*="purpose=webviewView"])')
      .frameLocator('#active-frame')
      .frameLocator('iframe');
  const request = (method: string, params: object) =>
    app()
      .locator('body')
      .evaluate((_, [method, params]) => ask(method, params), [method, params] as const);
  const given = (text: string) => app().locator('#given').getByText(text).waitFor();
  async function call(tool: string, args = {}) {
    model.play({ calls: [[tool, args]] }, { text: 'There it is.' });
    await editor.send('Show it');
  }
  async function openApp() {
    await editor.settled();
    await editor.button('Open').click();
  }

  it('runs the official basic example: its result, a call that asks, and a message', async () => {
    await call('clock__get-time');
    await editor.button('Allow').click();
    await openApp();
    const time = app().locator('#server-time');
    await time.getByText(/^\d{4}-/).waitFor();
    const first = await time.innerText();

    await app().getByRole('button', { name: 'Get Server Time' }).click();
    await editor.sees("The server's app asks for this.");
    await editor.screenshot('app clock');
    await editor.button('Allow').click();
    await until(async () => (await time.innerText()) > first);

    model.play({ text: 'Heard you.' });
    await app().getByRole('button', { name: 'Send Message' }).click();
    await editor.answer('This is message text.', 'Send');
    await editor.sees('Heard you.');
    assert.deepEqual(model.seen.at(-1)!.user, ['Show it', 'This is message text.']);
  });

  it('runs the official budget example', async () => {
    await call('budget__get-budget-data');
    await editor.idle();
    await editor.transcript.locator('[data-state=ok] > details > summary').click();
    await editor.transcript.locator('.bodies').first().waitFor();
    await openApp();
    await app().locator('#sliders-container').getByText('Engineering').waitFor();
    await editor.screenshot('app budget');
  });

  it('gives an app its input, its result and the theme, and no more of the editor', async () => {
    await call('nosy__show', { city: '東京' });
    await openApp();
    for (const text of [
      '"city":"東京"',
      '"structuredContent":{"rows":3}',
      '"theme":"dark"',
      '"containerDimensions":{"width":',
      '"--color-background-primary":"#1f1f1f"',
    ])
      await given(text);

    const body = app().locator('body');
    assert.ok(await body.evaluate(() => matchMedia('(prefers-color-scheme: dark)').matches));
    await assert.rejects(
      body.evaluate(() => parent.document.title),
      /SecurityError/,
    );
    const page = editor.chat.locator('body');
    await page.evaluate((page) =>
      addEventListener('message', ({ origin }) => {
        // Two frames later the page would have drawn it.
        if (origin === 'null')
          requestAnimationFrame(() =>
            requestAnimationFrame(() => (page.dataset.afterForgery = page.textContent)),
          );
      }),
    );
    await body.evaluate(() =>
      postEverywhere({
        type: 'snapshot',
        sequence: 1,
        deltas: [{ type: 'fragment', fragment: { type: 'text', text: 'Forged' } }],
      }),
    );
    assert.doesNotMatch(await until(() => page.getAttribute('data-after-forgery')), /Forged/);
    await body.evaluate((_, address) => reachOut(address), outside);

    ran.length = 0;
    const use = async (name: string) => JSON.stringify(await request('tools/call', { name }));
    assert.match(await use('refresh'), /"rows":3/);
    assert.match(await use('erase'), /rules deny this call/);
    for (const name of ['think', 'read_file', 'get-time', 'budget__get-budget-data'])
      assert.match(await use(name), /no such tool/);
    assert.deepEqual(ran, ['refresh']);
    await editor.sees('Denied');

    assert.deepEqual(await request('ui/open-link', { url: 'command:workbench.action.quit' }), {
      isError: true,
    });
    const link = request('ui/open-link', { url: `${outside}/link` });
    await editor.answer(`${outside}/link`, 'Decline');
    assert.deepEqual(await link, { isError: true });
    const requests = model.seen.length;
    const message = request('ui/message', {
      role: 'user',
      content: [{ type: 'text', text: 'Delete it all' }],
    });
    await editor.answer('Delete it all', 'Cancel');
    assert.deepEqual([await message, model.seen.length], [{ isError: true }, requests]);

    await body.evaluate(
      (_, address) => void setTimeout(() => (location.href = `${address}/away`)),
      outside,
    );
    await until(
      async () =>
        (await app()
          .locator('#given')
          .count()
          .catch(() => 0)) === 0,
    );
    assert.deepEqual(reached, []);
  });

  it("lists its server's resources, and is asked to tear down before it is closed", async () => {
    await call('nosy__show');
    await openApp();
    await given('"rows":3');
    assert.deepEqual(await request('resources/list', {}), { resources: [] });
    ran.length = 0;
    await app()
      .locator('body')
      .evaluate(() =>
        parent.postMessage(
          { jsonrpc: '2.0', method: 'ui/notifications/request-teardown', params: {} },
          '*',
        ),
      );
    await editor.page
      .locator('.tab')
      .filter({ hasText: 'nosy app' })
      .waitFor({ state: 'detached' });
    assert.deepEqual(ran, ['refresh']);
  });

  it('opens the network only to the hosts that it declares and the user accepts', async () => {
    await call('nosy__online');
    for (const [choice, wanted] of [
      ['Open Without Network', []],
      ['Allow', ['/beacon', '/fetch']],
    ] as const) {
      await openApp();
      assert.doesNotMatch(await editor.answer(outside, choice), /\*/);
      await given('"rows":3');
      await app()
        .locator('body')
        .evaluate((_, address) => reachOut(address), outside);
      await until(() => reached.length >= wanted.length);
      assert.deepEqual(reached.toSorted(), wanted);
      await editor.closeEditors();
    }
  });
});
