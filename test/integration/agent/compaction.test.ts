import assert from 'node:assert/strict';
import { textOf } from '../../../src/core/chat/events.ts';
import { startHost, type Host } from '../../support/host.ts';
import { scratch } from '../../support/scratch.ts';
import type { Line, Step } from '../../support/models/script.ts';
import { stdioFixture } from '../../support/servers/entries.ts';

const SMALL = { window: 4000 };
const page = (letter: string) => `${letter.repeat(59)}\n`.repeat(55);
const read = (path: string): Step => ({ thinking: 'Next.', calls: [['read_file', { path }]] });
const largest = (host: Host) =>
  Math.max(...host.events('reply').map(({ estimate }) => estimate ?? 0));

describe('a large result', () => {
  it('is stored whole, given in part, and can be searched and paged to its last line', async () => {
    const host = await startHost({ servers: { s: stdioFixture() }, override: { window: 8000 } });
    const text = `${'log line '.repeat(300_000)}needle=42 ${'log line '.repeat(300_000)}\nthe end`;
    await host.turn(
      {
        calls: [
          [
            's__repeat',
            { text: 'log line ', times: 300_000, middle: 'needle=42 ', end: '\nthe end' },
          ],
        ],
      },
      { calls: [['search_result', { result: 1, query: 'NEEDLE' }]] },
      ({ results }) => ({ calls: [['read_result', { result: 1, offset: parseInt(results[0]!) }]] }),
      { text: 'It is 42.' },
    );
    const [first, second, , fourth] = host.model.seen;
    assert.equal(textOf(host.events('result')[0]!.parts), text);
    assert.deepEqual(
      [first, second].map((seen) => seen!.tools.includes('read_result')),
      [false, true],
    );
    assert.match(second!.results[0]!, /left out here.*result 1, offset \d+.*the end$/s);
    assert.match(fourth!.results[0]!, /^needle=42 .*Read on with offset \d+\.\]$/s);
    assert.equal(
      (await host.call('read_result', { result: 1, offset: text.length - 7 })).text,
      'the end',
    );
    assert.ok(largest(host) < 8000);
  });

  it('does not crowd out the small results of the same step', async () => {
    const host = await startHost({
      folders: [scratch({ big: 'あ'.repeat(30_000), small: page('s') })],
      override: { window: 8000 },
    });
    await host.turn({ calls: [...read('big').calls!, ...read('small').calls!] }, { text: 'Done.' });
    const [big, small] = host.model.seen[1]!.results;
    assert.equal(small, page('s').trim());
    assert.ok(Buffer.byteLength(big! + small) < 8200);
  });
});

