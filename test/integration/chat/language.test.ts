import assert from 'node:assert/strict';
import path from 'node:path';
import { phrase } from '../../../src/base/l10n/phrase.ts';
import { describePolicy } from '../../../src/mcp/effective-policy.ts';
import { localize } from '../../../src/base/l10n/translate.ts';
import { consentText } from '../../../src/core/servers/consent-text.ts';
import { chooseAccess } from '../../../src/core/permissions/choose-access.ts';
import type { Chat } from '../../../src/core/chat/chat.ts';
import { textOf } from '../../../src/core/chat/events.ts';
import { bodiesOf, previewsOf } from '../../../src/extension/panel/bodies.ts';
import { Feed } from '../../../src/extension/panel/feed.ts';
import { initialState, reduce } from '../../../src/webview/reducer.ts';
import type { ScriptedCall } from '../../support/models/script.ts';
import { startHost } from '../../support/host.ts';
import { useJapanese } from '../../support/language.ts';
import { scratch } from '../../support/scratch.ts';
import { bareHttp } from '../../support/servers/entries.ts';
import { generatedTools } from '../../support/generated-tools.ts';

/** Gives the last call's result as the page has it: under the collapsed row, and when opened. */
function shownOf(chat: Chat) {
  let state = initialState;
  new Feed((message) => {
    if ('deltas' in message) state = reduce(state, message);
  }).snapshot(chat, {});
  const { call, result } = state.items.findLast((item) => item.type === 'trace')!;
  const bodies = previewsOf(bodiesOf(chat, { type: 'result', call: call.id }));
  return { brief: textOf(result!.parts), opened: textOf(bodies.map(({ part }) => part)) };
}

