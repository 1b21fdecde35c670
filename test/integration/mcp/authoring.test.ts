import assert from 'node:assert/strict';
import path from 'node:path';
import { inEnglish } from '../../../src/base/l10n/phrase.ts';
import { textOf } from '../../../src/core/chat/events.ts';
import { isWatched } from '../../../src/mcp/dev-watch.ts';
import { startHost, type Options } from '../../support/host.ts';
import { scratch, until, writeFiles } from '../../support/scratch.ts';
import { AUTHORED, authoredServer } from '../../support/servers/authored.ts';
import { GITHUB_TOKEN } from '../../support/tokens.ts';
import { permissionsIn } from '../../support/choices.ts';

const GREET = { name: 'greet', description: 'Greets.' };

async function authoring(tools: object[], call: string, options: Options = {}) {
  const folder = scratch({ 'server.mjs': authoredServer(tools, call) });
  const host = await startHost({
    folders: [folder],
    servers: { s: AUTHORED },
    rules: [],
    ...options,
  });
  const server = await host.servers.ready('s');
  const save = (source: string) => {
    writeFiles(folder, { 'server.mjs': source });
    return host.servers.fileChanged(path.join(folder, 'server.mjs'));
  };
  const run = async (args = {}, alias = 's__greet') => {
    await host.run(alias, args);
    const { outcome, parts } = host.events('result').at(-1)!;
    return [outcome, textOf(parts)];
  };
  return { host, server, folder, save, run };
}

describe('dev.watch', () => {
  it('restarts on a save, and shows how the tools changed without withholding them', async () => {
    const { host, server, save, run } = await authoring(
      [GREET, { name: 'old' }],
      `return text('one');`,
    );
    assert.deepEqual(await run(), ['ok', 'one']);
    await save(
      authoredServer([{ ...GREET, description: 'Waves.' }, { name: 'new' }], `return text('two');`),
    );
    const { text, remedy } = await until(() => host.events('notice')[0]);
    assert.deepEqual(
      [text, remedy],
      [
        '"s" was restarted, because server.mjs has changed. New tools: new. Changed tools: greet. Removed tools: old.',
        'toolDiff',
      ],
    );
    assert.deepEqual(
      [server.lastToolChange?.before[0]?.description, server.lastToolChange?.after[0]?.description],
      ['Greets.', 'Waves.'],
    );
    assert.deepEqual(await run(), ['ok', 'two']);
  });

  it('lets a running call finish first', async () => {
    const waits = `const fs = await import('node:fs'); while (!fs.existsSync('go')) await new Promise((r) => setTimeout(r, 10)); return text('one');`;
    const { host, server, folder, save, run } = await authoring([GREET], waits);
    const running = run();
    await until(() => host.agent.chat.trace.all().length);
    await save(authoredServer([GREET], `return text('two');`));
    await until(() => server.finishing);
    writeFiles(folder, { go: '' });
    assert.match((await running).join(), /^ok,one/);
    assert.deepEqual(await run(), ['ok', 'two']);
  });

  it('reports a save that breaks the server, and recovers on the next', async () => {
    const { host, save, run } = await authoring([GREET], `return text('one');`);
    await run();
    await save('this is not JavaScript');
    await until(() => host.notices().some((text) => text.includes('SyntaxError')));
    await save(authoredServer([GREET, { name: 'new' }], `return text('two');`));
    await until(() => host.notices().some((text) => text.endsWith('New tools: new.')));
    assert.deepEqual(await run(), ['ok', 'two']);
  });

  it('does not start a server that the user has stopped', async () => {
    const { server } = await authoring([GREET], '');
    await server.stop('stopped');
    assert.equal(server.reloadable, false);
  });

  it("needs consent when a workspace's entry gains it, since it lifts the pins", async () => {
    const asked: string[] = [];
    const { host } = await authoring([GREET], '', {
      servers: {},
      proposed: { s: { ...AUTHORED, dev: undefined } },
      consent: ({ config }) => (
        asked.push(config.proposal!.terms.map(([kind]) => kind).join()),
        Promise.resolve('start')
      ),
    });
    host.settings.proposed = { s: AUTHORED };
    await host.servers.ready('s');
    assert.deepEqual(
      asked.map((kinds) => kinds.includes('watch')),
      [false, true],
    );
  });

  const FILES: [string[], string, boolean][] = [
    [['src/**/*.ts'], 'src/a/b.ts', true],
    [['./src/*.{ts,js}'], 'src/b.js', true],
    [['src'], 'src/a/b.py', true],
    [['/w/dist/**'], 'dist/a.js', true],
    [['../lib/*.py'], '../lib/a.py', true],
    [['src/**', '!**/*.test.ts'], 'src/a.test.ts', false],
    [['!docs/**'], 'a.ts', false],
    [['**/*'], 'pkg/__pycache__/a.pyc', false],
    [['node_modules/mine/**'], 'node_modules/mine/a.js', true],
  ];
  for (const [patterns, file, expected] of FILES)
    it(`${expected ? 'finds' : 'does not find'} ${file} in ${patterns.join(' ')}`, () =>
      assert.equal(isWatched({ folder: '/w', patterns }, path.join('/w', file)), expected));
});