describe('a window that fills', () => {
  const files = Object.fromEntries(['a', 'b', 'c', 'd', 'e'].map((name) => [name, page(name)]));

  it('folds the oldest results first, which the model can read again', async () => {
    const host = await startHost({ folders: [scratch(files)], override: SMALL });
    await host.turn(
      ...Object.keys(files).map(read),
      { calls: [['read_result', { result: 1 }]] },
      { text: 'Done.' },
    );
    assert.deepEqual(host.ending(), { reason: 'answered' });
    assert.equal(host.events('fold')[0]?.calls[0], host.events('result')[0]?.call);
    assert.deepEqual(host.events('summary'), []);
    assert.match(host.model.seen.at(-1)!.results[0]!, /^a{59}\n/);
  });

  it('summarises when folding is not enough, and keeps the whole log', async () => {
    const host = await startHost({ override: SMALL });
    const line: Line = ({ tools }) => ({ text: tools.length > 0 ? page('x') : 'We spoke of x.' });
    for (let turn = 0; turn < 8; turn++) await host.turn(line, line, line, line);

    assert.ok(host.events('summary').length > 0);
    assert.match(host.model.seen.at(-1)!.user[0]!, /summary.*\nWe spoke of x\.$/);
    assert.equal(host.events('reply').length, 8);
    assert.ok(host.model.bodies.every((body) => JSON.stringify(body).length < 4 * SMALL.window));
  });

  it("keeps the user's task and the latest results through a summary in mid-turn", async () => {
    const host = await startHost({ folders: [scratch({ a: 'あ' })], override: SMALL });
    let step = 0;
    const line: Line = ({ tools }) =>
      tools.length > 0
        ? { calls: [['read_file', { path: 'a', end_line: ++step }]], text: page('x') }
        : { text: 'Reading.' };
    host.settings.maxSteps = 6;
    await host.turn(...Array<Line>(12).fill(line));
    const { user, results } = host.model.seen.at(-1)!;
    assert.deepEqual(
      [user, results],
      [['[A summary of the conversation so far]\nReading.', 'Go.'], ['あ']],
    );
  });

  it('asks again, with more room, for a summary that was cut off', async () => {
    const host = await startHost({ override: SMALL });
    const line: Line = ({ tools, maxTokens }) =>
      tools.length > 0
        ? { text: page('x') }
        : maxTokens! < 1000
          ? { text: 'Okay, let me', end: 'length' }
          : { text: 'Of x.' };
    for (let turn = 0; turn < 5; turn++) await host.turn(...Array<Line>(8).fill(line));
    assert.equal(host.events('summary')[0]?.text, 'Of x.');
  });

  const OVERFLOWS = [
    ['anthropic', 'prompt is too long: 9000 tokens > 8000 maximum'],
    ['ollama', 'the input length exceeds the context length'],
    ['ollama', 'prompt too long; exceeded max context length'],
    ['ollama', 'the prompt is longer than the context length currently available to the model'],
    ['openai', 'Please reduce the length of the messages or completion.'],
    ['lmstudio', 'Cannot truncate prompt with n_keep (15028) >= n_ctx (7424)'],
    ['openai', "This model's maximum context length is 8192 tokens."],
    [
      'lmstudio',
      'The number of tokens to keep from the initial prompt is greater than the context length.',
    ],
  ] as const;
  for (const [provider, message] of OVERFLOWS) {
    it(`recovers when ${provider} says: ${message}`, async () => {
      const host = await startHost({ provider, folders: [scratch(files)] });
      await host.turn(read('a'), read('b'), read('c'), { status: 400, message }, { text: 'Done.' });
      const [refused, accepted] = host.model.bodies
        .slice(-2)
        .map((body) => JSON.stringify(body).length);
      assert.deepEqual(host.ending(), { reason: 'answered' });
      assert.ok(accepted! < refused! * 0.8);
    });
  }

  const FILLED = [
    ['anthropic', { stopReason: 'model_context_window_exceeded' }],
    ['openai', { stopReason: 'model_length' }],
    ['openai', { end: 'error', error: { code: 500, message: 'Context size has been exceeded.' } }],
    ['lmstudio', { end: 'length', inputTokens: 63_979 }],
    ['ollama', { end: 'length', inputTokens: 31_980 }],
  ] as const;
  for (const [provider, cut] of FILLED) {
    const filled: Step = { text: 'The files', calls: read('d').calls, ...cut };
    const override = provider === 'ollama' ? { window: 32_000 } : undefined;

    it(`in mid-reply makes room and asks again, when ${provider} says ${JSON.stringify(cut)}`, async () => {
      const host = await startHost({ provider, override, folders: [scratch(files)] });
      const ending = await host.turn(read('a'), read('b'), read('c'), filled, { text: 'Done.' });
      const [before, after] = host.model.bodies.slice(-2).map((body) => JSON.stringify(body));
      assert.deepEqual([ending, host.events('run').length], [{ reason: 'answered' }, 3]);
      assert.ok(after!.length < before!.length * 0.8);
      assert.doesNotMatch(after!, /The files/);
      assert.equal(textOf(host.events('reply')[3]!.blocks), 'The files');
      assert.match(host.notices().join(), /window filled/);
    });

    it(`with nothing to free keeps the cut reply, when ${provider} says ${JSON.stringify(cut)}`, async () => {
      const host = await startHost({ provider, override });
      assert.deepEqual(await host.turn(filled), { reason: 'length' });
      assert.equal(host.events('reply')[0]!.finish, 'length');
    });
  }

  it('in mid-reply asks again only once, since a model can write without end', async () => {
    const host = await startHost({ folders: [scratch(files)] });
    const filled = { text: 'And', ...FILLED[0][1] };
    const ending = await host.turn(read('a'), read('b'), read('c'), filled, filled);
    assert.deepEqual([ending, host.model.seen.length], [{ reason: 'length' }, 5]);
  });

  it("is not blamed for a reply that reached the model's own cap", async () => {
    const host = await startHost({ folders: [scratch(files)] });
    const ending = await host.turn(read('a'), read('b'), { text: 'One,', end: 'length' });
    assert.deepEqual([ending, host.events('fold')], [{ reason: 'length' }, []]);
  });

  it('refuses a message that cannot fit, instead of cutting it', async () => {
    const host = await startHost({ override: SMALL });
    await host.agent.send('word '.repeat(10_000));
    assert.match(JSON.stringify(host.ending()), /Your message is too large.*4,000 tokens/);
    assert.deepEqual(host.model.seen, []);
  });

  it('gives up when the provider refuses what cannot be made smaller', async () => {
    const host = await startHost();
    const ending = await host.turn({ status: 400, message: OVERFLOWS[0][1] });
    assert.match(JSON.stringify(ending), /too large for anthropic.*9000 tokens > 8000/);
  });
});

describe('the system prompt', () => {
  const systemOf = async (host: Host) => (
    await host.turn({ text: 'Hi.' }),
    host.model.seen.at(-1)!.system
  );

  it("has AGENTS.md only while the workspace is trusted, and then the user's instructions", async () => {
    const host = await startHost({
      folders: [scratch({ 'AGENTS.md': '\ufeffタブを使う。\r\nBe brief.\r\n' })],
    });
    host.settings.instructions = 'Call me Kei.';
    assert.match(await systemOf(host), /AGENTS.md:\nタブを使う。\nBe brief.\n\n.*\nCall me Kei.$/);
    host.workspace.trusted = () => false;
    assert.doesNotMatch(await systemOf(host), /Be brief/);
  });

  it('says when AGENTS.md is cut', async () => {
    const host = await startHost({
      folders: [scratch({ 'AGENTS.md': page('x') })],
      override: SMALL,
    });
    assert.ok((await systemOf(host)).length < page('x').length);
    assert.match(host.notices().join(), /AGENTS.md is too long for this model/);
  });
});