describe('a failed call in Japanese', () => {
  const SECRET = 'hunter2-hunter2';
  const FILES = {
    a: 'one two\none two\n',
    key: `key=${SECRET}\n`,
    slow: `${'a'.repeat(50)}!`,
    jis: '\x1b$B$"\x1b(B',
    sjis: Buffer.from('82a00a', 'hex'),
  };
  const edit = (path: string, old_text: string, new_text = 'x'): ScriptedCall => [
    'edit_file',
    { path, old_text, new_text },
  ];
  const ERRORS: [ScriptedCall, english: string | RegExp, japanese: RegExp][] = [
    [
      ['ReadFile', {}],
      'There is no tool named "ReadFile". Did you mean read_file? Call it by that name.',
      /というツールはありません。read_file のことですか/,
    ],
    [['zzz', {}], /^There is no tool named "zzz"\. The tools are: \w.*\w\.$/, /使用できるツール: /],
    [
      ['read_file', { path: 'a', zzz: 1 }],
      /^The tool did not run\. Correct the arguments and call it again:\n- There is no "zzz"\. Leave it out\.\nIts arguments: \{.*\}$/,
      /^ツールは.*\n- "zzz" という引数は.*\nこのツールの引数: /,
    ],
    [
      ['read_file', { path: 'a', start_line: 2, end_line: 1 }],
      'end_line must not come before start_line.',
      /以降の行/,
    ],
    [['read_file', { path: 'a', start_line: 9 }], '"a" has only 2 lines.', /2 行しかありません/],
    [
      ['read_file', { path: 'both' }],
      /^"both" could be "[^"]+\/both" or "[^"]+\/both"\. Say which\.$/,
      /複数の候補.* または /,
    ],
    [
      edit('jis', 'B'),
      /^"[^"]*jis" is in ISO-2022-JP, which the editor cannot write\. Convert it with iconv first\.$/,
      /先に iconv で/,
    ],
    [
      edit('sjis', 'あ'),
      'The encoding of "sjis" is not known, so only ASCII text can be written to it, and not right after a character that is not ASCII. Read it with read_file and its encoding, such as "shift_jis", and try again. Or ask the user to set files.encoding.',
      /エンコードが不明/,
    ],
    [
      edit('a', 'one'),
      'old_text matches 2 times, in lines 1, 2. Add the lines around it so that it matches once, or set replace_all.',
      /2 か所に一致します \(行: 1, 2\)/,
    ],
    [
      edit('a', 'one  two'),
      'old_text was not found. It has to match exactly, spaces included. The nearest text is:\none two',
      /最も近いテキスト:\none two$/,
    ],
    [
      edit('key', '[REDACTED]'),
      'old_text has [REDACTED], which stands for a secret that the file holds. Choose text before or after it.',
      /伏せたものです/,
    ],
    [
      edit('key', SECRET, '[REDACTED]'),
      'new_text would put [REDACTED] in place of a real value.',
      /置き換わって/,
    ],
    [
      ['write_file', { path: 'key', content: '[REDACTED]' }],
      'The content has [REDACTED], which would overwrite a real value. Use edit_file on the parts around it.',
      /上書きされて/,
    ],
    [
      ['search_files', { query: 'a', include: '{a,b}'.repeat(8) }],
      'The glob stands for more than 200 patterns.',
      /200 個を超えます/,
    ],
    // This error is thrown on the reader's thread.
    [
      ['search_files', { query: '^(a+)+$', regex: true }],
      'The pattern is too slow. Use a simpler one.',
      /時間がかかりすぎます/,
    ],
    [['read_result', { result: 9 }], 'There is no result 9.', /9 番の結果/],
  ];
  for (const [call, english, japanese] of ERRORS)
    it(`is English for the model and Japanese on the page: ${JSON.stringify(call)}`, async () => {
      useJapanese();
      const isAmbiguous = JSON.stringify(call).includes('both');
      const folders = isAmbiguous
        ? [scratch({ both: '' }), scratch({ both: '' })]
        : [scratch(FILES)];
      const host = await startHost({ folders });
      host.secrets.add(SECRET);
      const { text } = await host.call(...call);
      if (typeof english === 'string') assert.equal(text, english);
      else assert.match(text, english);
      const { brief, opened } = shownOf(host.agent.chat);
      assert.match(brief, japanese);
      assert.equal(brief, opened.slice(0, 400));
    });

  it("keeps the user's own words in a denial", async () => {
    useJapanese();
    const host = await startHost({ rules: [] });
    const { text } = await host.answering({ type: 'deny', reason: 'Not {now}' }, () =>
      host.call('write_file', { path: 'a', content: '1' }),
    );
    assert.equal(text, 'The user denied this call. They say: Not {now}');
    assert.equal(shownOf(host.agent.chat).opened, 'この呼び出しは拒否されました。 理由: Not {now}');
  });

  it('quotes arguments that are not JSON', async () => {
    useJapanese();
    const host = await startHost({ provider: 'openai' });
    const { text } = await host.call('read_file', '[1]');
    assert.equal(
      text,
      'The tool did not run. Its arguments must be one JSON object, but you wrote: [1]\nCorrect it and call the tool again.',
    );
    assert.match(shownOf(host.agent.chat).brief, /渡されました: \[1\]\n修正して/);
  });
});

