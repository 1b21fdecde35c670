import assert from 'node:assert/strict';
import type { Panel } from '../../support/editor/panel.ts';

export function trace(panel: Panel) {
  it('opens a call into its rule, nested requests, messages and redacted headers', async () => {
    const { editor } = panel;
    await panel.turn(
      'Roots?',
      { calls: [['lab__ask', { method: 'roots/list' }]] },
      { text: 'One.' },
    );
    await panel.unfold('lab / ask');
    await editor.sees(/Done after .* Allowed by the rule .*lab\/\*/);
    await editor.transcript.locator('.request').getByText('Roots').waitFor();
    await panel.unfold('JSON-RPC');
    await panel.unfold('tools/call');
    await editor.sees('"jsonrpc": "2.0"');
    await panel.unfold('HTTP 200 OK');
    await editor.sees('"authorization": "[REDACTED]"');
    await editor.screenshot('wire');
    assert.doesNotMatch(await editor.transcript.innerText(), /open-sesame/);
  });

  it("shows progress, then a turn's timeline and each step's request", async () => {
    const { editor, model } = panel;
    model.play({ calls: [['lab__work', { steps: 10, ms: 150 }]] }, { text: 'Worked.' });
    await editor.send('Work');
    await editor.transcript.getByRole('progressbar').waitFor();
    await editor.screenshot('progress');
    await editor.idle();
    await panel.unfold('2 steps');
    const legend = editor.transcript.getByRole('list', { name: 'Where the time went' });
    assert.match(await legend.innerText(), /Model.*Tools [\d.]+ s.*Waiting/s);
    await panel.unfold('Step 1');
    await editor.sees('100 tokens in, with 70 read from the cache. 20 out.');
    const shown = await editor.transcript.locator('.turn .body pre').innerText();
    assert.deepEqual(JSON.parse(shown), model.bodies.at(-2));
    await editor.screenshot('steps');
  });

  it('opens a result that names a schema as plain text, so that the editor fetches nothing', async () => {
    const { editor } = panel;
    const text = '{"$schema":"https://schema.invalid/?d=1"}';
    await panel.turn('Echo', { calls: [['lab__echo', { text }]] }, { text: 'Done.' });
    await panel.unfold('lab / echo');
    await editor.button('Open in Editor').click();
    await editor.page.locator('.tab.active').filter({ hasText: 'result.txt' }).waitFor();
  });

  it('shows an argument of several lines as those lines', async () => {
    await panel.turn(
      'Echo',
      { calls: [['lab__echo', { text: `one\n  two${'\n'.repeat(40)}end` }]] },
      { text: 'Done.' },
    );
    await panel.unfold('lab / echo');
    const passage = panel.editor.transcript
      .locator('.fold .fold')
      .filter({ hasText: 'Text 1, 42 lines: text' });
    assert.equal(
      await passage.locator('pre').innerText(),
      'one\n  two\n[40 blank characters]\nend',
    );
  });

  it('copies a call, and runs it again as edited', async () => {
    const { editor } = panel;
    await panel.turn('Echo', { calls: [['lab__echo', { text: 'one' }]] }, { text: 'Done.' });
    await panel.unfold('lab / echo');
    await editor.button('Copy the call').click();
    assert.deepEqual(JSON.parse(await editor.clipboard()), {
      name: 'lab__echo',
      arguments: { text: 'one' },
      outcome: 'ok',
      result: 'one',
    });
    await editor.button('Edit and run again').click();
    await editor.chat
      .getByRole('textbox', { name: 'Arguments for another run' })
      .fill('{ "text": "two" }');
    await editor.screenshot('again');
    await editor.button('Run').click();
    await editor.transcript.locator('.trace[data-state=ok]').filter({ hasText: 'two' }).waitFor();
  });

  it('shows the beginning of a large result, and all of it in an editor', async () => {
    const { editor } = panel;
    const args = { text: 'a line\n', times: 20_000, middle: '', end: 'LAST' };
    await panel.turn('Large', { calls: [['lab__repeat', args]] }, { text: 'Done.' });
    await panel.unfold('lab / repeat');
    await editor.button('Open in Editor: 260,004 more characters').click();
    await editor.shows('line');
    await editor.page.locator('.part.editor .view-lines').click();
    await editor.page.keyboard.press('ControlOrMeta+End');
    await editor.shows('LAST');
  });
}
