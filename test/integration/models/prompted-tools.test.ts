import assert from 'node:assert/strict';
import { textOf } from '../../../src/core/chat/events.ts';
import { startHost, type Host } from '../../support/host.ts';
import { scratch } from '../../support/scratch.ts';

describe('a model with no native tool calling', () => {
  const READ = '<tool_call>\n{"name": "read_file", "arguments": {"path": "a.md"}}\n</tool_call>';
  const start = (options = {}) =>
    startHost({
      provider: 'openai',
      folders: [scratch({ 'a.md': 'あ' })],
      override: { tools: false },
      ...options,
    });
  const history = (host: Host) =>
    (host.model.bodies.at(-1)!.messages as { content: string }[])
      .slice(1)
      .map(({ content }) => content);
  const results = (host: Host) => host.events('result').map(({ parts }) => textOf(parts));

  it('sees its calls in the form that it is asked for, however it wrote them', async () => {
    const host = await start();
    await host.turn({ text: '[read_file path=a.md]' }, { text: 'Done.' });
    const [question, call, result] = history(host);
    assert.match(question!, /^Today is .*\.\s+Go\.$/);
    assert.equal(call, READ);
    assert.match(result!, /^The tool read_file returned:\nあ\s+If that is enough/);
    assert.doesNotMatch(result!, /Japanese/);
  });

  it('is reminded to answer a Japanese question in Japanese, unless it names a language', async () => {
    const host = await start();
    host.model.play({ text: READ }, { text: 'あ' });
    await host.agent.send('a.md を読んで');
    assert.match(history(host).at(-1)!, /in Japanese/);
    host.model.play({ text: READ }, { text: 'A.' });
    await host.agent.send('a.md を英語でまとめて');
    assert.doesNotMatch(history(host).at(-1)!, /in Japanese/);
  });

  it('is told to correct a call that failed, but not a denied one or a failing command', async () => {
    const host = await start({ rules: [{ tool: 'workspace/read_file', action: 'ask' }] });
    await host.turn({ text: READ.replace('read_file', 'cat') }, { text: 'No.' });
    assert.match(history(host).at(-1)!, /no tool named "cat".*corrected tool call/s);
    await host.answering({ type: 'deny' }, () => host.turn({ text: READ }, { text: 'No.' }));
    assert.match(history(host).at(-1)!, /If that is enough/);
    await host.answering({ type: 'call' }, () =>
      host.turn({ text: '[run_command command="exit 3"]' }, { text: 'It fails.' }),
    );
    assert.match(history(host).at(-1)!, /Exit code 3.*If that is enough/s);
  });

  it('is not told of a file that the rules hide', async () => {
    const deny = { tool: 'workspace/read_file', args: { path: 'a\\.md' }, action: 'deny' };
    const host = await start({ rules: [deny] });
    await host.turn({ text: '[search_files query=a.md]' }, { text: 'No.' });
    assert.match(results(host)[0]!, /^No matches/);
    assert.doesNotMatch(results(host)[0]!, /a\.md/);
  });

  it('is asked for the call alone when it has invented the result', async () => {
    const host = await start();
    const invented = `${READ}\nIt is empty.`;
    await host.turn({ text: invented }, { text: READ }, { text: 'Done.' });
    assert.equal(history(host)[1], invented);
    assert.match(history(host)[2]!, /^If you meant to call read_file, reply with only/);
    assert.equal(results(host).at(-1), 'あ');
  });

  for (const text of [
    "I'm sorry, but I don't have access to your files.",
    'I am unable to retrieve that.',
    '申し訳ありませんが、ファイルにアクセスすることはできません。',
  ]) {
    it(`is told once to use a tool when it says "${text}"`, async () => {
      const host = await start();
      assert.deepEqual(await host.turn({ text }, { text }), { reason: 'answered' });
      assert.deepEqual(history(host).slice(1), [
        text,
        'Use one of your tools to find out. Reply with only the tool call.',
      ]);
      assert.equal(host.events('run').length, 0);
    });
  }

  it('is left alone when it speaks of access in an answer, or after it has tried', async () => {
    const host = await start();
    await host.turn({ text: 'A 403 means that you cannot access the page.' });
    await host.turn({ text: '403 は、そのページにアクセスできないという意味です。' });
    await host.turn({ text: READ }, { text: 'I cannot read that language.' });
    assert.deepEqual(results(host), ['あ']);
  });
});
