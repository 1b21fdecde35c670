import assert from 'node:assert/strict';
import { PassThrough } from 'node:stream';
import { undoCalls } from '../../../src/core/agent/changes/undo.ts';
import { compactChat, parseCompact } from '../../../src/core/agent/context/compact-command.ts';
import { markdownOf } from '../../../src/core/chat/export.ts';
import { EMPTY_METER, meterAfter } from '../../../src/core/chat/meter.ts';
import { startHost, type Host, type Options } from '../../support/host.ts';
import type { Line, Step } from '../../support/models/script.ts';
import { until } from '../../support/scratch.ts';
import { carryOutPlan } from '../../../src/core/agent/plan/carry-out.ts';
import { GITHUB_TOKEN } from '../../support/tokens.ts';

const SUMMARY = '[A summary of the conversation so far]\nIn short.';
const SHORT: Step = { text: 'In short.' };

async function say(host: Host, text: string, reply: Step = { text: 'Noted.' }) {
  host.model.play(reply);
  await host.agent.send(text);
  return host.model.seen.at(-1)!.user;
}

async function begun(options?: Options) {
  const host = await startHost(options);
  await say(host, 'The rate is 8%.');
  return host;
}

function compact(host: Host, keep: string, ...lines: Line[]) {
  host.model.play(...lines);
  return compactChat(host.agent, keep);
}

