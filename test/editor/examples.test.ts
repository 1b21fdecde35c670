import assert from 'node:assert/strict';
import { anthropic } from '../support/models/anthropic.ts';
import { forSuite, until } from '../support/scratch.ts';
import { scripted, type Line, type Script } from '../support/models/script.ts';
import { bareHttp, weather } from '../support/servers/entries.ts';
import { clothing, MINUTES, SHOPPING } from '../support/tasks.ts';
import {
  copyExamples,
  openWithClaude,
  screenshotFailures,
  type Workbench,
} from '../support/editor/workbench.ts';

describe('the example workspace, in the editor', function () {
  this.timeout(120_000);
  let model: Script;
  let editor: Workbench;

  forSuite(async () => {
    model = await scripted(anthropic);
    editor = await openWithClaude(model, {
      open: copyExamples((await weather()).url),
      settings: {
        'rootbound.servers': { bare: await bareHttp() },
        'rootbound.rules': [{ tool: '*/get_weather', action: 'allow' }],
        'rootbound.limits.maxSteps': 4,
      },
    });
    await editor.screenshot('welcome');
    model.play({ text: 'Hello.' });
    await editor.send('Hi');
    await editor.answer('“basics”', 'Start');
    await editor.answer('“analysis”', 'Start');
    await editor.answer('“weather”', 'Start');
    await editor.sees('Hello.');
  });
  beforeEach(() => editor.newChat());
  screenshotFailures(() => editor);

  it('answers the minutes question through list_files and read_file', async () => {
    model.play(...MINUTES.lines);
    await editor.send(MINUTES.question);
    await editor.sees(MINUTES.answer);
    await editor.idle();

    const traces = await editor.chat.locator('.trace[data-state=ok] .name').allInnerTexts();
    assert.deepEqual(traces, [
      'workspace / list_files',
      ...Array<string>(5).fill('workspace / read_file'),
    ]);
    assert.equal(await editor.transcript.locator('strong').first().innerText(), '1月19日：');
    assert.equal(await editor.chat.getByText('議事録のファイルを探して').count(), 0);

    await editor.chat.getByText('Thinking').click();
    await editor.sees('議事録のファイルを探して');
    await editor.chat.getByText('minutes/2026-01-22.txt').click();
    await editor.sees('"path": "minutes/2026-01-22.txt"');
    await editor.sees('朝会議事録　2026年1月22日');
    await editor.sees(/Done after [\d.]+ m?s/);
    await editor.screenshot('minutes');
  });

  it('adds up the shopping through calculator, asking before each call', async () => {
    model.play(...SHOPPING.lines);
    await editor.send(SHOPPING.question);
    await editor.sees('"operation": "multiply"');
    await editor.button('Allow').click();
    await editor.sees('"a": 384');
    await editor.screenshot('approval');
    await editor.button('Allow').click();
    await editor.sees(SHOPPING.answer);
  });

  it('tells the model when the user denies a call', async () => {
    model.play({ calls: [['basics__greeting', { name: '花子' }]] }, ({ results }) => ({
      text: `Told: ${results[0]!}`,
    }));
    await editor.send('Greet Hanako');
    await editor.button('Deny').click();
    await editor.sees('Told: The user denied this call.');
  });

  for (const server of ['weather', 'bare']) {
    it(`gives clothing advice through get_weather on the ${server} server`, async () => {
      const task = clothing(server);
      model.play(...task.lines);
      await editor.send(task.question);
      await editor.sees(task.answer);
    });
  }

  it('analyses a file through roots, a form and sampling, all under one call', async () => {
    model.play(
      { calls: [['analysis__analyse_file', {}]] },
      ({ user }) => ({ text: `要約：${user[0]!.slice(0, 16)}` }),
      ({ results }) => ({ text: results[0] }),
    );
    await editor.send('Analyse a file for me');
    await editor.button('Allow').click();
    await editor.pick('examples/minutes/2026-01-19.txt');
    await editor.pick('Detailed: every main point');
    await editor.pick('Submit');
    await editor.answer('point by point', 'Allow');
    await editor.sees('要約：朝会議事録　2026年1月19日');
    await editor.idle();
    await editor.chat.getByText('analyse_file').click();
    await editor.transcript.locator('.trace .request').first().waitFor();
    // A server that starts slowly is spoken to in the legacy era, in which its requests overlap.
    const requests = await editor.chat.locator('.trace .request .name').allInnerTexts();
    assert.deepEqual(requests.sort(), ['Elicitation', 'Roots', 'Roots', 'Sampling']);
    await editor.screenshot('analysis');
  });

  it('refuses a read outside the workspace', async () => {
    model.play({ calls: [['read_file', { path: '../secret.txt' }]] }, { text: 'I cannot.' });
    await editor.send('Read the secret');
    await editor.sees('I cannot.');
    await editor.sees('"../secret.txt" is outside the workspace');
    assert.doesNotMatch(JSON.stringify(model.bodies), /launch codes/);
  });

  it('stops an endless loop at the cap, and goes on after Continue', async () => {
    const before = model.seen.length;
    model.play(
      ...Array.from({ length: 5 }, (_, n): Line => ({
        calls: [['search_files', { query: `q${n}` }]],
      })),
      { text: 'Found it.' },
    );
    await editor.send('Search for ever');
    await editor.sees('Paused at the limit of 4 steps.');
    assert.equal(model.seen.length - before, 4);
    await editor.screenshot('cap');
    await editor.button('Continue').click();
    await editor.sees('Found it.');
  });

  it('ends the stream on Stop, and the next message works', async () => {
    model.play(
      { thinking: 'Hm.', text: 'Once upon a time', end: 'hang' },
      { text: 'Short version.' },
    );
    await editor.send('Tell a story');
    await editor.sees('Once upon a time');
    await editor.button('Stop').click();
    await editor.sees('Stopped.');
    await until(() => model.hanging === 0);
    await editor.send('Shorter');
    await editor.sees('Short version.');
    await editor.sees('Once upon a time');
  });

  it('keeps HTML, command links and remote images in a reply as text', async () => {
    const text =
      '<img src=x onerror=alert(1)> [run](command:workbench.action.quit) ![p](https://example.com/p.png) $(bug)';
    model.play({ text });
    await editor.send('<b>hi</b>');
    await editor.sees('[run](command:workbench.action.quit)');
    await editor.sees('<b>hi</b>');
    assert.equal(
      await editor.transcript.locator('img, b, a[href^=command], .codicon-bug').count(),
      0,
    );
    const policy = await editor.chat
      .locator('meta[http-equiv=Content-Security-Policy]')
      .getAttribute('content');
    assert.match(policy!, /^default-src 'none'; script-src 'nonce-/);
  });

  it('sends on Enter, but not on Shift+Enter or the Enter that confirms a conversion', async () => {
    model.play({ text: 'Got it.' });
    await editor.input.fill('にほんご');
    await editor.input.dispatchEvent('keydown', { key: 'Enter', isComposing: true, bubbles: true });
    await editor.input.press('Shift+Enter');
    await editor.input.pressSequentially('second line');
    await editor.input.press('Enter');
    await editor.sees('Got it.');
    assert.deepEqual(model.seen.at(-1)!.user, ['にほんご\nsecond line']);
  });

  it('keeps a waiting approval while the panel is hidden', async () => {
    model.play(
      { calls: [['basics__greeting', { name: '花子', language: 'ja' }]] },
      ({ results }) => ({ text: results[0] }),
    );
    await editor.send('Greet Hanako');
    await editor.button('Allow').waitFor();
    await editor.page.getByRole('tab', { name: /^Explorer/ }).click();
    await editor.input.waitFor({ state: 'hidden' });
    await editor.showChat();
    await editor.button('Allow').click();
    await editor.sees('こんにちは、花子さん！');
  });

  it('brings the chat back after a reload, and goes on without asking for consent again', async () => {
    model.play(
      ...MINUTES.lines,
      { calls: [['basics__greeting', { name: 'C' }]] },
      { text: 'Still here.' },
    );
    await editor.send(MINUTES.question);
    await editor.sees(MINUTES.answer);
    await editor.send('Greet C');
    await editor.button('Allow').waitFor();

    await editor.reload();
    await editor.sees(MINUTES.answer);
    await editor.send('Are you there?');
    await editor.sees('Still here.');
    assert.deepEqual(model.seen.at(-1)!.user, [MINUTES.question, 'Greet C', 'Are you there?']);
    assert.ok(model.seen.at(-1)!.tools.includes('basics__calculator'));
  });
});
