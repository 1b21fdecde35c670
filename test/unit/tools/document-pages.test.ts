// What a reader sees on the page is what the model gets.
import assert from 'node:assert/strict';
import { pageText } from '../../../src/core/tools/documents/pdf/layout.ts';
import {
  excel,
  paragraph,
  pdf,
  run,
  slide,
  word,
  workbook,
  xfaForm,
  type Cell,
} from '../../support/files/documents.ts';
import { openFileTools as open } from '../../support/tools.ts';

const read = (name: string, bytes: Uint8Array) => open({ [name]: bytes }).read(name);
const val = (name: string, value: string | number) => `<w:${name} w:val="${value}"/>`;

describe('a Word document', () => {
  const raised = val('vertAlign', 'superscript');
  const field = (code: string, data = '') =>
    `<w:r><w:fldChar w:fldCharType="begin"><w:ffData>${data}</w:ffData></w:fldChar></w:r><w:r><w:instrText>${code}</w:instrText></w:r><w:r><w:fldChar w:fldCharType="end"/></w:r>`;
  const math = (name: string, text: string) =>
    `<m:${name}><m:r><m:t>${text}</m:t></m:r></m:${name}>`;
  const LINES: [shown: string, xml: string][] = [
    ['10⁶', run('10') + run('6', raised)],
    [
      '10⁻¹² 1^(st)',
      run('10') + run('-1', raised) + run('2 ', raised) + run('1') + run('st', raised),
    ],
    ['H₂O', run('H') + run('2', val('vertAlign', 'subscript')) + run('O')],
    [
      '~~100~~80',
      run('1', '<w:strike/>') + run('00', '<w:dstrike/>') + run('80', val('strike', 0)),
    ],
    ['~~styled~~', run('styled', val('rStyle', 'derived'))],
    [
      '5 μg ≤ μ',
      run('5 ') +
        run('m', '<w:rFonts w:ascii="Symbol"/>') +
        run('g ') +
        '<w:r><w:sym w:font="Symbol" w:char="F0A3"/></w:r>' +
        run(' ') +
        field('SYMBOL 109 \\f "Symbol"'),
    ],
    [
      '☑[Symbol 33 of Wingdings]',
      '<w:r><w:sym w:font="Wingdings" w:char="F0FE"/><w:sym w:font="Wingdings" w:char="F021"/></w:r>',
    ],
    ['seen[Hidden: not]', run('seen') + run('not', '<w:vanish/>')],
    [
      '☑☐',
      field('FORMCHECKBOX', `<w:checkBox>${val('default', 0)}<w:checked/></w:checkBox>`) +
        field('FORMCHECKBOX', `<w:checkBox>${val('default', 1)}${val('checked', 0)}</w:checkBox>`),
    ],
    [
      'No',
      field(
        'FORMDROPDOWN',
        `<w:ddList>${val('result', 1)}${val('listEntry', 'Yes')}${val('listEntry', 'No')}</w:ddList>`,
      ),
    ],
    ['議事', field('EQ \\* jc2 \\* hps10 \\o\\ad(\\s\\up 9(ぎじ),議事)')],
    [
      '2(1/2)+√(x²)',
      `<m:oMath><m:r><m:t>2</m:t></m:r><m:f>${math('num', '1')}${math('den', '2')}</m:f><m:r><m:t>+</m:t></m:r><m:rad><m:deg/><m:e><m:sSup>${math('e', 'x')}${math('sup', '2')}</m:sSup></m:e></m:rad></m:oMath>`,
    ],
    [
      '[An embedded Equation.3 object, which is not read]',
      '<w:r><w:object><o:OLEObject ProgID="Equation.3"/></w:object></w:r>',
    ],
  ];
  for (const [shown, xml] of LINES)
    it(`shows ${shown}`, async () => {
      const styles = `<w:style w:styleId="base"><w:rPr><w:strike/></w:rPr></w:style><w:style w:styleId="derived">${val('basedOn', 'base')}</w:style>`;
      assert.equal(await read('a.docx', word(`<w:p>${xml}</w:p>`, { styles })), shown);
    });

  it('numbers its clauses through styles, overrides and deleted items', async () => {
    const inList = (list: number, level = 0) =>
      `<w:numPr>${val('ilvl', level)}${val('numId', list)}</w:numPr>`;
    const level = (at: number, format: string, text: string) =>
      `<w:lvl w:ilvl="${at}">${val('start', 1)}${val('numFmt', format)}${val('lvlText', text)}</w:lvl>`;
    const list = (id: number, overrides = '') =>
      `<w:num w:numId="${id}">${val('abstractNumId', 5)}${overrides}</w:num>`;
    const numbering = [
      `<w:abstractNum w:abstractNumId="5">${level(0, 'japaneseCounting', '第%1条')}${level(1, 'lowerLetter', '(%2)')}</w:abstractNum>`,
      list(2) +
        list(3) +
        list(
          4,
          `<w:lvlOverride w:ilvl="0">${val('startOverride', 21)}</w:lvlOverride><w:lvlOverride w:ilvl="1">${level(1, 'decimalEnclosedCircle', '%2')}</w:lvlOverride>`,
        ),
    ].join('');
    const styles = `<w:style w:styleId="clause"><w:pPr><w:numPr>${val('numId', 2)}</w:numPr></w:pPr></w:style>`;
    const clause = val('pStyle', 'clause');
    const body = [
      paragraph('a', clause) + paragraph('b', inList(2, 1)) + paragraph('c', inList(2, 1)),
      `<w:p><w:pPr>${clause}<w:rPr><w:del/></w:rPr></w:pPr><w:del>${run('gone')}</w:del></w:p>`,
      paragraph('d', clause + inList(0)) + paragraph('e', inList(3)) + paragraph('f', inList(3, 1)),
      paragraph('g', inList(4)) + paragraph('h', inList(4, 1)) + paragraph('i', inList(4)),
    ];
    assert.deepEqual(
      (await read('a.docx', word(body.join(''), { styles, numbering }))).split('\n'),
      [
        '第一条 a',
        '  (a) b',
        '  (b) c',
        'd',
        '第二条 e',
        '  (a) f',
        '第二十一条 g',
        '  ① h',
        '第二十二条 i',
      ],
    );
  });

  it('keeps the columns of a row that skips some', async () => {
    const row = (skipped: string) =>
      `<w:tr><w:trPr>${skipped}</w:trPr><w:tc>${paragraph('x')}</w:tc></w:tr>`;
    const table = `<w:tbl>${row(val('gridBefore', 2))}${row(val('gridAfter', 2))}</w:tbl>`;
    assert.equal(await read('a.docx', word(table)), '|  |  | x |\n| x |  |  |');
  });
});