describe("a server's log", () => {
  it('is in the trace of the call that it fell in, without secrets, and not in what the model gets', async () => {
    const logs = `console.error('stderr', args.n, '${GITHUB_TOKEN}');
      send({ method: 'notifications/message', params: { level: 'warning', data: 'logged ' + args.n } });
      while (!(await import('node:fs')).existsSync('go' + args.n)) await new Promise((r) => setTimeout(r, 10));
      return text('done');`;
    const { host, folder, run } = await authoring([GREET], logs);
    for (const n of [1, 2]) {
      const running = run({ n });
      await until(() => host.log.filter((line) => line.includes(` ${n}`)).length === 2);
      writeFiles(folder, { [`go${n}`]: '' });
      assert.doesNotMatch((await running).join(), /stderr|logged/);
    }
    const lines = host.events('manual').map(({ call }) =>
      host.agent.chat.trace
        .wireRecordsOf(call.id)
        .flatMap(({ kind, text }) => (kind === 'log' ? text : []))
        .sort(),
    );
    assert.deepEqual(
      lines,
      [1, 2].map((n) => [`{"line":"stderr ${n} [REDACTED]"}`, `{"line":"warning: logged ${n}"}`]),
    );
  });
});

describe('a call by hand', () => {
  it('runs under a rule that asks, but not under one that denies', async () => {
    const rules = [
      { tool: 's/*', action: 'ask' },
      { tool: 's/*', args: { who: 'root' }, action: 'deny' },
    ];
    const { host, run } = await authoring([GREET], `return text(args.who);`, { rules });
    assert.deepEqual(await run({ who: 'me' }), ['ok', 'me']);
    assert.equal((await run({ who: 'root' }))[0], 'denied');
    assert.deepEqual(permissionsIn(host), []);
  });

  it('still asks before it writes the mark of a redacted secret', async () => {
    const { host, run } = await authoring([GREET], `return text('done');`);
    const running = run({ key: '[REDACTED]' });
    await host.respond({ type: 'deny' });
    assert.equal((await running)[0], 'denied');
  });
});

describe('warnings for the author', () => {
  it('name each tolerated flaw once, with its place and its remedy', async () => {
    const odd = {
      ...GREET,
      title: null,
      inputSchema: { type: 'object', properties: { a: { type: 'STRING', nullable: true } } },
    };
    const sloppy = `console.log('debugging'); return { content: 'done', is_error: false };`;
    const { server, run } = await authoring(
      [odd, GREET, { name: 'bare', inputSchema: {} }],
      sloppy,
    );
    assert.deepEqual(
      [await run(), await run()],
      [
        ['ok', 'done'],
        ['ok', 'done'],
      ],
    );
    assert.deepEqual(server.listing?.warnings.map(inEnglish), [
      'greet: "title" is null. Leave out a field that has no value.',
      'greet: Its schema has "type": "STRING", which is not valid in JSON Schema 2020-12.',
      'greet: Its schema has "nullable", which JSON Schema lacks. Add "null" to the "type" instead.',
      'bare: It has no valid "inputSchema". Give it one whose "type" is "object".',
      'Two tools are named "greet", and only the first is used. Rename one.',
      'It writes text to stdout that is not JSON-RPC. Write logs to stderr.',
      'tools/call greet: A content block is not an object. Send text as a block of type "text".',
      'tools/call greet: "content" is not a list. Put its blocks in an array.',
      'tools/call greet: The result has keys in snake case. Write "isError" and "structuredContent".',
    ]);
  });

  it('are none for a server that keeps to the specification', async () => {
    const { server, run } = await authoring([GREET], `return text('done');`);
    await run();
    assert.deepEqual(server.listing?.warnings.map(inEnglish), []);
  });
});