describe('a chat in Japanese', () => {
  it('is stored and sent to the model in English, and shown in Japanese', async () => {
    useJapanese();
    const host = await startHost({
      folders: [scratch({ '.env': 'A=1', '.gitignore': 'out', 'out/a': '' })],
      servers: { gone: { command: 'no-such-program' }, broken: { args: 1 } },
      rules: [{ tool: '(' }],
    });
    await host.answering({ type: 'call', scope: 'chat' }, () =>
      host.turn(
        {
          calls: [
            ['write_file', { path: 'a', content: '1' }],
            ['read_file', { path: '../x' }],
            ['run_command', { command: 'exit 3' }],
          ],
        },
        { text: 'Done.' },
      ),
    );
    assert.doesNotMatch(JSON.stringify([host.agent.chat.events, host.model.bodies]), /[ぁ-ヶ]/);
    assert.ok(host.notices().length >= 3);
    for (const notice of host.events('notice')) assert.match(localize(notice.phrase!), /[ぁ-ヶ]/);
  });

  it('shows a path as it is, whatever punctuation it has', async () => {
    useJapanese();
    const names = ['Acme, Inc. reports', '01. App', 'network off', '{fullPath}'];
    const outside = scratch(Object.fromEntries(names.map((name) => [`${name}/a`, ''])));
    const read = names.map((name) => path.join(outside, name));
    const hosts = ['a.example', 'b.example', 'c.example', 'd.example'];
    const access = { read, network: hosts.slice(0, 2) };
    const sandbox = {
      network: { allowedDomains: hosts.slice(0, 2), deniedDomains: hosts.slice(2) },
    };
    const host = await startHost({ servers: { s: { command: 'true', access, sandbox } } });
    await host.turn({ text: 'Done.' });
    const shown = localize(describePolicy(host.servers.named('s')!.policy));
    for (const each of [...read, ...hosts]) assert.ok(shown.includes(each), shown);
    assert.doesNotMatch(
      [...read, ...hosts].reduce((rest, each) => rest.replaceAll(each, ''), shown),
      /[a-z,]/,
    );
  });

  it('shows each path as it is in the whole text of a consent dialog', async () => {
    useJapanese();
    const names = ['w/01. App', 'data/Acme, Inc. reports', 'data/No. 2, final'];
    const top = scratch(Object.fromEntries(names.map((name) => [`${name}/a`, ''])));
    const [folder = '', granted = '', named = ''] = names.map((name) => path.join(top, name));
    const host = await startHost({
      folders: [folder],
      proposed: { mcpServers: { s: { command: 'true', args: [named] } } },
    });
    await host.servers.refresh();
    const server = host.servers.named('s')!;
    chooseAccess(host.ledger, server.config, { ...server.config.access, read: [granted] });
    await host.servers.refresh();

    const { detail } = consentText(server, { changed: false, editorStartsServers: false });
    // These are the command, the directory, the root, the access and the folder that it cannot see.
    const shown = [`true "${named}"`, `"${folder}"`, '01. App', granted, named, '.mcp.json'];
    const rest = shown.reduce((text, part) => {
      assert.ok(text.includes(part), `${part} is not in:\n${detail}`);
      return text.replace(part, '');
    }, detail);
    assert.doesNotMatch(rest, /[a-z]/);
  });

  it('leaves no English in the error for a file that cannot be read', async () => {
    useJapanese();
    const files = {
      '旧.doc': Buffer.from(`d0cf11e0a1b11ae1${'00'.repeat(504)}`, 'hex'),
      '壊.docx': Buffer.from(`504b0506${'00'.repeat(18)}`, 'hex'),
    };
    const host = await startHost({ folders: [scratch(files)] });
    for (const file of ['どこにもない', ...Object.keys(files)]) {
      await host.call('read_file', { path: file });
      const [part] = host.events('result').at(-1)!.parts;
      assert.ok(part?.type === 'text' && part.phrase, JSON.stringify(part));
      assert.doesNotMatch(localize(part.phrase), /[a-z]+ [a-z]+/);
    }
  });

  it('leaves no English in the result of a missing call', async () => {
    useJapanese();
    const host = await startHost({ provider: 'openai', override: { tools: false } });
    await host.turn({ text: 'I cannot access your files.' }, { text: 'Done.' });
    const [part] = host.events('result')[0]!.parts;
    assert.ok(part?.type === 'text' && part.phrase);
    assert.doesNotMatch(localize(part.phrase), /[a-z]/);
  });

  it("keeps only English where a secret spans a phrase's words and its argument", async () => {
    const host = await startHost();
    host.secrets.add('reads hunter2-hunter2');
    host.agent.chat.notice(phrase('reads {fullPath}', { fullPath: 'hunter2-hunter2' }));
    assert.doesNotMatch(JSON.stringify(host.events('notice')), /hunter2/);
  });

  it('reaches the right tool among 1,000 with a query as it was typed', async () => {
    const tools = generatedTools(1000).map(({ server, tool, description, schema }) => ({
      name: `${server}_${tool}`,
      description,
      inputSchema: schema,
    }));
    tools[0] = {
      ...tools[0]!,
      name: 'take_screenshot',
      description: 'Take a screenshot of the page.',
    };
    const host = await startHost({ servers: { s: await bareHttp(undefined, tools) } });
    for (const [query, right] of [
      ['このページのｽｸﾘｰﾝｼｮｯﾄを撮って', /^s__take_screenshot$/],
      ['請求書を削除したい', /_delete_invoice$/],
    ] as const) {
      await host.call('search_tools', { query });
      assert.match(host.events('result').at(-1)!.found![0]!, right);
    }
  });
});
