// Roots, sampling and elicitation: one suite over every transport and protocol era.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { textOf } from '../../../src/core/chat/events.ts';
import { untilAborted } from '../../../src/base/abort.ts';
import type { Page } from '../../../src/mcp/elicitation/url.ts';
import { callServerTool } from '../../../src/mcp/requests.ts';
import { startHost, type Host, type Options } from '../../support/host.ts';
import { png } from '../../support/files/images.ts';
import { forSuite, scratch, until } from '../../support/scratch.ts';
import type { Line } from '../../support/models/script.ts';
import { fixture, WIRES } from '../../support/servers/entries.ts';
import { chooseRoots } from '../../../src/core/permissions/roots.ts';

const text = (text: string) => ({ type: 'text', text });
const HAIKU = { messages: [{ role: 'user', content: text('A haiku') }], maxTokens: 100 };
const always =
  <T>(answer: T) =>
  () =>
    Promise.resolve(answer);
const formWith = (properties: object) => ({
  message: 'Who?',
  requestedSchema: { type: 'object', properties },
});

/** Has the server make a request, and gives what it got: the answer, or the text of an error. */
async function ask(host: Host, method: string, params: object, ...sampled: Line[]) {
  await host.turn({ calls: [['s__ask', { method, params }]] }, ...sampled, { text: 'Done.' });
  const { outcome, parts } = host.events('result').at(-1)!;
  return (outcome === 'ok' ? JSON.parse(textOf(parts)) : { error: textOf(parts) }) as Record<
    string,
    unknown
  >;
}

