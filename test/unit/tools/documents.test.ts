import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { zipSync } from 'fflate';
import {
  excel,
  paragraph,
  pdf,
  powerPoint,
  run,
  word,
  type Cell,
} from '../../support/files/documents.ts';
import { shiftJis } from '../../support/files/shift-jis.ts';
import { png } from '../../support/files/images.ts';
import { GITHUB_TOKEN as TOKEN } from '../../support/tokens.ts';
import { openFileTools as open } from '../../support/tools.ts';

const read = (name: string, bytes: Uint8Array | string, options = {}) =>
  open({ [name]: bytes }).read(name, options);

describe('a document', () => {
  it('of Word has its headings, numbers and tables, and neither readings nor deletions', async () => {
    const cell = (inner: string, span = '') => `<w:tc><w:tcPr>${span}</w:tcPr>${inner}</w:tc>`;
    const numbered = '<w:numPr><w:ilvl w:val="0"/><w:numId w:val="1"/></w:numPr>';
    const body = [
      paragraph('定例', '<w:pStyle w:val="1"/>'),
      `<w:p><w:r><w:ruby><w:rt>${run('ぎじ')}</w:rt><w:rubyBase>${run('議事')}</w:rubyBase></w:ruby></w:r><w:del>${run('旧')}</w:del><w:ins>${run('録 &amp; ')}</w:ins>${run('&#x65E5;')}</w:p>`,
      paragraph('目的', numbered) + paragraph('範囲', numbered),
      `<w:tbl><w:tr>${cell(paragraph('a|b') + paragraph('c'), '<w:gridSpan w:val="2"/>')}${cell(paragraph('d'))}</w:tr></w:tbl>`,
    ];
    assert.equal(
      await read('a.DOCX', word(body.join(''))),
      '# 定例\n議事録 & 日\n第1条 目的\n第2条 範囲\n| a\\|b <br> c |  | d |',
    );
  });

  it('of Excel has its sheet, rows and columns', async () => {
    assert.equal(
      await read(
        'a.xlsx',
        excel([['氏名', undefined, '件_x000D_\n数'], [], [undefined, undefined, [3, 0]]]),
      ),
      '[Sheet "進捗"]\n| Row | A | C |\n| 1 | 氏名 | 件 <br> 数 |\n| 3 |  | 3 |',
    );
  });

  const SHOWN: [Cell, string, settings?: string][] = [
    [[46041, 14], '2026-01-19'],
    [[44579, 14], '2026-01-19', 'date1904="1"'],
    [[46041, 56], '1月19日'],
    [[46041, 57], 'R8.1.19'],
    [[46041, '[$-ja-JP-x-gannen]ggge"年"m"月"d"日";@'], '令和8年1月19日'],
    [[43585, '[$-411]ggee/mm/dd'], '平31/04/30'],
    [[46041, 'm"月"d"日"\\(aaa\\)'], '1月19日(月)'],
    [[46041.395833333336, 'yyyy/m/d\\ h:mm;@'], '2026/1/19 9:30'],
    [[1.5, 46], '36:00:00', 'date1904="1"'],
    [[0.256, '0.0%'], '25.6%'],
    [[-1234567, '"¥"#,##0;[Red]"¥"\\-#,##0'], '¥-1,234,567'],
    [[0.1 + 0.2, 0], '0.3'],
    [[4901234567894, 0], '4901234567894'],
    [[12345, '0.0E+00'], '1.2E+04'],
  ];
  for (const [cell, shown, settings] of SHOWN) {
    it(`of Excel shows ${JSON.stringify(cell)} as ${shown}`, async () =>
      assert.equal(
        (await read('a.xlsx', excel([[cell]], settings))).split('\n').at(-1),
        `| 1 | ${shown} |`,
      ));
  }

  it('of PowerPoint has its slides in order', async () =>
    assert.equal(
      await read('a.pptx', powerPoint('表紙', '結論')),
      '[Slide 1]\n# 表紙\n[Slide 2]\n# 結論',
    ));

  it('in PDF has its pages, and names one that has no text', async () =>
    assert.equal(
      await read('a.pdf', pdf('議事録', '')),
      '[Page 1]\n議事録\n[Page 2, which has no text and may be a scan]',
    ));

  it('is searched and redacted, and read again once it has changed', async () => {
    const { search, read, top } = open({
      'a.docx': word(paragraph(`検索 ${TOKEN}`)),
      'b.pdf': pdf('表紙', '検索'),
    });
    assert.equal(await search('検索'), 'a.docx:1: 検索 [REDACTED]\nb.pdf:4: 検索');
    fs.writeFileSync(path.join(top, 'a.docx'), word(paragraph('改訂')));
    assert.equal(await read('a.docx'), '改訂');
  });

  const compound = (stream: string) =>
    Buffer.concat([Buffer.from('d0cf11e0a1b11ae1', 'hex'), Buffer.from(stream, 'utf16le')]);
  const bomb = Buffer.from(zipSync({ 'a.xml': new Uint8Array(2 ** 20) }, { level: 0 }));
  bomb.writeUInt32LE(2 ** 30, bomb.indexOf('PK\x01\x02') + 24);
  const REFUSED: [string, Uint8Array | string, RegExp][] = [
    ['scan.pdf', pdf(''), /probably a scan/],
    ['cut.pdf', pdf('a').subarray(0, 100), /damaged/],
    ['cut.docx', word(paragraph('a')).subarray(0, 300), /damaged/],
    ['sheet.docx', excel([['a']]), /not what its name says/],
    ['locked.xlsx', compound('EncryptedPackage'), /encrypted/],
    ['old.docx', compound('WordDocument'), /Office 2003/],
    ['old.xls', compound('Workbook'), /not read\. Save it as/],
    ['~$open.docx', 'someone', /lock file/],
    ['empty.pptx', '', /it is empty/],
    ['bomb.docx', bomb, /unpacks to more than 200 MB/],
  ];
  for (const [name, bytes, cause] of REFUSED)
    it(`such as ${name} is refused with its cause`, () => assert.rejects(read(name, bytes), cause));
});

