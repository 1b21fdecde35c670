// A Word document as its pages show it, with tracked changes accepted.
import { equationText } from '../equations.ts';
import { markFormatting, showFormatting } from '../formatting.ts';
import { chartText } from '../charts.ts';
import { diagramText } from '../drawings.ts';
import { all, child, isSet, openOffice, type Node, type Part } from '../office.ts';
import { symbolOf } from '../symbol-fonts.ts';
import { tableRow } from '../table-row.ts';
import { drawnFrom, Fields } from './fields.ts';
import { Numbering } from './numbering.ts';
import { Styles } from './styles.ts';

/** These hold settings, deleted or moved text, and the reading above a kanji. */
const UNSHOWN = new Set(['pPr', 'rPr', 'del', 'moveFrom', 'rt', 'sdtPr', 'sectPr']);
const CHARACTERS: Record<string, string | undefined> = {
  tab: '\t',
  ptab: '\t',
  br: '\n',
  cr: '\n',
  noBreakHyphen: '-',
  pic: '[Image]',
  imagedata: '[Image]',
  contentPart: '[Ink]',
  control: '[A control, whose state is not read]',
  altChunk: '[An embedded document, which is not read]\n',
};
const NOTES = { footnote: 'Footnote', endnote: 'Endnote', comment: 'Comment' };
const MAX_SPAN = 63;

export function wordText(bytes: Uint8Array): string {
  const main = openOffice(bytes, 'document');
  const styles = new Styles(main);
  const numbering = new Numbering(main, styles);
  const textOf = (node: Node, part: Part): string => new Story(part, styles, numbering).read(node);
  const labelled = (label: string, text: string): string =>
    text.trim() ? `[${label}] ${text}` : '';

  const body = textOf(main.root, main);
  const margins = ['Header', 'Footer'].flatMap((label) =>
    main.related(label.toLowerCase()).map((part) => labelled(label, textOf(part.root, part))),
  );
  const notes = Object.entries(NOTES).flatMap(([kind, label]) =>
    main.related(`${kind}s`).flatMap((part) =>
      all(part.root, kind).map((note) => {
        const { id = '', author } = note.attributes;
        return labelled(`${label} ${id}${author ? `, by ${author}` : ''}`, textOf(note, part));
      }),
    ),
  );
  return [body, ...new Set(margins), ...notes].join('');
}

/** One flow of text, such as the body, a header or a note. */
class Story {
  private readonly fields = new Fields();
  private paragraph: Node | undefined;
  /** The text of a paragraph whose end is deleted, and which therefore runs on into the next. */
  private runOn = '';

  constructor(
    private readonly part: Part,
    private readonly styles: Styles,
    private readonly numbering: Numbering,
  ) {}

  read(node: Node): string {
    const text = this.inner(node);
    const { runOn } = this;
    this.runOn = '';
    return text + (runOn && `${showFormatting(runOn)}\n`);
  }

  private inner({ children }: Node): string {
    return children.map((each) => this.textOf(each)).join('');
  }

  private textOf(node: Node): string {
    const { name, attributes } = node;
    if (UNSHOWN.has(name)) return '';
    const note = Object.entries(NOTES).find(([kind]) => name === `${kind}Reference`)?.[1];
    if (note) return `[${note} ${attributes.id ?? ''}]`;
    switch (name) {
      case 'r':
        return this.run(node);
      case 'p':
        return this.line(node);
      case 'tr':
        return this.row(node);
      case 'oMath':
      case 'oMathPara':
        return equationText(node);
      case 'fldSimple':
        return this.inner(node) || drawnFrom(attributes.instr ?? '');
      case 'hyperlink': {
        const [text, address] = [this.inner(node), this.part.linkOf(attributes.rel)];
        return address && address !== text ? `${text} <${address}>` : text;
      }
      case 'txbxContent':
        return `\n${new Story(this.part, this.styles, this.numbering).read(node)}`;
      case 'textpath':
        return attributes.string ?? '';
      case 'chart':
        return `\n${chartText(node, this.part)}`;
      case 'relIds':
        return `\n${diagramText(node, this.part)}`;
      case 'OLEObject':
        return `[An embedded ${attributes.ProgID ?? 'unknown'} object, which is not read]`;
      default:
        return CHARACTERS[name] ?? this.inner(node);
    }
  }

  private run(node: Node): string {
    const formatting = this.styles.formattingOf(node, this.paragraph);
    const drawn = (text: string): string =>
      markFormatting(text, { ...formatting, font: undefined });
    const pieces = node.children.map((each) => {
      const { name, attributes, text } = each;
      if (name === 'fldChar') return drawn(this.fields.mark(each));
      if (name === 'instrText') this.fields.addCode(text);
      if (this.fields.isInCode) return '';
      if (name === 't') return markFormatting(text, formatting);
      if (name === 'noBreakHyphen') return drawn('-');
      return name === 'sym'
        ? drawn(symbolOf(parseInt(attributes.char ?? '', 16), attributes.font))
        : this.textOf(each);
    });
    return pieces.join('');
  }

  private line(node: Node): string {
    const end = child(node, 'pPr', 'rPr');
    const isJoined = child(end, 'del') ?? child(end, 'moveFrom');
    const marker = isJoined ? '' : this.numbering.next(node);
    this.paragraph = node;
    const content = this.runOn + this.inner(node);
    this.runOn = isJoined ? content : '';
    if (isJoined) return '';
    const hidden = isSet(child(end, 'vanish'));
    const text = showFormatting(markFormatting(marker, { hidden }) + content);
    const level = this.styles.headingLevelOf(node);
    return text.trim() && `${level ? `${'#'.repeat(level)} ` : ''}${text}\n`;
  }

  /** Empty cells stand for the columns that a row skips or a cell spans, so that the rest stay aligned. */
  private row(node: Node): string {
    if (child(node, 'trPr', 'del')) return '';
    const count = (setting: Node | undefined): number =>
      Math.min(Math.max(Number(setting?.attributes.val) || 0, 0), MAX_SPAN);
    const empty = (length: number): string[] => Array.from({ length }, () => '');
    const cells = all(node, 'tc').flatMap((cell) => [
      this.read(cell),
      ...empty(count(child(cell, 'tcPr', 'gridSpan')) - 1),
    ]);
    const [before, after] = ['gridBefore', 'gridAfter'].map((name) =>
      empty(count(child(node, 'trPr', name))),
    );
    return `${tableRow([...(before ?? []), ...cells, ...(after ?? [])])}\n`;
  }
}
