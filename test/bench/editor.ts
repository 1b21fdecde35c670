// The installed package, in the real editor, with the panel open.
import { setTimeout as sleep } from 'node:timers/promises';
import { anthropic } from '../support/models/anthropic.ts';
import { ALLOW_ALL } from '../support/host.ts';
import { Panel } from '../support/editor/panel.ts';
import { scratch } from '../support/scratch.ts';
import { scripted } from '../support/models/script.ts';
import { everything } from '../support/servers/entries.ts';
import { longChat } from '../support/stored.ts';
import { openWithClaude, type Workbench } from '../support/editor/workbench.ts';
import { alternately, quantile, ratio, timed } from './figures.ts';
import { startEndpoint } from './loop.ts';

const PIECE =
  'Some **words**, a path such as src/a.ts:3, と日本語。\n\n- one\n- two\n\n```ts\nconst a = f(1);\n```\n\n';
const PIECE_MS = 20;

export async function steps() {
  const endpoint = await startEndpoint(320, 20);
  const editor = await openWithClaude(await scripted(anthropic), {
    open: scratch(),
    allBuiltIns: true,
    settings: {
      'rootbound.anthropic.baseUrl': endpoint.url,
      'rootbound.servers': { s: everything },
      'rootbound.rules': ALLOW_ALL,
      'rootbound.limits.maxSteps': 1000,
      'rootbound.limits.maxTokens': 1e9,
      'rootbound.limits.maxCost': 1e9,
    },
  });
  const [turns = []] = await alternately(7, [
    async () => {
      await editor.newChat();
      await editor.send('Go.');
      await editor.chat.locator('.turn').waitFor({ timeout: 120_000 });
      return endpoint.times();
    },
  ]);
  const around = (step: number) =>
    turns.map((times) => (times[step + 20]! - times[step - 20]!) / 40);
  return [ratio('Step 300 against step 40', around(300), around(40), 'ms', ['at most', 1.5])];
}

export async function panel() {
  const panel = new Panel();
  panel.model = await scripted(anthropic);
  panel.editor = await openWithClaude(panel.model, {
    open: scratch(),
    allBuiltIns: true,
    settings: { 'rootbound.limits.maxTokens': 1e9, 'rootbound.limits.maxCost': 1e9 },
  });
  await panel.turn('Hi', { text: 'Hello.' });
  return [...(await opening(panel.editor)), ...(await streaming(panel)), ...(await typing(panel))];
}

/** From choosing it in the history until its last answer is drawn. */
async function show(editor: Workbench, title: string, turns: number) {
  await editor.newChat();
  await editor.command('Rootbound: Show Chats');
  await editor.row(title).hover();
  const drawn = editor.chat.locator('body').evaluate(
    (body, last) =>
      new Promise((resolve) => {
        new MutationObserver((_, observer) => {
          if (!body.textContent.includes(last)) return;
          observer.disconnect();
          requestAnimationFrame(() => setTimeout(resolve));
        }).observe(body, { childList: true, subtree: true });
      }),
    `Answer ${turns}`,
  );
  await sleep(500);
  return timed(() =>
    Promise.all([editor.page.mouse.down().then(() => editor.page.mouse.up()), drawn]),
  );
}

async function opening(editor: Workbench) {
  editor.store('Long', longChat(2500, 2));
  editor.store('Endless', longChat(25_000, 2));
  editor.store('Short', longChat(25, 2));
  const [long = [], endless = [], short = []] = await alternately(7, [
    () => show(editor, 'Long', 2500),
    () => show(editor, 'Endless', 25_000),
    () => show(editor, 'Short', 25),
  ]);
  return [
    ratio('Opening 10,000 messages against 100', long, short, 'ms', ['at most', 1.5]),
    ratio('Opening 100,000 messages against 100', endless, short, 'ms', ['at most', 2]),
  ];
}

async function streaming(panel: Panel) {
  const { editor } = panel;
  const body = editor.chat.locator('body');
  const devtools = await editor.page.context().newCDPSession(editor.page);
  await devtools.send('Performance.enable', { timeDomain: 'threadTicks' });
  await body.evaluate((it) =>
    addEventListener(
      'message',
      ({ data }) =>
        (it.dataset.bytes = String(Number(it.dataset.bytes ?? 0) + String(data).length)),
    ),
  );
  const used = async () => {
    const { metrics } = await devtools.send('Performance.getMetrics');
    return {
      ms: 1000 * metrics.find(({ name }) => name === 'TaskDuration')!.value,
      kb: Number(await body.getAttribute('data-bytes')) / 1000,
    };
  };
  const reply = (pieces: number) => async () => {
    await editor.newChat();
    const more = await panel.streaming('Go.');
    const before = await used();
    for (let count = 0; count < pieces; count++) await sleep(PIECE_MS, more.write(PIECE));
    more.end();
    await editor.chat.locator('.turn').waitFor();
    const after = await used();
    return { ms: after.ms - before.ms, kb: after.kb - before.kb };
  };
  const [long = [], short = []] = await alternately(3, [reply(500), reply(50)]);
  return [
    ratio(
      'Bytes to the webview, for 10 times the reply',
      long.map(({ kb }) => kb),
      short.map(({ kb }) => kb),
      'kB',
      ['at most', 12],
    ),
    ratio(
      "The webview's work, for 10 times the reply",
      long.map(({ ms }) => ms),
      short.map(({ ms }) => ms),
      'ms',
      ['at most', 12],
    ),
  ];
}

/** From each key's event until the frame after it has been drawn. */
async function typing(panel: Panel) {
  const { editor } = panel;
  editor.store('Busy', longChat(500, 2));
  await show(editor, 'Busy', 500);
  await editor.input.evaluate((box) =>
    box.addEventListener('keydown', ({ timeStamp }) =>
      requestAnimationFrame(() =>
        setTimeout(
          () =>
            (box.dataset.delays = `${box.dataset.delays ?? ''} ${performance.now() - timeStamp}`),
        ),
      ),
    ),
  );
  async function type() {
    await editor.input.evaluate((box) => delete box.dataset.delays);
    await editor.input.pressSequentially('the quick brown fox '.repeat(5), { delay: 45 });
    const delays = (await editor.input.getAttribute('data-delays'))!.trim().split(' ').map(Number);
    await editor.input.fill('');
    return quantile(delays, 0.95);
  }
  async function whileStreaming(perSecond: number) {
    const more = await panel.streaming('Go.');
    let at = 0;
    const size = (perSecond * PIECE_MS) / 1000;
    const timer = setInterval(() => {
      more.write(PIECE.repeat(3).slice(at, at + size));
      at = (at + size) % PIECE.length;
    }, PIECE_MS);
    const delay = await type().finally(() => clearInterval(timer));
    more.end();
    await editor.idle();
    return delay;
  }
  const [idle = [], fast = [], flood = []] = await alternately(3, [
    type,
    () => whileStreaming(800),
    () => whileStreaming(5000),
  ]);
  return [
    ratio(
      'Typing while 800 characters a second stream into 2,000 messages, against idle',
      fast,
      idle,
      'ms',
      ['at most', 2],
    ),
    ratio('The same at 5,000 characters a second', flood, idle, 'ms', ['at most', 2]),
  ];
}
