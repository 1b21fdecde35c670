// What every provider does alike. The editor's own models run this inside the extension host.
import assert from 'node:assert/strict';
import { textOf } from '../../../src/core/chat/events.ts';
import type { Fragment } from '../../../src/core/chat/live.ts';
import type { Request } from '../../../src/core/models/model.ts';
import type { Host, Options } from '../host.ts';
import { png } from '../files/images.ts';
import { scratch, until } from '../scratch.ts';
import type { ScriptedCall } from './script.ts';

const ODD_SCHEMAS = [
  {},
  { type: ['object', 'null'], properties: { any: true, none: false } },
  { oneOf: [{ required: ['a'] }, { required: ['b'] }] },
  {
    properties: { tree: { $ref: '#/$defs/node' } },
    $defs: { node: { properties: { next: { $ref: '#/$defs/node' } } } },
  },
  { properties: { code: { type: 'string', pattern: '\\d+' }, 緯度: { $ref: '#/nowhere' } } },
];

export function providerContract(start: (options?: Options) => Promise<Host>, viaEditor = false) {
  const read = (path: string): ScriptedCall => ['read_file', { path }];
  const ask = async (host: Host, request: Partial<Request>) => {
    const { signal } = new AbortController();
    const model = await host.models.open(host.settings.model, signal);
    host.model.play({ text: 'Seen.' });
    const messages = [{ role: 'user' as const, parts: [{ type: 'text' as const, text: 'Hi' }] }];
    await model.reply({ system: '', tools: [], messages, ...request }, () => undefined, signal);
    return host.model.seen[0]!;
  };

  it('streams reasoning and text, and reports usage where it can', async () => {
    const host = await start();
    const heard: Fragment[] = [];
    host.openChats.listen((change) => change.type === 'fragment' && heard.push(change.fragment));
    await host.turn({ thinking: 'あいさつを返す。それだけ。', text: 'こんにちは、世界の皆さん。' });

    assert.deepEqual(
      heard.map(({ type }) => type),
      ['thinking', 'thinking', 'text', 'text'],
    );
    const { blocks, usage } = host.events('reply')[0]!;
    assert.deepEqual(
      blocks.map((block) => 'text' in block && block.text),
      ['あいさつを返す。それだけ。', 'こんにちは、世界の皆さん。'],
    );
    assert.deepEqual([usage?.input, usage?.output], viaEditor ? [undefined, undefined] : [100, 20]);
    assert.match(host.model.seen[0]!.system, /^You are Rootbound/);
  });

  it('makes parallel calls in two steps, and gets their results in order', async () => {
    const host = await start({ folders: [scratch({ a: 'あ', b: 'い' })] });
    await host.turn(
      { thinking: 'Both.', calls: [read('a'), read('b')] },
      { calls: [read('b'), read('a')] },
      { text: 'Done.' },
    );
    assert.deepEqual(
      host.model.seen.map(({ results }) => results),
      [[], ['あ', 'い'], ['い', 'あ']],
    );
    assert.deepEqual(host.ending(), { reason: 'answered' });
  });

  it('takes images from the user and from a tool, also one that failed', async () => {
    const call = { type: 'call' as const, id: 'a', name: 'look', args: {} };
    const seen = await ask(await start(), {
      messages: [
        { role: 'user', parts: [png()] },
        { role: 'assistant', blocks: [call, { ...call, id: 'b' }] },
        {
          role: 'results',
          results: [
            { call: 'a', name: 'look', parts: [png()], isError: true },
            { call: 'b', name: 'look', parts: [png()], isError: false },
          ],
        },
      ],
    });
    assert.equal(seen.images, 3);
  });

  it('accepts odd tool schemas', async () => {
    const tools = ODD_SCHEMAS.map((schema, index) => ({
      name: `t${index}`,
      description: '\ud800',
      schema,
    }));
    assert.equal((await ask(await start(), { tools })).tools.length, tools.length);
  });

  it('caps the reply to a sampling request', async () => {
    const sampling = { maxTokens: 50, temperature: 0.5, stopSequences: ['END'] };
    assert.equal((await ask(await start(), { sampling })).maxTokens, 50);
  });

  it('closes its request on Stop, and keeps what had arrived', async () => {
    const host = await start();
    void host.turn({ text: 'Once', end: 'hang' });
    await until(() => host.agent.chat.streamingReply.length > 0);
    await host.agent.stop();
    // The editor does not tell a model's provider about a cancellation once the reply has begun.
    if (!viaEditor) await until(() => host.model.hanging === 0);
    assert.deepEqual(host.ending(), { reason: 'stopped' });
    assert.equal(textOf(host.events('reply')[0]!.blocks), 'Once');
  });

  it('runs no call from a reply that fails in mid-stream, and goes on after Retry', async () => {
    const host = await start();
    const ending = await host.turn(
      { text: 'Half', calls: [read('a')], end: 'error' },
      { text: 'Whole.' },
    );
    assert.match(JSON.stringify(ending), /broke off: Output blocked. Retry/);
    await host.agent.resume();
    assert.deepEqual([host.events('run'), host.ending()], [[], { reason: 'answered' }]);
  });

  it('names a rate limit, and a model that it does not have', async () => {
    const host = await start();
    const limited = { status: 429, message: 'Slow down' };
    assert.match(
      JSON.stringify(await host.turn(limited, limited, limited)),
      /Slow down.*Wait, then retry/,
    );
    host.settings.model += '-missing';
    assert.match(JSON.stringify(await host.turn()), /-missing.*"remedy":"model"/);
  });

  it('gives tools to a model that cannot call them natively', async () => {
    const host = await start({ folders: [scratch({ a: 'あ' })], override: { tools: false } });
    await host.turn(
      { text: '{"name": "read_file", "arguments": {"path": "a"}}' },
      { text: 'Done.' },
    );
    const { system, tools, user } = host.model.seen[1]!;
    assert.match(system, /^- read_file: .* Arguments: "path" \(string/m);
    assert.deepEqual(tools, []);
    assert.match(user.join('\n'), /The tool read_file returned:\nあ\n/);
    assert.equal(host.events('decision').length, 1);
  });
}
