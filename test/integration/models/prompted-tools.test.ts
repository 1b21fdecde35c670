import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { textOf } from '../../../src/core/chat/events.ts';
import { startHost, type Host } from '../../support/host.ts';
import { defer, scratch, until } from '../../support/scratch.ts';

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
    assert.equal(question, 'Go.');
    assert.equal(call, READ);
    assert.match(result!, /^The tool read_file returned:\nあ\s+If that is enough/);
    assert.doesNotMatch(result!, /Japanese|It was/);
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
    assert.match(history(host).at(-1)!, /Exit code 3.*If that is enough.* It was: Go\.$/s);
  });

  it('is not told of a file that the rules hide', async () => {
    const deny = { tool: 'workspace/read_file', args: { path: 'a\\.md' }, action: 'deny' };
    const host = await start({ rules: [deny] });
    await host.turn({ text: '[search_files query=a.md]' }, { text: 'No.' });
    assert.match(results(host)[0]!, /^No matches/);
    assert.doesNotMatch(results(host)[0]!, /a\.md/);
  });

  it('has the date in its system prompt, and in a message only once it has changed', async () => {
    const host = await start();
    const zone = process.env.TZ;
    defer(() => (zone === undefined ? delete process.env.TZ : (process.env.TZ = zone)));
    const sendIn = async (zone: string, file?: { path: string }) => {
      process.env.TZ = zone;
      host.model.play({ text: 'Yes.' });
      await host.agent.send('Go.', [], file);
      return history(host).at(-1)!;
    };
    assert.equal(await sendIn('Pacific/Pago_Pago'), 'Go.');
    assert.equal(
      await sendIn('Pacific/Pago_Pago', { path: 'a.md' }),
      'The user has "a.md" open.\nGo.',
    );
    assert.match(await sendIn('Pacific/Kiritimati'), /^Today is .*Kiritimati\)\.\nGo\.$/);
    assert.equal(await sendIn('Pacific/Kiritimati'), 'Go.');
    const systems = new Set(host.model.seen.map(({ system }) => system));
    assert.equal(systems.size, 1);
    assert.match([...systems].join(), /Today is .*Pago_Pago/);
  });

  it('is reminded of read_file by a question that names a file', async () => {
    const host = await start();
    for (const [question, file] of [
      ['このdocs/手順.mdを見て', 'docs/手順.md'],
      ['What is in "a.test.json"?', 'a.test.json'],
      ['Open www.example.com, e.g. now'],
      ['Is 2.5 what list.map(f) gives?'],
    ]) {
      host.model.play({ text: 'Yes.' });
      await host.agent.send(question!);
      assert.equal(/know what is in (.*), call read_file/.exec(history(host).at(-1)!)?.[1], file);
    }
  });

  const BARE = READ.replace(/<.*>/g, '').trim();
  const INVENTED = '\nThe meeting is on Friday, and there is nothing else of note.';
  const MEANT = {
    'in tags': [READ, 1],
    'with no tags': [BARE, 1],
    'with a brace too many': [`${BARE}}`, 1],
    'after words of its own': [`Text that would help is in a.md.\n\n${BARE}`, 1],
    'after thinking of another': [
      `<think>${READ.replace('a.md', 'b.md')}\nNo, a.</think>${READ}`,
      1,
    ],
    'twice over': [`${READ}\n${READ.replace('a.md', './a.md')}`, 2],
  } as const;
  for (const provider of ['openai', 'ollama'] as const)
    for (const [how, [text, calls]] of Object.entries(MEANT))
      it(`is stopped on ${provider} when it invents the result of a call ${how}`, async () => {
        const host = await start({ provider });
        await host.turn({ text: text + INVENTED, end: 'hang' }, { text: 'Done.' });
        assert.deepEqual(results(host), Array(calls).fill('あ'));
        assert.doesNotMatch(JSON.stringify(host.agent.chat.events), /meeting|reports no usage/);
        await until(() => host.model.hanging === 0);
      });

  it('is told of a call with no tags that is not JSON, which is not shown as its answer', async () => {
    const host = await start();
    await host.turn({ text: BARE.slice(0, -3) }, { text: `${BARE}}` }, { text: 'Done.' });
    assert.deepEqual(
      host.events('result').map(({ outcome }) => outcome),
      ['error', 'ok'],
    );
  });

  it('is not penalised by Ollama for copying words, and keeps what its Modelfile sets', async () => {
    for (const tools of [false, true]) {
      const host = await start({ provider: 'ollama', override: { tools, window: 9000 } });
      await host.turn({ text: 'Yes.' });
      assert.deepEqual(host.model.bodies[0]!.options, {
        num_ctx: 9000,
        ...(!tools && { repeat_penalty: 1 }),
      });
    }
  });

  it('is read to the end if it is paid for, so that its cost counts', async () => {
    const host = await start({ override: { tools: false, price: { input: 1, output: 1 } } });
    await host.turn({ text: READ + INVENTED }, { text: 'Done.' });
    assert.deepEqual([results(host), history(host)[1]], [['あ'], READ]);
    assert.ok(host.events('reply')[0]!.usage!.cost! > 0);
  });

  it("is not stopped by a call inside a file's text, an example or a recount", async () => {
    const host = await start({ rules: [{ tool: 'workspace/write_file', action: 'allow' }] });
    const content = READ + INVENTED;
    const write = JSON.stringify({ name: 'write_file', arguments: { path: 'b.md', content } });
    await host.turn({ text: `<tool_call>\n${write}\n</tool_call>` }, { text: write + INVENTED });
    assert.equal(fs.readFileSync(path.join(host.folders[0]!, 'b.md'), 'utf8'), content);
    assert.equal(textOf(host.events('reply').at(-1)!.blocks), write + INVENTED);
    await host.turn({ text: `For example:\n${content}` });
    assert.equal(textOf(host.events('reply').at(-1)!.blocks), `For example:\n${content}`);
    assert.equal(results(host).length, 1);
  });

  it('is asked for the call alone when it has copied one from a file', async () => {
    const copied = READ.replace('a.md', 'b.md');
    const host = await start({ folders: [scratch({ 'a.md': copied, 'b.md': 'い' })] });
    await host.turn({ text: READ }, { text: copied + INVENTED }, { text: 'Done.' });
    assert.equal(history(host).at(-2), copied + INVENTED);
    assert.match(history(host).at(-1)!, /^If you meant to call read_file, reply with only/);
    assert.ok(!results(host).includes('い'));
  });

  for (const text of [
    "I'm sorry, but I don't have access to your files.",
    'I am unable to retrieve that.',
    "I'm sorry, but I can't fulfill your request.",
    '申し訳ありませんが、ファイルにアクセスすることはできません。',
  ]) {
    it(`is told once to use a tool when it says "${text}"`, async () => {
      const host = await start();
      assert.deepEqual(await host.turn({ text }, { text }), { reason: 'answered' });
      assert.deepEqual(history(host).slice(1), [
        text,
        'Use one of your tools to find out. Reply with only the tool call. search_files finds a name or keyword in all files.',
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