describe('an Excel sheet', () => {
  const NUMBERS: [Cell, string][] = [
    [[-1200, '#,##0;[Red]#,##0'], '-1,200'],
    [[-1200, '#,##0;"▲"#,##0'], '▲1,200'],
    [[-1200, '#,##0;(#,##0)'], '(1,200)'],
    [[-0.002, '0.0E+00;[Red]0.0E+00'], '-2.0E-03'],
    [[1200, ';;;'], '[Hidden: 1200]'],
  ];
  for (const [cell, shown] of NUMBERS)
    it(`shows ${JSON.stringify(cell)} as ${shown}`, async () =>
      assert.equal((await read('a.xlsx', excel([[cell]]))).split('\n').at(-1), `| 1 | ${shown} |`));

  it('marks what is struck out, raised or in a hidden column', async () => {
    const bytes = workbook(
      '<cols><col min="2" max="2" hidden="1"/></cols><sheetData><row><c s="1"><v>100</v></c><c t="s"><v>0</v></c></row></sheetData>',
      {
        strings: '<si><r><t>m</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>2</t></r></si>',
        styles:
          '<fonts><font/><font><strike/></font></fonts><cellXfs><xf fontId="0"/><xf fontId="1"/></cellXfs>',
      },
    );
    assert.equal(
      await read('a.xlsx', bytes),
      '[Sheet "進捗"]\n| Row | A | B, hidden |\n| 1 | ~~100~~ | m² |',
    );
  });

  it('has its checkboxes, with their places and states', async () => {
    const control = (at: number) =>
      `<control r:id="r${at}"><controlPr><anchor><from><xdr:col>1</xdr:col><xdr:row>${at}</xdr:row></from></anchor></controlPr></control>`;
    const bytes = workbook(`<sheetData/><controls>${control(0)}${control(1)}</controls>`, {
      controls: ['checked="Checked"', ''].map(
        (state) => `<formControlPr objectType="CheckBox" ${state}/>`,
      ),
    });
    assert.match(await read('a.xlsx', bytes), /\n\[Checkbox near B1\] ☑\n\[Checkbox near B2\] ☐$/);
  });

  it('is whole although it is read in pieces', async () => {
    const rows = Array.from({ length: 9000 }, (_, at): Cell[] => [`行${at}`, [at, 0]]);
    const { search } = open({ 'a.xlsx': excel(rows) });
    assert.equal(await search('行8999'), 'a.xlsx:9002: | 9000 | 行8999 | 8999 |');
  });
});

