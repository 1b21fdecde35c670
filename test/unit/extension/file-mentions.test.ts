import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { FileMentions } from '../../../src/extension/panel/file-mentions.ts';
import { workspaceOf } from '../../support/host.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';

const folderWith = (...files: string[]) =>
  scratch(Object.fromEntries(files.map((file) => [file, ''])));

/** Gives the text with each mention in angle brackets, and its path and line where they differ from it. */
async function marked(text: string, ...folders: string[]) {
  const [mentions] = await new FileMentions(workspaceOf(...folders)).find([text]);
  return mentions!.reduceRight((result, { start, end, path: file, line }) => {
    const written = text.slice(start, end);
    const target = line ? `${file} ${line}` : file;
    return `${result.slice(0, start)}<${written}${target === written ? '' : ` = ${target}`}>${result.slice(end)}`;
  }, text);
}

describe('the files that a reply names', () => {
  const GUIDE = 'ガイド.md'.normalize('NFD');
  const FILES = [
    'a.ts',
    'src/a.ts',
    'src/a.ts copy.txt',
    'app/[id]/(shop)/page & co.tsx',
    'C#/100%.cs',
    '.gitignore',
    '案.txt',
    '議事録/設計・開発会議.docx',
    '議事録/【重要】第3回 定例（12月）.docx',
    `資料/${GUIDE}`,
    'データ.csv',
  ];
  const TEXTS = [
    'See <src/a.ts:12 = src/a.ts 12>, <a.ts#L3-L5 = a.ts 3> and <.gitignore>.',
    '設定は<src/a.ts:3:14 = src/a.ts 3>にあり、<案.txt>も見てください',
    '詳細は<議事録/設計・開発会議.docx>と「<議事録/【重要】第3回 定例（12月）.docx>」に',
    '😀 <app/[id]/(shop)/page & co.tsx> (<C#/100%.cs>)',
    '<src/a.ts copy.txt> is a copy of <./src/a.ts> or <SRC\\a.ts = src/a.ts>',
    `<資料/ガイド.md:2 = 資料/${GUIDE} 2>と<${'データ.csv'.normalize('NFD')} = データ.csv>`,
    'data.ts, old/a.ts, ../a.ts, a.tsx, a.ts.bak, src/, src/b.ts, 旧案.txt, メタデータ.csv',
  ];
  for (const expected of TEXTS) {
    const text = expected.replace(/<(.*?)(?: = .*?)?>/g, '$1');
    it(`are found in ${text}`, async () =>
      assert.equal(await marked(text, folderWith(...FILES)), expected));
  }

  it('can have any name', async () => {
    const folder = scratch();
    const characters = Array.from("aZ1 .-_#%&'+,;=@[](){}~あがパ漢・【】（）、。　😀");
    const name = fc
      .array(fc.constantFrom(...characters), { minLength: 1, maxLength: 8 })
      .map((chosen) => `${chosen.join('')}x`);
    let count = 0;
    await fc.assert(
      fc.asyncProperty(name, name, fc.constantFrom('NFC', 'NFD'), async (above, base, form) => {
        const [root, written] = [path.join(folder, String(count++)), `${above}/${base}.txt`];
        const file = written.normalize(form);
        writeFiles(root, { [file]: '' });
        assert.equal(
          await marked(`それは${written}:7です`, root),
          `それは<${written}:7 = ${file} 7>です`,
        );
      }),
      { numRuns: 100 },
    );
  });

  it('are named in any folder, and must be in only one', async () => {
    const parent = folderWith('app/a.ts', 'app/both.ts', 'my docs/both.ts');
    const [app, docs] = [path.join(parent, 'app'), path.join(parent, 'my docs')];
    const absolute = `${docs}/both.ts`;
    assert.equal(
      await marked(`a.ts, both.ts, my docs/both.ts, ${absolute}`, app, docs),
      `<a.ts>, both.ts, <my docs/both.ts>, <${absolute}>`,
    );
  });

  it('can have their real path, when the folder was opened through a link', async () => {
    const parent = fs.realpathSync(folderWith('real/a.ts'));
    const [real, opened] = [path.join(parent, 'real'), path.join(parent, 'opened')];
    fs.symlinkSync(real, opened, 'junction');
    assert.equal(await marked(`${real}/a.ts`, opened), `<${real}/a.ts>`);
  });

  it('are never outside the workspace', async () => {
    const parent = folderWith('ws/src/a.ts', 'other/b.ts');
    const folder = path.join(parent, 'ws');
    fs.symlinkSync(path.join(parent, 'other'), path.join(folder, 'out'), 'junction');
    fs.symlinkSync(path.join(folder, 'src'), path.join(folder, 'in'), 'junction');
    const outside = `out/b.ts ../other/b.ts ${parent}/other/b.ts`;
    assert.equal(await marked(`${outside} in/a.ts`, folder), `${outside} <in/a.ts>`);
  });

  it('include one that was made after an earlier search', async () => {
    const folder = scratch();
    const mentions = new FileMentions(workspaceOf(folder));
    assert.deepEqual(await mentions.find(['new.ts']), [[]]);
    writeFiles(folder, { 'new.ts': '' });
    assert.equal((await mentions.find(['new.ts']))[0]!.length, 1);
  });
});
