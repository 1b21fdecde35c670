// What endpoints really send, each cut down to the one thing that is odd about it.
import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import { callsOf } from '../../../src/core/chat/events.ts';
import { readEvents } from '../../../src/core/models/anthropic/events.ts';
import { readReply } from '../../../src/core/models/openai/reply.ts';
import { bodyOf } from '../../../src/core/models/openai/request.ts';

describe('OpenAI-compatible endpoints', () => {
  const read = (finish_reason: string, ...deltas: object[]) =>
    readReply(
      Readable.from([
        ...deltas.map((delta) => ({ choices: [{ delta }] })),
        { choices: [{ finish_reason }] },
      ]),
      () => undefined,
    );
  const call = (name: string, more = {}) => ({ function: { name, arguments: '{"a":1}' }, ...more });
  const sentBack = (blocks: Awaited<ReturnType<typeof read>>['blocks'], host = 'localhost') =>
    bodyOf('m', host, { system: '', tools: [], messages: [{ role: 'assistant', blocks }] })
      .messages[0];

  for (const [habit, more] of [
    ['no index', {}],
    ['the same index', { index: 0 }],
  ] as const) {
    it(`may give calls ${habit}, and finish with "stop"`, async () => {
      const { blocks, finish } = await read(
        'stop',
        { tool_calls: [call('x', { id: '1', ...more })] },
        { tool_calls: [call('y', { id: '2', ...more })] },
      );
      assert.deepEqual(
        [finish, ...callsOf(blocks).map(({ name, args }) => [name, args])],
        ['complete', ['x', { a: 1 }], ['y', { a: 1 }]],
      );
    });
  }

  it('may leave the thinking in the text', async () => {
    assert.deepEqual(
      (await read('stop', { content: '<think>Hm.</th' }, { content: 'ink>\n\nYes.' })).blocks,
      [
        { type: 'thinking', text: 'Hm.' },
        { type: 'text', text: 'Yes.' },
      ],
    );
  });

  it('may leave out the opening tag', async () => {
    const types = async (content: string) =>
      (await read('stop', { content })).blocks.map(({ type }) => type);
    assert.deepEqual(await types('Hm.\n</think>\n\nYes.'), ['thinking', 'text']);
    assert.deepEqual(await types('It looks like:\n<think>\nHm.\n</think>\n'), ['text']);
  });

  it("get OpenRouter's reasoning details back whole", async () => {
    const piece = (text: string, signature = '') => ({
      reasoning: text,
      reasoning_details: [{ type: 'reasoning.text', index: 0, text, signature }],
    });
    const { blocks } = await read('stop', piece('One '), piece('two.', 'sig'));
    assert.deepEqual(sentBack(blocks), {
      role: 'assistant',
      content: '',
      reasoning_details: [{ type: 'reasoning.text', index: 0, text: 'One two.', signature: 'sig' }],
    });
  });

  it("get Gemini's thought signature back", async () => {
    const { blocks } = await read('stop', {
      tool_calls: [call('x', { extra_content: { google: { thought_signature: 'sig' } } })],
    });
    assert.match(
      JSON.stringify(sentBack(blocks, 'generativelanguage.googleapis.com')),
      /"thought_signature":"sig"/,
    );
  });

  it('get the token cap under the name that they know', () => {
    const request = { system: '', tools: [], messages: [], sampling: { maxTokens: 9 } };
    assert.deepEqual(
      [
        bodyOf('m', 'api.openai.com', request).max_completion_tokens,
        bodyOf('m', 'localhost', request).max_tokens,
      ],
      [9, 9],
    );
  });
});

describe('gateways to Claude', () => {
  it('may end their lines in any way', async () => {
    for (const end of ['\n', '\r\n', '\r']) {
      const types: string[] = [];
      const body = ['event: message_stop', 'data: {"type":"message_stop"}', '', ''].join(end);
      await readEvents(new Response(body), ({ type }) => types.push(type));
      assert.deepEqual(types, ['message_stop']);
    }
  });

  it("may cut an error's body off, and its status still counts", async () => {
    const body = new ReadableStream({ pull: (stream) => stream.error(new Error('aborted')) });
    await assert.rejects(
      readEvents(new Response(body, { status: 529 }), () => undefined),
      { status: 529 },
    );
  });
});