describe('a slide', () => {
  it('has its raised and struck-out text, and its numbers', async () => {
    const text = (inner: string, settings = '') =>
      `<a:r><a:rPr ${settings}/><a:t>${inner}</a:t></a:r>`;
    const item = (runs: string) =>
      `<a:p><a:pPr><a:buAutoNum type="alphaLcParenR"/></a:pPr>${runs}</a:p>`;
    const body =
      item(text('10') + text('6', 'baseline="30000"')) +
      item(text('100', 'strike="sngStrike"') + text('80'));
    assert.equal(await read('a.pptx', slide(body)), '[Slide 1]\na) 10⁶\nb) ~~100~~80');
  });

  it("has its chart's values in their columns, and its layout's text but not its prompts", async () => {
    const points = (values: Record<number, string>) =>
      Object.entries(values)
        .map(([at, value]) => `<c:pt idx="${at}"><c:v>${value}</c:v></c:pt>`)
        .join('');
    const chart = `<c:title><a:t>売上</a:t></c:title><c:ser><c:tx><c:v>東京</c:v></c:tx><c:cat>${points({ 0: '4月', 1: '5月' })}</c:cat><c:val><c:formatCode>0%</c:formatCode>${points({ 1: '0.25' })}</c:val></c:ser>`;
    const shape = (text: string, role = '') =>
      `<p:sp><p:nvSpPr><p:nvPr>${role}</p:nvPr></p:nvSpPr><p:txBody><a:p><a:r><a:t>${text}</a:t></a:r></a:p></p:txBody></p:sp>`;
    const layout = shape('社外秘') + shape('タイトルを入力', '<p:ph type="title"/>');
    assert.equal(
      await read('a.pptx', slide('', { chart, layout })),
      '[Slide 1]\n[Chart] 売上\n|  | 4月 | 5月 |\n| 東京 |  | 25% |\n[Layout] 社外秘',
    );
  });
});

describe('a PDF', () => {
  it("keeps a table's columns where a cell is empty", async () => {
    const table = pdf([
      ['品名', 20, 700],
      ['入金', 120, 700],
      ['出金', 220, 700],
      ['紙', 20, 685],
      ['三百', 220, 685],
      ['五十', 120, 670],
      ['以上です。', 20, 640],
    ]);
    assert.equal(
      await read('a.pdf', table),
      '[Page 1]\n| 品名 | 入金 | 出金 |\n| 紙 |  | 三百 |\n|  | 五十 |  |\n以上です。',
    );
  });

  it('shows a raised digit', async () =>
    assert.equal(
      await read(
        'a.pdf',
        pdf([
          ['十', 20, 700],
          ['6', 29, 703, 6],
        ]),
      ),
      '[Page 1]\n十⁶',
    ));

  it('has the choices and the checkboxes of its form', async () => {
    const widget = (rest: string) => ({
      annotation: `<< /Subtype /Widget /Rect [0 0 9 9] ${rest} >>`,
    });
    const form = pdf(
      widget('/FT /Ch /T (Plan) /Opt [[(a) (Basic)] [(b) (Gold)]] /V (b)'),
      widget('/FT /Btn /T (Agreed) /V /Off /AP << /N << /Yes << >> >> >>'),
    );
    assert.equal(
      await read('a.pdf', form),
      '[Page 1]\n[Field Plan] Gold\n[Page 2]\n[Field Agreed] ☐ Yes',
    );
  });

  it('has the labels and the values of an XFA form', async () =>
    assert.equal(await read('a.pdf', xfaForm('Amount', '1200')), '[Page 1]\nAmount\n[Field] 1200'));

  it('has the words of an Arabic line in their order, and apart', () => {
    const item = (str: string, left: number) => ({
      str,
      dir: 'rtl',
      transform: [10, 0, 0, 10, left, 700],
      width: 30,
      height: 10,
      fontName: '',
      hasEOL: false,
    });
    assert.equal(
      pageText({ items: [item('العالم', 20), item('مرحبا', 53)], styles: {}, lang: null }),
      'مرحبا العالم',
    );
  });

  it('is searched across the ends of its lines', async () => {
    const lines = ['次回の定例', '会議は the next regu-', 'lar meeting', 'is today'];
    const { search } = open({ 'a.pdf': pdf(lines.map((text, at) => [text, 20, 700 - 15 * at])) });
    const found = async (query: string) =>
      (await search(query)).split('\n').map((line) => line.split(': ')[0]);
    assert.deepEqual(
      [await found('定例会議'), await found('regular meeting is'), await found('meeting')],
      [['a.pdf:2'], ['a.pdf:3'], ['a.pdf:4']],
    );
  });
});
