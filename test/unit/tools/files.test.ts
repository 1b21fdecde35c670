import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { openFileTools as open } from '../../support/tools.ts';

describe('list_files', () => {
  it('gives name, path, size and kind', async () => {
    const listing = await open({ 'src/あ.txt': 'あ', 'src/lib/b': '' }).run('list_files', {
      path: 'src',
    });
    assert.deepEqual(JSON.parse(listing), [
      { name: 'lib', path: 'src/lib', kind: 'directory' },
      { name: 'あ.txt', path: 'src/あ.txt', size: 3, kind: 'file' },
    ]);
  });

  it('leaves out ignored files, by the nearest ignore file', async () => {
    const { paths } = open({
      '.gitignore': '\ufeff*.log\r\nbuild/\r\n',
      '.git/info/exclude': 'mine',
      mine: '',
      'a.log': '',
      'build/out': '',
      'src/.gitignore': '!keep.log',
      'src/keep.log': '',
      'src/other.log': '',
    });
    assert.deepEqual(await paths({ recursive: true }), [
      '.gitignore',
      'src',
      'src/.gitignore',
      'src/keep.log',
    ]);
    assert.deepEqual(await paths({ path: 'src' }), ['src/.gitignore', 'src/keep.log']);
    assert.deepEqual(await paths({ path: 'build' }), ['build/out']);
  });

  it('says when a listing is cut', async () => {
    const files = Object.fromEntries(Array.from({ length: 501 }, (_, n) => [`f${n}`, '']));
    assert.match(await open(files).run('list_files'), /Only the first 500 entries/);
  });
});

describe('read_file', () => {
  it('reads a range of lines, whatever ends them', async () => {
    for (const end of ['\n', '\r\n', '\r']) {
      const { read } = open({ a: ['one', 'two', 'three', ''].join(end) });
      assert.equal(await read('a'), 'one\ntwo\nthree');
      assert.equal(await read('a', { start_line: 2, end_line: 2 }), 'two\n[Lines 2 to 2 of 3.]');
    }
  });

  it('pages a long file', async () => {
    const { read } = open({ a: `${'x'.repeat(99)}\n`.repeat(450) });
    assert.match(await read('a'), /\[Lines 1 to 400 of 450\. Read on with start_line 401\.\]$/);
    assert.match(await read('a', { start_line: 401 }), /\[Lines 401 to 450 of 450\.\]$/);
  });

  it('cuts a line that is longer than a page', async () => {
    const text = await open({ a: 'x'.repeat(1_000_000) }).read('a');
    assert.ok(text.length < 41_000);
    assert.match(text, /line 1 is cut/i);
  });

  it('finds a name that macOS stored decomposed', async () => {
    assert.equal(await open({ ['がぎ/ぐ.txt'.normalize('NFD')]: 'hi' }).read('がぎ/ぐ.txt'), 'hi');
  });

  const REFUSED: [string, object, RegExp][] = [
    ['bin', {}, /is a binary file/],
    ['dir', {}, /is a directory/],
    ['missing', {}, /does not exist/],
    ['dir/a', { start_line: 5 }, /has only 1 lines/],
    ['dir/a', { start_line: 2, end_line: 1 }, /must not come before/],
  ];
  for (const [file, range, cause] of REFUSED) {
    it(`says that ${file} ${cause.source}`, () =>
      assert.rejects(open({ bin: new Uint8Array([0, 1]), 'dir/a': 'a' }).read(file, range), cause));
  }
});

describe('search_files', () => {
  const files = {
    'a.ts': 'one\nA.B here',
    'b.md': 'a.b\naxb',
    bin: 'a.b\0',
    '.ignore': 'c',
    c: 'a.b',
  };

  it('finds plain text in any case, past binary and ignored files', async () => {
    assert.equal(await open(files).search('a.b'), 'a.ts:2: A.B here\nb.md:1: a.b');
  });

  it('takes a regular expression and a glob', async () => {
    assert.equal(
      await open(files).search('^a.b$', { regex: true, include: '*.md' }),
      'b.md:1: a.b\nb.md:2: axb',
    );
  });

  it('says when there are no matches, or too many', async () => {
    const { search } = open({ a: 'x\n'.repeat(500) });
    assert.equal(await search('y'), 'No matches.');
    assert.match(await search('x'), /a:100: x\n\[Only the first 100 matches/);
  });

  it('gives up on a pattern that backtracks without end', () =>
    assert.rejects(
      open({ a: `${'a'.repeat(50)}!` }).search('^(a+)+$', { regex: true }),
      /too slow/,
    ));
});

describe("the workspace's boundary", () => {
  function linked() {
    const tools = open({ 'ws/src/a': 'inside', 'ws-other/x': 'secret', x: 'secret' }, 'ws');
    const link = (target: string, name: string) =>
      fs.symlinkSync(path.join(tools.top, target), path.join(tools.top, 'ws', name));
    link('ws-other', 'out');
    link('x', 'file-out');
    link('ws/src', 'in');
    return tools;
  }

  it('admits relative and absolute paths, and links that stay inside', async () => {
    const { read, top } = linked();
    for (const file of ['src/a', './src/../src/a', 'in/a', path.join(top, 'ws/src/a')]) {
      assert.equal(await read(file), 'inside');
    }
  });

  for (const target of ['../x', '../ws-other/x', 'out/x', 'out/missing', 'file-out', '..']) {
    it(`refuses ${target} to every tool`, async () => {
      const { run, top } = linked();
      for (const name of ['list_files', 'read_file', 'search_files']) {
        for (const spelling of [target, path.join(top, 'ws', target)]) {
          await assert.rejects(run(name, { path: spelling, query: 's' }), /outside the workspace/);
        }
      }
    });
  }

  it('does not follow links while it walks', async () => {
    const { paths, search } = linked();
    assert.deepEqual(await paths({ recursive: true }), ['file-out', 'in', 'out', 'src', 'src/a']);
    assert.match(await search('secret'), /^No matches\.\n\[Skipped 2 links, .*: file-out, out\./);
  });

  it("begins paths with the folder's name when there are several", async () => {
    const { paths, read, search } = open(
      { 'app/a': '1', 'app/same': '', 'docs/b': '2', 'docs/same': '' },
      'app',
      'docs',
    );
    assert.deepEqual(await paths(), ['app', 'docs']);
    assert.equal(await search('2'), 'docs/b:1: 2');
    assert.deepEqual([await read('app/a'), await read('b')], ['1', '2']);
    await assert.rejects(read('same'), /could be "app\/same" or "docs\/same"/);
  });
});

describe('names as macOS stores them', () => {
  const nfd = (name: string) => name.normalize('NFD');

  it('are found, filtered and ignored as people type them', async () => {
    const { top, read, search } = open(
      {
        [nfd('がぞう/データ.txt')]: 'x',
        [nfd('がぞう/ログ/データ.txt')]: 'x',
        [nfd('がぞう/.gitignore')]: 'ログ/',
        'b/c': '',
      },
      nfd('がぞう'),
      'b',
    );
    assert.deepEqual(
      [await read('がぞう/データ.txt'), await read(path.join(top, 'がぞう/データ.txt'))],
      ['x', 'x'],
    );
    assert.equal((await search('x', { include: 'データ*' })).normalize(), 'がぞう/データ.txt:1: x');
  });
});