for (const [transport, era] of WIRES) {
  describe(`client features, for a ${era} server over ${transport}`, () => {
    let s: object;
    forSuite(async () => void (s = await fixture(transport, era)));
    const start = (options: Options = {}) => startHost({ ...options, servers: { s } });

    it('gives the folders as roots, as they come, narrow and go', async () => {
      const parent = scratch({ 'a b/日本語/src/x': '', 'other/x': '' });
      const root = (name: string, at: string) => ({
        name,
        uri: pathToFileURL(path.join(parent, at)).href,
      });
      const host = await start({ folders: [path.join(parent, 'a b/日本語')] });
      const roots = async () => (await ask(host, 'roots/list', {})).roots;

      assert.deepEqual(await roots(), [root('日本語', 'a b/日本語')]);
      host.folders.push(path.join(parent, 'other'));
      assert.deepEqual(await roots(), [root('日本語', 'a b/日本語'), root('other', 'other')]);
      chooseRoots(host.ledger, host.servers.named('s')!.config, [
        path.join(parent, 'a b/日本語/src'),
      ]);
      assert.deepEqual(await roots(), [root('日本語/src', 'a b/日本語/src')]);
      fs.rmSync(path.join(parent, 'a b/日本語/src'), { recursive: true });
      assert.deepEqual(await roots(), []);
    });

    it('samples text and images without the conversation, and traces it under the call', async () => {
      const host = await start({ dialogs: { confirmSampling: always('allow') } });
      const content = [
        text('What is this?'),
        { type: 'image', mimeType: 'image/png', data: png().data },
      ];
      const params = {
        messages: [{ role: 'user', content }],
        systemPrompt: 'Be brief.',
        maxTokens: 100_000,
        temperature: 1,
        includeContext: 'allServers',
      };
      assert.deepEqual(await ask(host, 'sampling/createMessage', params, { text: 'A dot.' }), {
        role: 'assistant',
        model: 'claude-sonnet-5-6',
        stopReason: 'endTurn',
        content: text('A dot.'),
      });
      assert.deepEqual(host.model.seen[1], {
        system: 'Be brief.',
        tools: [],
        user: ['What is this?'],
        results: [],
        images: 1,
        maxTokens: 4096,
      });
      const { call, usage } = host.events('request')[0]!;
      assert.deepEqual([call, usage?.output], [host.events('result')[0]?.call, 20]);
    });

    it('samples with tools, and takes their results', async () => {
      const host = await start({ dialogs: { confirmSampling: always('allow') } });
      const tools = [{ name: 'geo.天気', inputSchema: { type: 'object' } }];
      const params = { ...HAIKU, tools, toolChoice: { mode: 'required' } };
      const first = await ask(host, 'sampling/createMessage', params, ({ tools }) => ({
        calls: [[tools[0]!, { city: '東京' }]],
      }));
      const [use] = first.content as { id: string; name: string; input: object }[];
      assert.deepEqual(
        [first.stopReason, use?.name, use?.input],
        ['toolUse', 'geo.天気', { city: '東京' }],
      );

      const result = { type: 'tool_result', toolUseId: use!.id, content: [text('晴れ')] };
      const messages = [
        ...HAIKU.messages,
        { role: 'assistant', content: [use] },
        { role: 'user', content: [result] },
      ];
      const second = await ask(
        host,
        'sampling/createMessage',
        { ...HAIKU, tools, messages },
        ({ results }) => ({ text: results[0] }),
      );
      assert.deepEqual(second.content, text('晴れ'));
    });

    it('sends the request and the reply as the user edited them', async () => {
      const host = await start({ dialogs: { confirmSampling: always('review') } });
      const answer = ask(host, 'sampling/createMessage', HAIKU, { text: '古池や' });
      await host.respond({
        type: 'sampling',
        model: host.settings.model,
        maxTokens: 30,
        system: 'Edited.',
        texts: ['俳句を'],
      });
      await host.respond({ type: 'reply', text: '古池や 蛙' });
      assert.deepEqual((await answer).content, text('古池や 蛙'));
      const { system, user, maxTokens } = host.model.seen[1]!;
      assert.deepEqual([system, user, maxTokens], ['Edited.', ['俳句を'], 30]);
    });

    it('tells the server when sampling is denied', async () => {
      const host = await start({ dialogs: { confirmSampling: always('deny') } });
      assert.match(String((await ask(host, 'sampling/createMessage', HAIKU)).error), /user denied/);
      assert.equal(host.events('request')[0]?.outcome, 'declined');
    });

    it('passes on each answer to a form, and keeps a password out of the chat', async () => {
      const answers = [
        { action: 'accept', content: { name: '花子', apiKey: 'hunter"2x' } },
        { action: 'decline' },
        { action: 'cancel' },
      ] as const;
      const queue = [...answers];
      const host = await start({ dialogs: { fillForm: () => Promise.resolve(queue.shift()!) } });
      const form = () =>
        ask(
          host,
          'elicitation/create',
          formWith({ name: { type: 'string' }, apiKey: { type: 'string' } }),
        );
      assert.deepEqual(
        [await form(), await form(), await form()],
        [
          { action: 'accept', content: { name: '花子', apiKey: '[REDACTED]' } },
          ...answers.slice(1),
        ],
      );
      assert.equal(host.events('request')[0]?.detail, 'Who?\nname: 花子\napiKey: ••••••');
      assert.doesNotMatch(JSON.stringify([host.agent.chat.events, host.model.bodies]), /hunter/);
    });

    it('opens a page with consent, and makes the call again when the user has finished there', async () => {
      const opened: Page[] = [];
      const host = await start({
        dialogs: { openPage: (page) => (opened.push(page), Promise.resolve('accept')) },
      });
      const file = path.join(host.folders[0]!, 'signed-in');
      const result = host.call('s__sign_in', { file });
      await host.question();
      fs.writeFileSync(file, '');
      await host.respond({ type: 'page' });
      assert.match((await result).text, /^signed in$/m);
      assert.deepEqual(
        opened.map(({ url }) => url),
        ['https://example.com/in'],
      );
    });

    const MALFORMED = {
      'a missing tool result': [
        'sampling/createMessage',
        {
          ...HAIKU,
          messages: [
            ...HAIKU.messages,
            { role: 'assistant', content: { type: 'tool_use', id: 'a', name: 't', input: {} } },
          ],
        },
      ],
      'no messages': ['sampling/createMessage', { messages: [], maxTokens: 5 }],
      'a form with no schema': ['elicitation/create', { message: 'Well?', requestedSchema: 5 }],
      'a command as its page': [
        'elicitation/create',
        { mode: 'url', elicitationId: 'a', message: '', url: 'command:workbench.action.quit' },
      ],
    } as const;
    it('answers a malformed request with an error, and the chat goes on', async () => {
      const host = await start();
      for (const [method, params] of Object.values(MALFORMED)) {
        assert.match(String((await ask(host, method, params)).error), /malformed|invalid/i);
        assert.deepEqual(
          [host.ending(), host.events('request'), host.notices()],
          [{ reason: 'answered' }, [], []],
        );
      }
    });

    for (const [together, why] of [
      [true, /prompts waiting at once/],
      [false, /after 5 refusals/],
    ] as const) {
      it(`stops and names a server that floods prompts ${together ? 'at once' : 'one by one'}`, async () => {
        const host = await start({
          dialogs: {
            async fillForm(_, signal) {
              await (together && !signal.aborted ? once(signal, 'abort') : setImmediate());
              signal.throwIfAborted();
              return { action: 'decline' };
            },
          },
        });
        await host.call('s__nag', { times: 30, together });
        assert.match(host.notices().join(), /^"s" was stopped, because/);
        assert.match(host.notices().join(), why);
        assert.equal(host.servers.all[0]?.state.type, 'failed');
      });
    }

    if (era === 'modern') return;

    it('goes on by itself when a page completes, and ignores any other completion', async () => {
      const host = await start({ dialogs: { openPage: always('accept') } });
      const file = path.join(host.folders[0]!, 'signed-in');
      const result = host.call('s__sign_in', { file });
      await host.question();
      fs.writeFileSync(file, '');
      const [server] = host.servers.all;
      const complete = server!.listing!.tools.find(({ name }) => name === 'complete')!;
      for (const elicitationId of ['unknown', 'in', 'in']) {
        await callServerTool(
          server!,
          complete,
          { elicitationId },
          { id: '', signal: host.agent.signal, onProgress: () => undefined },
        );
        if (elicitationId !== 'unknown') continue;
        await setImmediate();
        assert.deepEqual(
          [
            host.events('request').map(({ outcome }) => outcome),
            host.agent.chat.live.questions.length,
          ],
          [['answered'], 1],
        );
      }
      assert.match((await result).text, /^signed in$/m);
      assert.deepEqual(
        [host.events('request').map(({ outcome }) => outcome), host.agent.chat.live.questions],
        [['answered', 'completed'], []],
      );
    });

    it('closes a prompt that the server withdraws', async () => {
      const folder = scratch();
      const file = path.join(folder, 'asked');
      const host = await start({
        folders: [folder],
        dialogs: {
          fillForm: (_, signal) => (
            fs.writeFileSync(file, ''),
            untilAborted(new Promise<never>(() => undefined), signal)
          ),
        },
      });
      assert.match((await host.call('s__withdraw', { file })).text, /^withdrawn$/m);
      assert.equal((await until(() => host.events('request')[0])).outcome, 'cancelled');
    });
  });
}
