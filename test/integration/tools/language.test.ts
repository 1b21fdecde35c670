// The core's side of the editor's language features. The editor tests use a real language server.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { Origins } from '../../../src/core/permissions/flow/origins.ts';
import type { LanguageFeatures } from '../../../src/core/tools/language/features.ts';
import { ALLOW_ACTING, hostOn } from '../../support/disk.ts';
import type { Options } from '../../support/host.ts';
import { scratch, until, type Files } from '../../support/scratch.ts';
import { GITHUB_TOKEN } from '../../support/tokens.ts';

const PRIVATE = { tool: 'workspace/read_file', args: { path: '^private/' }, action: 'deny' };
const rules = [...ALLOW_ACTING, PRIVATE];

function linesIn(files: string[]) {
  return files.flatMap((file) =>
    fs
      .readFileSync(file, 'utf8')
      .split('\n')
      .map((text, index) => ({ file, line: index + 1, column: 1, text })),
  );
}

/** Takes what follows "error" or "warning" for a problem, and "def" for a definition, in every file. */
async function withServer(
  given: Files,
  options: Options = {},
  own: Partial<LanguageFeatures> = {},
) {
  const [folder, outside] = [scratch(given), scratch({ o: 'def total\nerror outside\n' })];
  const files = [...Object.keys(given).map((name) => path.join(folder, name)), `${outside}/o`];
  const problemsIn = (some: string[]) =>
    linesIn(some).flatMap(({ text, ...position }) => {
      const [, severity, message = ''] = /^(error|warning) (.*)/.exec(text) ?? [];
      return severity ? { ...position, severity: severity as 'error', message } : [];
    });
  const loaded: string[] = [];
  const features: LanguageFeatures = {
    check: (file) => Promise.resolve({ problems: problemsIn([file]), check: 'done' }),
    listedProblems: () => problemsIn(files),
    definitions(name, mentions) {
      loaded.push(...mentions.map((file) => path.relative(folder, file)));
      const found = linesIn(files).filter(({ text }) => text.trim() === `def ${name}`);
      return Promise.resolve(found.map((each) => ({ ...each, kind: 'function' })));
    },
    references: () => Promise.resolve(linesIn(files).filter(({ text }) => text.includes('total'))),
    ...own,
  };
  const languageFeatures = () => Promise.resolve(features);
  const made = await hostOn({}, { servers: {}, folders: [folder], languageFeatures, ...options });
  return { ...made, loaded, outside };
}

