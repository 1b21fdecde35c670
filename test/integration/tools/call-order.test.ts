import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { AppCalls } from '../../../src/core/agent/app-calls.ts';
import { textOf } from '../../../src/core/chat/events.ts';
import { answering, latch, says } from '../../support/servers/answering.ts';
import { startHost, type Host } from '../../support/host.ts';
import { scratch, until } from '../../support/scratch.ts';
import type { ScriptedCall } from '../../support/models/script.ts';
import { filesystem } from '../../support/servers/entries.ts';
import { markTools } from '../../../src/core/permissions/switches.ts';

const cards = (host: Host, count: number) =>
  until(() => {
    const { questions } = host.agent.chat.live;
    return questions.length === count ? questions : undefined;
  });

/** Each call's beginning and end, as the log has them. */
function timeline(host: Host) {
  return host.agent.chat.events.flatMap((event) =>
    event.type === 'run' || event.type === 'result'
      ? [`${event.type === 'run' ? '+' : '-'}${String(host.agent.chat.callOf(event.call)!.args.n)}`]
      : [],
  );
}

describe('the calls of one reply', () => {
  it('lose no edit to one file, in whichever order their cards are answered', async () => {
    const folder = scratch({ a: 'one two' });
    const host = await startHost({
      folders: [folder],
      servers: { fs: { ...filesystem, args: [...filesystem.args, folder] } },
      rules: [],
    });
    const edit = (oldText: string, newText: string): ScriptedCall => [
      'fs__edit_file',
      { path: path.join(folder, 'a'), edits: [{ oldText, newText }] },
    ];
    const turn = host.turn(
      { calls: [edit('one', 'ONE'), edit('two', 'TWO'), edit('ONE TWO', 'both')] },
      { text: 'Done.' },
    );
    for (const { id } of (await cards(host, 3)).toReversed())
      host.agent.chat.answer(id, { type: 'call' });
    await turn;
    assert.equal(fs.readFileSync(path.join(folder, 'a'), 'utf8'), 'both');
  });

  it('overlap only where the user has marked them as read-only, whatever the server says', async () => {
    const [a, b] = [await answering(['read', 'write']), await answering(['write'])];
    Object.assign(a.tools[1]!, { annotations: { readOnlyHint: true } });
    const host = await startHost({ servers: { a: { url: a.url }, b: { url: b.url } } });
    host.settings.readOnlyTools = ['a/read'];
    const names = ['a__read', 'a__read', 'a__write', 'b__write', 'a__read', 'a__write'];
    await host.turn({ calls: names.map((name, n) => [name, { n }]) }, { text: 'Done.' });
    const [first, second, ...rest] = timeline(host);
    assert.deepEqual([first, second, ...rest.slice(2)].join(' '), '+0 +1 +2 -2 +3 -3 +4 -4 +5 -5');
  });

  it('let a built-in reader see what an earlier call has written', async () => {
    const folder = scratch({ a: 'old' });
    const server = await answering(
      ['write'],
      () => (fs.writeFileSync(path.join(folder, 'a'), 'new'), says('ok')),
    );
    const host = await startHost({ folders: [folder], servers: { s: { url: server.url } } });
    await host.turn(
      {
        calls: [
          ['read_file', { path: 'a' }],
          ['s__write', {}],
          ['read_file', { path: 'a' }],
        ],
      },
      { text: 'Done.' },
    );
    assert.deepEqual(host.model.seen[1]!.results, [
      'old',
      'ok\n[On disk: changed "a" (+1 -1).]',
      'new',
    ]);
  });

  it("hold for an app's calls too", async () => {
    const server = await answering(['write']);
    const host = await startHost({ servers: { s: { url: server.url } } });
    await host.servers.ready('s');
    const app = new AppCalls(host.agent, 's');
    await Promise.all([0, 1, 2].map((n) => app.call('write', { n }, host.agent.signal)));
    assert.equal(timeline(host).join(' '), '+0 -0 +1 -1 +2 -2');
    markTools(host.ledger, 'off', { name: 's' }, ['write'], true);
    assert.equal((await app.call('write', { n: 3 }, host.agent.signal)).outcome, 'denied');
  });
});