describe('/compact', () => {
  it('is told from other messages, also in full-width letters', () => {
    const typed = ['/compact', ' /Compact  the paths\nand names ', '／ｃｏｍｐａｃｔ\u3000税率'];
    assert.deepEqual(typed.map(parseCompact), ['', 'the paths\nand names', '税率']);
    for (const other of ['', '/compactly', '/compact/a.ts', '/compact:prompt', 'Use /compact'])
      assert.equal(parseCompact(other), undefined);
  });

  it('replaces the whole chat for the model, also after a reload, and keeps it in the log', async () => {
    const host = await begun();
    await compact(host, 'the rate', SHORT);
    const { user, tools } = host.model.seen.at(-1)!;
    assert.match(user.join(), /The rate is 8%\..*Assistant: Noted\..*what to keep: the rate$/s);
    assert.deepEqual([tools, host.ending()], [[], { reason: 'answered' }]);
    host.reopen();
    assert.deepEqual(await say(host, 'Next.'), [SUMMARY, 'Next.']);
    assert.doesNotMatch(JSON.stringify(host.model.bodies.at(-1)), /8%|Noted/);
    assert.match(markdownOf(host.agent.chat.log), /8%.*asked for a summary.*the rate.*In short/s);
  });

  it('leaves a plan to be carried out, but only once', async () => {
    const host = await startHost();
    host.settings.readOnly = true;
    await say(host, 'How?', { text: 'Like this.' });
    await compact(host, '', SHORT);
    host.model.play({ text: 'Done.' });
    await carryOutPlan(host.agent, () => Promise.resolve(void (host.settings.readOnly = false)));
    assert.match(host.model.seen.at(-1)!.user.join(), /In short\..*Carry out the plan/s);
    await compact(host, '', SHORT);
    assert.deepEqual(host.ending(), { reason: 'answered' });
  });

  it('empties the meter, and counts its own tokens', async () => {
    const host = await startHost();
    await say(host, 'word '.repeat(30_000), { text: 'Noted.', inputTokens: 40_000 });
    await compact(host, '', SHORT);
    const { used, usage } = host.agent.chat.events.reduce(meterAfter, EMPTY_METER);
    assert.ok(used > 0 && used < 4000, String(used));
    assert.equal(usage.input, 40_100);
  });

  for (const [name, lines] of [
    ['an error', [{ status: 400, message: 'No.' }]],
    ['an empty summary', [{ text: ' ' }]],
    ['a refusal', [{ text: 'I cannot', end: 'refusal' }]],
    ['a summary that is cut off', Array<Step>(2).fill({ text: 'The ra', end: 'length' })],
  ] satisfies [string, Line[]][])
    it(`loses nothing after ${name}`, async () => {
      const host = await begun();
      await compact(host, '', ...lines);
      assert.equal(host.ending()?.reason, 'failed');
      assert.deepEqual(await say(host, 'Next.'), ['The rate is 8%.', 'Next.']);
    });

  it('asks for the same summary again on Retry', async () => {
    const host = await begun();
    await compact(host, 'the rate', { status: 400, message: 'No.' }, SHORT);
    await host.agent.resume();
    assert.deepEqual(host.model.seen[2], host.model.seen[1]);
    assert.deepEqual(await say(host, 'Next.'), [SUMMARY, 'Next.']);
  });

  it('ends on Stop, and loses nothing', async () => {
    const host = await begun();
    const running = compact(host, '', { text: 'In', end: 'hang' });
    await until(() => host.model.hanging);
    await Promise.all([host.agent.stop(), running]);
    assert.deepEqual(host.ending(), { reason: 'stopped' });
    assert.deepEqual(await say(host, 'Next.'), ['The rate is 8%.', 'Next.']);
  });

  it('has a message that is sent meanwhile wait for the summary', async () => {
    const host = await begun();
    const running = compact(host, '', SHORT, { text: 'Yes.' });
    await Promise.all([host.agent.send('Next.'), running]);
    assert.deepEqual(host.model.seen.at(-1)!.user, [SUMMARY, 'Next.']);
  });

  it('is refused during a turn, which goes on', async () => {
    const host = await startHost();
    const more = new PassThrough({ encoding: 'utf8' });
    const turn = host.turn({ text: 'Begun.', more });
    assert.throws(() => compactChat(host.agent), /A turn is running/);
    more.end();
    assert.deepEqual([await turn, host.events('compact')], [{ reason: 'answered' }, []]);
  });

  it('writes and sends nothing when there is nothing new, or too much to keep', async () => {
    const host = await startHost();
    assert.throws(() => compactChat(host.agent), /nothing new to summarise/);
    assert.equal(host.agent.chat.log.length, 0);
    await say(host, 'Hello.');
    assert.throws(() => compactChat(host.agent, 'x'.repeat(2001)), /at most 2000 characters/);
    await compact(host, '', SHORT);
    assert.throws(() => compactChat(host.agent), /nothing new to summarise/);
    assert.equal(host.model.seen.length, 2);
  });

  it('carries an earlier summary into the next', async () => {
    const host = await begun();
    await compact(host, '', { text: 'The first.' });
    await say(host, 'More.');
    await compact(host, '', SHORT);
    assert.match(host.model.seen.at(-1)!.user.join(), /The first\..*More\./s);
    assert.deepEqual(await say(host, 'Next.'), [SUMMARY, 'Next.']);
  });

  it('leaves out a message that was refused as too large', async () => {
    const host = await begun({ override: { window: 8000 } });
    await host.agent.send('huge '.repeat(20_000));
    await compact(host, '', SHORT);
    assert.doesNotMatch(host.model.seen.at(-1)!.user.join(), /huge/);
    assert.deepEqual(await say(host, 'Next.'), [SUMMARY, 'Next.']);
  });

  it('still tells the model of an undo that came before it', async () => {
    const host = await startHost({ rules: [{ tool: 'workspace/write_file', action: 'allow' }] });
    await host.call('write_file', { path: 'new.txt', content: 'A' });
    await undoCalls(host.agent, { calls: [host.events('receipt')[0]!.call] });
    await compact(host, '', SHORT);
    assert.match((await say(host, 'Next.')).join(), /In short\..*undid.*new\.txt.*Next\./s);
  });

  it('keeps a secret in its words from the log and the model', async () => {
    const host = await begun();
    await compact(host, `the token ${GITHUB_TOKEN}`, SHORT);
    const written = JSON.stringify([host.agent.chat.events, host.model.bodies]);
    assert.deepEqual(
      [written.includes('the token'), written.includes(GITHUB_TOKEN)],
      [true, false],
    );
  });
});