describe('a file that is not UTF-8', () => {
  it('says so first, and is read with its encoding', async () => {
    assert.match(
      await read('a', shiftJis('id 会議')),
      /^\["a" is not valid utf-8\..*"shift_jis".*\]\nid \ufffd/,
    );
    for (const encoding of ['Shift_JIS', 'shiftjis', 'sjis', 'cp932'])
      assert.equal(await read('a', shiftJis('会議①'), { encoding }), '会議①');
    assert.match(await read('a', shiftJis('会議'), { encoding: 'euc-jp' }), /not valid euc-jp/);
    await assert.rejects(read('a', 'a', { encoding: 'kanji' }), /no encoding "kanji"/);
  });

  it('is noticed although all its bytes are ASCII', async () => {
    const mail = '\x1b$B2q5D\x1b(B';
    assert.match(await read('a', mail), /not valid utf-8/);
    assert.equal(await read('a', mail, { encoding: 'iso-2022-jp' }), '会議');
  });

  it('is decoded by the editor where that guesses', async () => {
    const { workspace, read, search } = open({ a: shiftJis('会議') });
    workspace.encodingOf = () => undefined;
    workspace.decode = (bytes) => Promise.resolve(new TextDecoder('shift_jis').decode(bytes));
    assert.deepEqual([await read('a'), await search('会議')], ['会議', 'a:1: 会議']);
  });
});

describe('an image', () => {
  it('is given to the model as one', async () => {
    const image = png();
    assert.deepEqual(
      await open({ 'a.png': Buffer.from(image.data, 'base64') }).partsOf('read_file', {
        path: 'a.png',
      }),
      [image],
    );
  });
});