describe('a call that has waited', () => {
  const CHANGES: [string, (host: Host, other: string) => unknown, RegExp][] = [
    [
      'a deny rule is added',
      (host) => (host.settings.rules = [{ tool: 's/b', action: 'deny' }]),
      /rules deny/,
    ],
    ['read-only mode is switched on', (host) => (host.settings.readOnly = true), /read-only mode/],
    [
      'its tool is unticked',
      (host) => markTools(host.ledger, 'off', { name: 's' }, ['b'], true),
      /switched this tool off/,
    ],
    [
      'its server is removed',
      (host) => ((host.settings.servers = {}), host.servers.refresh()),
      /did not run/,
    ],
    [
      'its name leads elsewhere',
      (host, url) => ((host.settings.servers = { s: { url } }), host.servers.refresh()),
      /did not run/,
    ],
  ];
  for (const [what, change, why] of CHANGES) {
    it(`for its card does not run once ${what}`, async () => {
      const [server, other] = [await answering(['b']), await answering(['b'])];
      const host = await startHost({ servers: { s: { url: server.url } }, rules: [] });
      const result = host.call('s__b', {});
      await host.question();
      await change(host, other.url);
      await host.respond({ type: 'call' });
      assert.match((await result).text, why);
      assert.deepEqual([server.calls, other.calls], [[], []]);
    });

    it(`for an earlier call does not run once ${what}, although a rule allowed it`, async () => {
      const first = latch();
      const server = await answering(['a', 'b'], () => first.opened.then(() => says('done')));
      const other = await answering(['a', 'b']);
      const host = await startHost({
        servers: { s: { url: server.url } },
        rules: [{ tool: 's/*', action: 'allow' }],
      });
      const turn = host.turn(
        {
          calls: [
            ['s__a', {}],
            ['s__b', {}],
          ],
        },
        { text: 'Done.' },
      );
      await until(() => server.calls.length === 1);
      await change(host, other.url);
      first.open();
      await turn;
      const [ran, refused] = host.events('result').map(({ parts }) => textOf(parts));
      assert.deepEqual([ran, server.calls.length, other.calls], ['done', 1, []]);
      assert.match(refused!, why);
    });
  }

  it('asks after all when its allow rule has gone', async () => {
    const first = latch();
    const server = await answering(['a'], () => first.opened.then(() => says('done')));
    const host = await startHost({ servers: { s: { url: server.url } } });
    const turn = host.turn(
      {
        calls: [
          ['s__a', { n: 0 }],
          ['s__a', { n: 1 }],
        ],
      },
      { text: 'Done.' },
    );
    await until(() => server.calls.length === 1);
    host.settings.rules = [];
    first.open();
    await host.respond({ type: 'call' });
    await turn;
    assert.deepEqual(
      host.events('decision').map(({ action }) => action),
      ['allow', 'allow', 'ask'],
    );
    assert.equal(server.calls.length, 2);
  });
});

describe('a rule about a path', () => {
  function project() {
    const folder = scratch({ 'private/a': 'needle', 'src/a': 'needle', 'がき/a': 'needle' });
    fs.symlinkSync('../private', path.join(folder, 'src/link'));
    return folder;
  }
  const spellings = (folder: string) => [
    'private/a',
    './private/a',
    'src/../private/a',
    'private//a',
    'ab://../private/a',
    'x\n/../private/a',
    `${'./'.repeat(2100)}private/a`,
    'src/link/a',
    `${folder}/private/a`,
    `../${path.basename(folder)}/private/a`,
  ];
  const on = (tool: string, pattern: string, action: string) => ({
    tool,
    args: { path: pattern },
    action,
  });

  it('denies a file under every spelling, for built-in tools and for servers', async () => {
    const [folder, server] = [project(), await answering(['read'])];
    const host = await startHost({
      folders: [folder],
      servers: { s: { url: server.url } },
      rules: [
        on('*', '^private', 'deny'),
        on('*', '^がき/', 'deny'),
        { tool: '*', action: 'allow' },
      ],
    });
    for (const tool of ['read_file', 's__read']) {
      for (const spelling of [...spellings(folder), 'がき/a'.normalize('NFD')])
        assert.equal(
          (await host.call(tool, { path: spelling })).outcome,
          'denied',
          `${tool} ${spelling}`,
        );
      assert.equal((await host.call(tool, { path: `${folder}/src/a` })).outcome, 'ok');
    }
  });

  for (const rule of [
    on('workspace/*', '^private', 'deny'),
    on('*', '^private/', 'ask'),
    on('workspace/read_file', '^private', 'deny'),
  ]) {
    it(`keeps a search out of the files of ${JSON.stringify(rule)}, and says so`, async () => {
      const host = await startHost({ folders: [project()], rules: [rule] });
      for (const args of [{}, { path: '.' }, { include: '**/a' }]) {
        const { text } = await host.call('search_files', { query: 'needle', ...args });
        assert.equal(
          text,
          "src/a:1: needle\nがき/a:1: needle\n[The user's rules keep some files out of this.]",
        );
      }
      const { text } = await host.call('list_files', { recursive: true });
      assert.equal(text.includes('private/a'), rule.tool.endsWith('read_file'));
    });
  }

  it('lets a search that the user has approved into what it asked about', async () => {
    const host = await startHost({ folders: [project()], rules: [on('*', '^private', 'ask')] });
    const { text } = await host.answering({ type: 'call' }, () =>
      host.call('search_files', { query: 'needle', path: 'private' }),
    );
    assert.equal(text, 'private/a:1: needle');
  });

  it('allows no way out of the folder that it names', async () => {
    const [folder, server] = [project(), await answering(['read'])];
    const host = await startHost({
      folders: [folder],
      servers: { s: { url: server.url } },
      rules: [on('s/*', '^src/', 'allow')],
    });
    const outcomes = [];
    for (const spelling of [
      'src/a',
      'src/new',
      'src/',
      'src/../private/a',
      'src/link/a',
      'src/x\n/../../private/a',
    ])
      outcomes.push(
        (await host.answering({ type: 'deny' }, () => host.call('s__read', { path: spelling })))
          .outcome,
      );
    assert.deepEqual(outcomes, ['ok', 'ok', 'ok', 'denied', 'denied', 'denied']);
  });

  it("is not set off by the workspace's own place, or by another way of writing what it lets through", async () => {
    const folder = path.join(scratch({ 'private/ws/src/a': 'x' }), 'private/ws');
    for (const pattern of ['private', '^(?!src/)', '^(/|\\.\\.)']) {
      const host = await startHost({ folders: [folder], rules: [on('*', pattern, 'deny')] });
      assert.equal((await host.call('read_file', { path: 'src/a' })).outcome, 'ok', pattern);
    }
  });
});
