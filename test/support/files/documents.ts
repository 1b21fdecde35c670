// Small documents, written as Japanese Office writes them.
import { strToU8, zipSync } from 'fflate';

const RELATION = 'http://schemas.openxmlformats.org/officeDocument/2006/relationships';

function relations(...targets: [type: string, target: string][]) {
  const links = targets.map(
    ([type, target], at) =>
      `<Relationship Id="r${at}" Type="${RELATION}/${type}" Target="${target}"/>`,
  );
  return `<Relationships>${links.join('')}</Relationships>`;
}

function office(main: string, parts: Record<string, string>) {
  const all = { '_rels/.rels': relations(['officeDocument', main]), ...parts };
  const xml = (text: string) => strToU8(`<?xml version="1.0" encoding="UTF-8"?>\r\n${text}`);
  return zipSync(Object.fromEntries(Object.entries(all).map(([name, text]) => [name, xml(text)])));
}

export const run = (text: string, settings = '') =>
  `<w:r><w:rPr>${settings}</w:rPr><w:t xml:space="preserve">${text}</w:t></w:r>`;
export const paragraph = (text: string, settings = '') =>
  `<w:p><w:pPr>${settings}</w:pPr>${run(text)}</w:p>`;

/** The style `1` is a heading, and the list `1` is numbered. */
export function word(body: string, more: { styles?: string; numbering?: string } = {}) {
  return office('word/document.xml', {
    'word/document.xml': `<w:document><w:body>${body}</w:body></w:document>`,
    'word/_rels/document.xml.rels': relations(
      ['styles', 'styles.xml'],
      ['numbering', 'numbering.xml'],
    ),
    'word/styles.xml': `<w:styles><w:style w:styleId="1"><w:name w:val="heading 1"/></w:style>${more.styles ?? ''}</w:styles>`,
    'word/numbering.xml': `<w:numbering><w:abstractNum w:abstractNumId="0"><w:lvl><w:start w:val="1"/><w:lvlText w:val="第%1条"/></w:lvl></w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>${more.numbering ?? ''}</w:numbering>`,
  });
}

/** A text, or a number with its format, which is a pattern or a built-in id. */
export type Cell = string | [value: number, format: string | number] | undefined;

export function excel(rows: Cell[][], settings = '') {
  const [strings, formats, styles] = [[] as string[], [] as string[], ['<xf numFmtId="0"/>']];
  const cellOf = (cell: Cell, place: string) => {
    if (cell === undefined) return '';
    if (typeof cell === 'string')
      return `<c r="${place}" t="s"><v>${strings.push(`<si><t>${cell}</t><rPh><t>ヨミ</t></rPh></si>`) - 1}</v></c>`;
    const [value, format] = cell;
    const id = typeof format === 'number' ? format : 176 + formats.length;
    if (typeof format === 'string')
      formats.push(`<numFmt numFmtId="${id}" formatCode="${format.replaceAll('"', '&quot;')}"/>`);
    return `<c r="${place}" s="${styles.push(`<xf numFmtId="${id}"/>`) - 1}"><v>${value}</v></c>`;
  };
  const data = rows.map(
    (cells, row) =>
      `<row r="${row + 1}">${cells.map((cell, at) => cellOf(cell, `${'ABCDEFGH'.charAt(at)}${row + 1}`)).join('')}</row>`,
  );
  return workbook(`<sheetData>${data.join('')}</sheetData>`, {
    settings,
    strings: strings.join(''),
    styles: `<numFmts>${formats.join('')}</numFmts><cellXfs>${styles.join('')}</cellXfs>`,
  });
}

export function workbook(
  sheet: string,
  { settings = '', strings = '', styles = '', controls = [] as string[] } = {},
) {
  return office('/xl/workbook.xml', {
    'xl/workbook.xml': `<workbook><workbookPr ${settings}/><sheets><sheet name="進捗" sheetId="1" r:id="r0"/></sheets></workbook>`,
    'xl/_rels/workbook.xml.rels': relations(
      ['worksheet', 'sheet.xml'],
      ['sharedStrings', 'strings.xml'],
      ['styles', 'styles.xml'],
    ),
    'xl/sheet.xml': `<worksheet>${sheet}</worksheet>`,
    'xl/_rels/sheet.xml.rels': relations(
      ...controls.map((_, at): [string, string] => ['ctrlProp', `control${at}.xml`]),
    ),
    ...Object.fromEntries(controls.map((control, at) => [`xl/control${at}.xml`, control])),
    'xl/strings.xml': `<sst>${strings}</sst>`,
    'xl/styles.xml': `<styleSheet>${styles}</styleSheet>`,
  });
}

/** The slides are stored in the reverse of their order. */
export function powerPoint(...titles: string[]) {
  const slide = (title: string) =>
    `<p:sld><p:sp><p:nvSpPr><p:nvPr><p:ph type="title"/></p:nvPr></p:nvSpPr><p:txBody><a:p><a:r><a:t>${title}</a:t></a:r></a:p></p:txBody></p:sp></p:sld>`;
  const names = titles.map((_, at) => `slide${titles.length - at}.xml`);
  return office('presentation.xml', {
    'presentation.xml': `<p:presentation><p:sldIdLst>${titles.map((_, at) => `<p:sldId id="${256 + at}" r:id="r${at}"/>`).join('')}</p:sldIdLst></p:presentation>`,
    '_rels/presentation.xml.rels': relations(
      ...names.map((name): [string, string] => ['slide', name]),
    ),
    ...Object.fromEntries(titles.map((title, at) => [names[at]!, slide(title)])),
  });
}