describe("the tools of the editor's language features", () => {
  it('are offered only with an editor, and to a window of 16,000 tokens or more', async () => {
    const offered = [];
    for (const { host } of [
      await hostOn({}, { servers: {} }),
      await withServer({}, { override: { window: 15_999 } }),
      await withServer({}, { rules: [{ tool: 'workspace/read_file', action: 'deny' }] }),
      await withServer({}, { override: { window: 16_000 } }),
    ]) {
      await host.turn({ text: 'Done.' });
      offered.push(host.model.seen[0]!.tools.filter((name) => /^(get|find)_/.test(name)));
    }
    assert.deepEqual(offered, [[], [], [], ['find_symbol', 'get_problems']]);
  });

  it('list the problems of a file or a folder unasked, with errors first and up to a limit', async () => {
    const files = { 'src/価格.ts': 'warning w\nerror e\n', many: 'error e\n'.repeat(103), ok: '' };
    const { host } = await withServer(files, { rules: [] });
    const text = async (path: string) => (await host.call('get_problems', { path })).text;
    const both = 'src/価格.ts:2:1: error: e\nsrc/価格.ts:1:1: warning: w';
    assert.equal(await text('src/価格.ts'), both);
    assert.ok((await text('src')).startsWith(`${both}\n[The editor may have checked only`));
    assert.match(await text('many'), /many:100:1: error: e\n\[And 3 more\.\]$/);
    assert.equal(await text('ok'), 'No errors or warnings.');
    assert.match(await text('missing'), /does not exist/);
  });

  it('do not call a file clean that no server has checked', async () => {
    const check = () => Promise.resolve({ problems: [], check: 'none' as const });
    const { host } = await withServer({ a: '' }, {}, { check });
    assert.match((await host.call('get_problems', { path: 'a' })).text, /^No language server/);
  });

  it('keep to the rules for reading', async () => {
    const hidden = 'def total\nerror hidden\n';
    const files = {
      'a.ts': `def total\r\ntotal("${GITHUB_TOKEN}")\r\n`,
      'b.ts':
        'url = "postgres://me:x9Kq2mVt7Lp4@db.internal/shop"\nerror not a number: x9Kq2mVt7Lp4\n',
      '.env': hidden,
      'private/p.ts': hidden,
    };
    const { host, at, loaded, outside } = await withServer(files, { rules });
    fs.symlinkSync(at('private/p.ts'), at('link.ts'));
    for (const [path, why] of [
      ['.env', /holds secrets/],
      ['private/p.ts', /rules restrict/],
      ['link.ts', /rules restrict/],
      [`${outside}/o`, /outside the workspace/],
    ] as const)
      assert.match((await host.call('get_problems', { path })).text, why);
    assert.match(
      (await host.call('get_problems', {})).text,
      /^b\.ts:2:1: error: not a number: \[REDACTED\]\n\[The editor.*\n\[The user's rules.*$/,
    );
    assert.deepEqual((await host.call('find_symbol', { name: 'total' })).text.split('\n'), [
      'Definition (function):',
      'a.ts:1: def total',
      'References: 1',
      'a.ts:2: total("[REDACTED]")',
      "[The user's rules keep some files out of this.]",
    ]);
    assert.deepEqual(loaded, ['a.ts']);
  });

  it('show nothing, not even with an edit, if a rule denies all reading', async () => {
    const rules = [...ALLOW_ACTING, { tool: 'workspace/read_file', action: 'deny' }];
    const { host } = await withServer({ 'a.ts': 'def total\nerror hidden\n' }, { rules });
    assert.match((await host.call('find_symbol', { name: 'total' })).text, /rules deny/);
    assert.match((await host.call('get_problems', { path: 'a.ts' })).text, /rules deny/);
    const edit = await host.call('write_file', { path: 'a.ts', content: 'error total\n' });
    assert.equal(edit.outcome, 'ok');
    assert.doesNotMatch(edit.text, /total/);
  });

  it('ask if a rule asks about all reading, and then show all', async () => {
    const rules = [...ALLOW_ACTING, { tool: 'workspace/read_file', action: 'ask' }];
    const { host } = await withServer({ 'a.ts': 'def total\nerror total\n' }, { rules });
    for (const [tool, args] of [
      ['find_symbol', { name: 'total' }],
      ['get_problems', { path: 'a.ts' }],
    ] as const) {
      const answered = (type: 'deny' | 'call') =>
        host.answering({ type }, () => host.call(tool, args));
      assert.equal((await answered('deny')).outcome, 'denied');
      assert.match((await answered('call')).text, /^a\.ts:\d.* total$/m);
    }
    const { text } = await host.call('write_file', { path: 'a.ts', content: 'error other\n' });
    assert.match(text, /^Changed "a\.ts"\.\n\[On disk.*$/);
  });

  it('end on Stop, although the server never answers', async () => {
    let asked = 0;
    const hang = () => (asked++, new Promise<never>(() => undefined));
    const own = { check: hang, definitions: hang };
    const { host, at } = await withServer({ 'a.ts': 'def total\n' }, { rules }, own);
    const turn = host.turn({
      calls: [
        ['get_problems', { path: 'a.ts' }],
        ['find_symbol', { name: 'total' }],
      ],
    });
    await until(() => asked === 2);
    await host.agent.stop();
    const edit = host.turn({ calls: [['write_file', { path: 'a.ts', content: '' }]] });
    await until(() => asked === 3);
    await host.agent.stop();
    await Promise.all([turn, edit]);
    assert.deepEqual(
      host.events('result').map(({ outcome }) => outcome),
      ['stopped', 'stopped', 'stopped'],
    );
    assert.equal(fs.readFileSync(at('a.ts'), 'utf8'), 'def total\n');
  });

  it('say when a name is unknown, and refuse one that is no name', async () => {
    const { host } = await withServer({ 'a.ts': '' });
    assert.match((await host.call('find_symbol', { name: 'a(+' })).text, /Try search_files/);
    for (const name of ['', ' ', 'a\nb', 'a'.repeat(201)])
      assert.equal((await host.call('find_symbol', { name })).outcome, 'error');
  });
});

describe("an edit's result", () => {
  it('has the errors that are new, and neither moved ones nor warnings', async () => {
    const { host } = await withServer({ a: 'one\nerror old\n' });
    const edit = async (old_text: string, new_text: string) =>
      (await host.call('edit_file', { path: 'a', old_text, new_text })).text;
    assert.doesNotMatch(await edit('one', 'warning w\ntwo'), /error/i);
    const text = await edit('two', 'error new');
    assert.match(text, /^Changed "a"\.\nNew errors in this file:\na:2:1: error: new(\n|$)/);
    assert.doesNotMatch(text, /old/);
  });

  it("has a new file's first errors, which the flow check counts as read", async () => {
    const { host } = await withServer({});
    const { text } = await host.call('write_file', { path: 'a', content: 'error e\n'.repeat(12) });
    assert.match(text, /a:10:1: error: e\n\[And 2 more\.\]/);
    const [origins, { events }] = [new Origins(), host.agent.chat];
    origins.catchUp(events, events.length, '');
    assert.ok(origins.hasRead);
  });

  it('has no errors of a file that may not be read', async () => {
    const { host } = await withServer({}, { rules });
    const result = await host.call('write_file', { path: 'private/a', content: 'error e\n' });
    assert.deepEqual([result.outcome, /error/i.test(result.text)], ['ok', false]);
  });

  it('says so when the server fails, and the edit stands', async () => {
    const check = () => Promise.reject(new Error('crashed'));
    const { host, read } = await withServer({ a: 'one' }, {}, { check });
    const { outcome, text } = await host.call('write_file', { path: 'a', content: 'two' });
    assert.deepEqual([outcome, read('a')], ['ok', 'two']);
    assert.match(text, /has not finished checking/);
  });
});
