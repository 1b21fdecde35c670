import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { isIgnored, scopesOf } from '../../../src/base/ignore-files.ts';
import { batchesOf } from '../../../src/core/tools/search/batches.ts';
import { matcherOf } from '../../../src/core/tools/search/matches.ts';
import { queryOf } from '../../../src/core/tools/search/query.ts';
import { Tree } from '../../../src/core/tools/search/tree.ts';
import { shiftJis } from '../../support/files/shift-jis.ts';
import { defer, scratch, type Files } from '../../support/scratch.ts';
import { GITHUB_TOKEN as TOKEN } from '../../support/tokens.ts';
import { NO_GATE, openFileTools } from '../../support/tools.ts';

const filesIn = (result: string) => [...new Set(result.match(/^[^[\n].*?(?=:\d+: )/gm))];

for (const engine of ['ripgrep', 'no ripgrep', 'a broken ripgrep']) {
  describe(`a search with ${engine}`, () => {
    function open(files: Files) {
      const tools = openFileTools(files);
      if (engine === 'ripgrep') return tools;
      tools.workspace.ripgrep = () => (engine === 'no ripgrep' ? undefined : process.execPath);
      async function search(query: string, options = {}) {
        const lines = (await tools.search(query, options)).split('\n');
        assert.match(lines.pop()!, /slower, because ripgrep/);
        return lines.join('\n');
      }
      return { ...tools, search };
    }

    it("points to the file when the query is only a file's name", async () => {
      const { search } = open({ 'src/a.ts': 'text', '.env': 'text' });
      assert.match(await search('src/a.ts'), /^No matches\.\n\[.*"src\/a\.ts", use read_file/);
      for (const query of ['src', 'src/b.ts', '.env', '../a.ts', 'a\0', 'a'.repeat(5000)])
        assert.equal(await search(query), 'No matches.');
    });

    it('shows what is under a heading, while the matches are few', async () => {
      const { search } = open({
        'a.txt': '■ 佐藤\n済み\n予定\n■ 鈴木\n休み\n佐藤に聞く\n以上',
        'b.md': `# 佐藤\n\n1\n2\n${TOKEN}\n4\n5\n6\n7`,
        'c.md': '# 田中\n済み\n'.repeat(21),
      });
      assert.match(
        await search('佐藤'),
        /^a.txt:1: ■ 佐藤\n {2}済み\n {2}予定\na.txt:6: 佐藤に聞く\nb.md:1: # 佐藤\n {2}1\n {2}2\n.*\n {2}4\n {2}5\n {2}…$/,
      );
      assert.ok(!(await search('佐藤')).includes(TOKEN));
      assert.doesNotMatch(await search('田中'), /済み/);
    });

    it('tries the longest word of a phrase that has no match, unless that is common', async () => {
      const { search } = open({ 'a.txt': '請求書\nThe invoice', 'b.txt': 'common\n'.repeat(21) });
      const near = (word: string) =>
        `No matches for the whole query. These lines have its word "${word}":\n`;
      assert.equal(await search('1月19日の請求書の締切'), `${near('請求書')}a.txt:1: 請求書`);
      assert.equal(await search('invoice due date'), `${near('invoice')}a.txt:2: The invoice`);
      assert.equal(await search('*請求書*'), `${near('請求書')}a.txt:1: 請求書`);
      for (const query of ['a common one', 'invoice = 1', 'The end', 'invoices'])
        assert.equal(await search(query), 'No matches.');
      assert.equal(await search('invoice due', { regex: true }), 'No matches.');
    });

    it('follows a link that read_file follows, and names one that it does not', async () => {
      const { top, search } = open({
        '.gitignore': 'build\nskipped\n',
        'docs/a.md': 'needle',
        'lib/shared/b.md': 'needle',
        'lib/c.txt': 'needle',
        'build/v2/d.md': 'needle',
        'keys/.env': 'needle',
        'other/e.md': 'needle',
      });
      for (const [name, target] of Object.entries({
        shared: '../lib/shared',
        'c.md': '../lib/c.txt',
        current: '../build/v2',
        'key.md': '../keys/.env',
        skipped: '../other',
        loop: '.',
        out: scratch({ 'f.md': 'needle' }),
      }))
        fs.symlinkSync(target, path.join(top, 'docs', name));
      const result = await search('needle', { path: 'docs', include: 'docs/**/*.md' });
      const found = ['docs/a.md', 'lib/c.txt', 'build/v2/d.md', 'lib/shared/b.md'];
      assert.deepEqual(filesIn(result), found);
      assert.match(result, /Skipped 1 link, leading out of the workspace or nowhere: docs\/out\./);
      assert.deepEqual(filesIn(await search('needle')).sort(), [...found, 'other/e.md'].sort());
    });

    it('finds Japanese however it was typed, in either direction', async () => {
      const SAME = [
        ['2026', '２０２６'],
        ['Api', 'ＡＰＩ', 'ａｐｉ'],
        ['ガイド', 'ｶﾞｲﾄﾞ', 'がいど', 'ガイド'.normalize('NFD'), 'カ゛イト゛'],
        ['山田 花子', '山田\u3000花子'],
        ['9~10時', '9〜10時', '９～１０時'],
        ['03-1234', '03−1234', '０３－１２３４'],
        ['(株)青空', '㈱青空', '（株）青空'],
        ['葛飾区', '葛\u{e0100}飾区'],
        ['案1', '案①'],
      ];
      const { search } = open(
        Object.fromEntries(
          SAME.flatMap((forms, n) => forms.map((form, at) => [`${n}-${at}`, form])),
        ),
      );
      for (const [n, forms] of SAME.entries())
        for (const form of forms)
          assert.deepEqual(
            filesIn(await search(form)),
            forms.map((_, at) => `${n}-${at}`),
            form,
          );
      assert.deepEqual(filesIn(await search('^2026$|ｶﾞｲ.$', { regex: true })).slice(0, 4), [
        '0-0',
        '0-1',
        '2-0',
        '2-2',
      ]);
      assert.deepEqual(filesIn(await search('^[ぁ-ん]+$', { regex: true })), ['2-2']);
    });

    it('takes globs as people write them', async () => {
      const { search } = open({
        'a.txt': 'x',
        'b.MD': 'x',
        'src/c.ts': 'x',
        'src/[id]/d.ts': 'x',
        '２０２６/e.log': 'x',
      });
      const GLOBS: [string, string][] = [
        ...['*.{txt,md}', '*.txt, *.md', '*.txt *.md', '**/*.(txt|md)', '＊．ｔｘｔ、.md'].map(
          (glob): [string, string] => [glob, 'a.txt b.MD'],
        ),
        ['./src/*.ts', 'src/c.ts'],
        ['src\\**.ts', 'src/c.ts'],
        ['src/[id]/*', 'src/[id]/d.ts'],
        ['*.ts,!c.*', 'src/[id]/d.ts'],
        ['!*.{ts,log,md}', 'a.txt'],
        ['2026/', '２０２６/e.log'],
      ];
      for (const [include, found] of GLOBS)
        assert.equal(filesIn(await search('x', { include })).join(' '), found, include);
    });

    it('counts what it has skipped, and says how to include it', async () => {
      const { search, top } = open({
        '.gitignore': 'out/\n*.log',
        'out/a': '会議',
        'a.log': '会議',
        bin: '\0',
        'old.txt': shiftJis('会議 ok'),
        'bad.docx': 'PK\x03\x04\0',
        big: '',
      });
      fs.truncateSync(path.join(top, 'big'), 21 * 2 ** 20);
      assert.deepEqual((await search('会議')).split('\n'), [
        'No matches.',
        '[Skipped 1 file, undecodable except for ASCII: old.txt. Set encoding, such as "shift_jis".]',
        '[Skipped 1 file, unreadable: bad.docx. read_file says why.]',
        '[Skipped 1 file, too large: big. run_command can search them.]',
        '[Skipped 1 file, binary: bin. read_file shows images.]',
        '[Skipped 2 paths, ignored, with all that they contain: a.log, out. Set ignored to true.]',
      ]);
      assert.deepEqual(filesIn(await search('会議', { ignored: true, encoding: 'CP932' })), [
        'a.log',
        'old.txt',
        'out/a',
      ]);
      assert.deepEqual(
        [filesIn(await search('ok')), filesIn(await search('会議', { path: 'out' }))],
        [['old.txt'], ['out/a']],
      );
    });

    it('names an ignored file whose name is decomposed, whether or not it matches', async () => {
      const { search } = open({ '.gitignore': 'が*', ['が.txt'.normalize('NFD')]: 'needle' });
      assert.match(await search('needle'), /^No matches\.\n\[Skipped 1 path, ignored/);
      assert.equal(await search('thread'), await search('needle'));
    });

    it('names a large file, whether or not it lies beside an ignored one', async () => {
      const { search, top } = open({
        '.gitignore': 'log',
        'a/log': '',
        'a/big': '',
        'b/big': '',
        c: 'needle',
      });
      for (const name of ['a/log', 'a/big', 'b/big'])
        fs.truncateSync(path.join(top, name), 21 * 2 ** 20);
      assert.match(
        await search('needle'),
        /^c:1: needle\n\[Skipped 2 files, too large: a.big, b.big\./,
      );
    });

    it('searches a folder that an inner ignore file takes back, by the outer rules', async () => {
      const { search, paths } = open({
        '.gitignore': 'lib/\n*.log',
        'lib/a': 'needle',
        'web/.gitignore': '!lib/',
        'web/lib/b.log': 'needle',
        'web/lib/c/-d': 'needle',
        'web/lib/c/e.log': 'needle',
        'web/.git': 'needle',
      });
      for (const start of ['.', 'web/lib', 'web/lib/c'])
        assert.equal(await search('needle', { path: start }), 'web/lib/c/-d:1: needle');
      assert.deepEqual(await paths({ include: '*d' }), ['web/lib/c/-d']);
    });

    it("follows the editor's encoding, and a byte order mark", async () => {
      const { search, workspace } = open({
        a: shiftJis('会議'),
        b: '会議',
        c: Buffer.from('\ufeff会議', 'utf16le'),
      });
      workspace.encodingOf = () => 'shiftjis';
      assert.equal(await search('会議'), 'a:1: 会議\nb:1: 会議\nc:1: 会議');
    });

    it('spreads a result that is cut over the files', async () => {
      const { search } = open({ a: 'x\n'.repeat(500), b: 'x\n'.repeat(500), 'c/d': 'x' });
      const lines = (await search('x')).split('\n');
      assert.deepEqual(
        ['a:', 'b:', 'c/'].map((start) => lines.filter((line) => line.startsWith(start)).length),
        [50, 49, 1],
      );
      assert.match(lines.at(-1)!, /Files that match: 3\./);
    });

    it('gives the same answer whether or not a query is part of a secret', async () => {
      const { search, context } = open({ '.env': 'KEY=abc', denied: 'KEY=abc', 'a.txt': TOKEN });
      context.pathFilter = () => (file) => file !== 'denied';
      const nothing = await search('KEY=x');
      assert.deepEqual(
        [await search('KEY=a'), await search(TOKEN.slice(0, 12))],
        [nothing, nothing],
      );
    });
  });
}

describe('a search that takes several runs of ripgrep', () => {
  /** Hard links are made faster than files. */
  function crowded(text: string, files: Files) {
    const tools = openFileTools({ ...files, 'a/0': text });
    const at = (name: string) => path.join(tools.top, 'a', name);
    for (let n = 1; n < 2000; n++) fs.linkSync(at('0'), at(`${n}`.padStart(60, '0')));
    return tools;
  }

  it('accounts for every kind of file in a later run', async () => {
    const { search, workspace } = crowded('', {
      first: 'needle',
      'b/c/old': shiftJis('会議'),
      'b/c/wide': Buffer.from('needle', 'utf16le'),
    });
    assert.match(await search('needle'), /^first:1: needle\n.*undecodable.*b.c.old[^\n]*$/);
    assert.match(await search('thread'), /binary: b.c.wide/);
    const both = ['first', 'b/c/wide'];
    assert.deepEqual(filesIn(await search('needle', { encoding: 'utf-16le' })), both);
    workspace.encodingOf = () => 'utf16le';
    assert.deepEqual(filesIn(await search('needle')), both);
  });

  it('finds a phrase among many files that have its longest word', async () => {
    const { search } = crowded('invoice', { 'a/b': 'an invoice', 'b/c/d': 'an invoice' });
    assert.deepEqual(filesIn(await search('an invoice')), ['a/b', 'b/c/d']);
    assert.equal(await search('no invoice'), 'No matches.');
  });

  it('gives each file to one run, in command lines of a bounded length', async () => {
    const { top } = crowded('', { '.gitignore': '*.log', 'a/b.log': '' });
    const tree = new Tree({ root: top, real: top, displayPath: '.' }, NO_GATE.signal);
    const given: string[] = [];
    for await (const { singles } of batchesOf(tree)) {
      assert.ok(singles.join(' ').length < 100_000);
      given.push(...singles);
    }
    assert.deepEqual([given.length, new Set(given).size], [2000, 2000]);
  });
});

describe('a phrase with no match', () => {
  it('is searched for together with its longest word, in one run of ripgrep', async function () {
    if (process.platform === 'win32') this.skip();
    const { search, workspace } = openFileTools({ a: 'invoice' });
    const program = path.join(
      scratch({ rg: `#!/bin/sh\nprintf + >> "$0.runs"\nexec "${workspace.ripgrep()}" "$@"` }),
      'rg',
    );
    fs.chmodSync(program, 0o700);
    workspace.ripgrep = () => program;
    assert.match(await search('invoice due'), /its word "invoice":\na:1: invoice$/);
    assert.equal(fs.readFileSync(`${program}.runs`, 'utf8'), '+');
  });
});

describe('the shortcut past ignore rules', () => {
  it('spares no file that the rules ignore', async () => {
    const top = scratch({});
    const text = (pieces: string[]) =>
      fc.string({ unit: fc.constantFrom(...pieces), minLength: 1, maxLength: 4 });
    const letters = ['a', 'b', '.', ' ', '[', ']', 'が'];
    const patterns = text([...letters, '/', '*', '**/', '/**', '?', '[ab]', '[!a]', '\\', '!']);
    const files = fc.sample(fc.array(text(letters), { minLength: 1, maxLength: 2 }), 200);
    await fc.assert(
      fc.asyncProperty(patterns, async (pattern) => {
        fs.writeFileSync(path.join(top, '.gitignore'), pattern);
        const scopes = await scopesOf(top);
        const thorough = scopes.map((scope) => ({ ...scope, suspects: /^/ }));
        for (const names of files.filter((each) => !each.some((name) => /^\.+$/.test(name)))) {
          const file = path.join(top, ...names);
          if (names.length > 1 && isIgnored(scopes, path.dirname(file), true)) continue;
          assert.equal(isIgnored(scopes, file, false), isIgnored(thorough, file, false), file);
        }
      }),
      { numRuns: 100 },
    );
  });
});

describe('a search as a user who cannot read everything', () => {
  it('names the file and the folder that are closed to it', async function () {
    const { search, top } = openFileTools({ a: 'needle', b: 'needle', 'c/d': 'needle' });
    for (const name of ['b', 'c']) fs.chmodSync(path.join(top, name), 0);
    defer(() => fs.chmodSync(path.join(top, 'c'), 0o700));
    // No mode keeps out root, or anyone on Windows.
    if (fs.existsSync(path.join(top, 'c/d'))) this.skip();
    assert.equal(
      await search('needle'),
      'a:1: needle\n[Skipped 2 files, unreadable: b, c. read_file says why.]',
    );
  });
});

describe('a regular expression', () => {
  it('matches at least the lines that JavaScript matches, and in ASCII no others', () => {
    const pieces = [
      'a',
      'B',
      'fi',
      '-',
      '\\-',
      '.',
      '.*',
      '\\b',
      '\\W',
      '[^a]',
      '(a|b)',
      '(?:ab)?',
      '(?!b)',
      'a+',
      'b{2}',
      '|',
      '^',
      '$',
      '(a)\\1',
      'が',
    ];
    const joined = (all: string[]) =>
      fc
        .array(fc.constantFrom(...all), { minLength: 1, maxLength: 5 })
        .map((some) => some.join(''));
    fc.assert(
      fc.property(joined(pieces), joined(['a', 'b', 'A', 'fi', '-', ' ']), (source, line) =>
        assert.equal(
          matcherOf(queryOf(source, true))([line]).length > 0,
          new RegExp(source, 'i').test(line),
        ),
      ),
      { numRuns: 2000 },
    );
  });

  it('that begins with .* gets through a line of a megabyte', async () => {
    const { search } = openFileTools({ a: `${'x'.repeat(1e6)}Controller` });
    assert.match(await search('.*Controller', { regex: true }), /^a:1: ….*Controller$/);
  });

  it('ends on Stop, and the next search works', async () => {
    const { search, context } = openFileTools({ a: `${'a'.repeat(50)}!` });
    await search('a');
    context.signal = AbortSignal.timeout(100);
    await assert.rejects(search('^(a+)+$', { regex: true }), /abort/);
    context.signal = new AbortController().signal;
    assert.match(await search('!'), /^a:1/);
  });
});

describe('a path that does not exist', () => {
  const files = {
    'docs/会議\u3000２０２６.md': 'one',
    'src/pricing.js': '',
    'a－1': '',
    'a−1': '',
    '.env': '',
  };

  it('is the one file that looks the same, unless the rules deny that', async () => {
    const { read, context } = openFileTools(files);
    assert.equal(await read('docs/会議 2026.md'), 'one');
    await assert.rejects(read('a-1'), /Did you mean "a.1", "a.1"/);
    context.pathFilter = () => (file) => !file.includes('２');
    await assert.rejects(
      read('docs/会議 2026.md'),
      (error: Error) => /does not exist/.test(error.message) && !error.message.includes('２'),
    );
  });

  it('is refused at once if it is longer than any path', async () => {
    await assert.rejects(openFileTools(files).read('a/'.repeat(100_000)), /longer than 4,?096/);
  });

  it('is answered with its near misses, or else with the top of the workspace', async () => {
    const { read, paths } = openFileTools(files);
    for (const typed of ['pricing.js', 'src/Pricing.ts', 'lib/pricng.js'])
      await assert.rejects(read(typed), /Did you mean "src\/pricing\.js"\?/);
    await assert.rejects(read('zzz'), /it has "a.1", "a.1", "docs\/", "src\/"\.$/);
    assert.deepEqual(await paths({ include: '*2026*' }), ['docs/会議\u3000２０２６.md']);
  });
});