export function slide(body: string, { chart = '', layout = '' } = {}) {
  return office('presentation.xml', {
    'presentation.xml':
      '<p:presentation><p:sldIdLst><p:sldId r:id="r0"/></p:sldIdLst></p:presentation>',
    '_rels/presentation.xml.rels': relations(['slide', 'slide.xml']),
    'slide.xml': `<p:sld><p:sp><p:txBody>${body}</p:txBody></p:sp>${chart && '<c:chart r:id="r0"/>'}</p:sld>`,
    '_rels/slide.xml.rels': relations(['chart', 'chart.xml'], ['slideLayout', 'layout.xml']),
    'chart.xml': `<c:chartSpace><c:chart>${chart}</c:chart></c:chartSpace>`,
    'layout.xml': `<p:sldLayout>${layout}</p:sldLayout>`,
  });
}

type Placed = [text: string, x: number, y: number, size?: number];

/**
 * A page is one line, or texts in their places, or an annotation. The Japanese font is not embedded,
 * and needs Adobe's character maps.
 */
export function pdf(...pages: (string | Placed[] | { annotation: string })[]) {
  const font =
    '<< /Type /Font /Subtype /Type0 /BaseFont /HeiseiMin-W3 /Encoding /UniJIS-UCS2-H /DescendantFonts [<< /Type /Font /Subtype /CIDFontType0 /BaseFont /HeiseiMin-W3 /CIDSystemInfo << /Registry (Adobe) /Ordering (Japan1) /Supplement 2 >> /FontDescriptor << /Type /FontDescriptor /FontName /HeiseiMin-W3 /Flags 6 >> >>] >>';
  const objects = [
    '<< /Type /Catalog /Pages 2 0 R >>',
    `<< /Type /Pages /Count ${pages.length} /Kids [${pages.map((_, at) => `${4 + 2 * at} 0 R`).join(' ')}] >>`,
    font,
    ...pages.flatMap((page, at) => {
      const placed: Placed[] =
        typeof page === 'string' ? [[page, 20, 700]] : Array.isArray(page) ? page : [];
      const stream = placed
        .map(
          ([text, x, y, size = 9]) =>
            `BT /F ${size} Tf ${x} ${y} Td <${Buffer.from(text, 'utf16le').swap16().toString('hex')}> Tj ET`,
        )
        .join('\n');
      const annotation = typeof page === 'object' && 'annotation' in page ? page.annotation : '';
      return [
        `<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Resources << /Font << /F 3 0 R >> >> /Annots [${annotation}] /Contents ${5 + 2 * at} 0 R >>`,
        `<< /Length ${stream.length} >>\nstream\n${stream}\nendstream`,
      ];
    }),
  ];
  return pdfOf(objects);
}

/** A form whose only ordinary page is empty, with one labelled field that is filled in. */
export function xfaForm(label: string, value: string) {
  const packet = (xml: string) => `<< /Length ${xml.length} >>\nstream\n${xml}\nendstream`;
  const page =
    '<pageSet><pageArea><contentArea x="0pt" y="0pt" w="500pt" h="800pt"/><medium long="842pt" short="595pt"/></pageArea></pageSet>';
  const field = `<field name="f" w="200pt" h="20pt"><ui><textEdit/></ui><caption><value><text>${label}</text></value></caption></field>`;
  return pdfOf([
    '<< /Type /Catalog /Pages 2 0 R /NeedsRendering true /AcroForm << /Fields [] /DR << /Font << /Helv << /Type /Font /Subtype /Type1 /BaseFont /Helvetica /FontDescriptor << /FontName /Helvetica /FontFamily (Helvetica) /FontWeight 400 /ItalicAngle 0 /Flags 32 >> >> >> >> /XFA 4 0 R >> >>',
    '<< /Type /Pages /Count 1 /Kids [3 0 R] >>',
    '<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] >>',
    packet(
      `<xdp:xdp xmlns:xdp="http://ns.adobe.com/xdp/"><template xmlns="http://www.xfa.org/schema/xfa-template/3.3"><subform name="form" layout="tb">${page}${field}</subform></template><xfa:datasets xmlns:xfa="http://www.xfa.org/schema/xfa-data/1.0/"><xfa:data><form><f>${value}</f></form></xfa:data></xfa:datasets></xdp:xdp>`,
    ),
  ]);
}

function pdfOf(objects: string[]) {
  let file = '%PDF-1.4\n';
  const offsets = objects.map((object, at) => {
    const offset = `${String(file.length).padStart(10, '0')} 00000 n \n`;
    file += `${at + 1} 0 obj\n${object}\nendobj\n`;
    return offset;
  });
  const size = objects.length + 1;
  return Buffer.from(
    `${file}xref\n0 ${size}\n0000000000 65535 f \n${offsets.join('')}trailer\n<< /Size ${size} /Root 1 0 R >>\nstartxref\n${file.length}\n%%EOF\n`,
  );
}
