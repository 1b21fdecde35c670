// Puts a page's pieces of text into lines, and lines that stand in columns into a table. A PDF has
// only their positions, so without this an empty cell would move its neighbours to the wrong column.
import type { TextContent, TextItem } from 'pdfjs-dist/types/src/display/api.js';
import { subscript, superscript } from '../formatting.ts';
import { tableRow } from '../table-row.ts';

/** These are shares of the font's size. */
const GAP = { word: 0.12, cell: 1.2 };
const SCRIPT = { size: 0.85, shift: 0.12 };
/** A table goes on through this many lines that have only one cell. */
const MAX_SINGLE_LINES = 2;

interface Piece {
  text: string;
  left: number;
  right: number;
  baseline: number;
  size: number;
  isUpright: boolean;
  isRightToLeft: boolean;
  /** The white space that PDF.js has found before it. */
  space: string;
}

type Cell = Pick<Piece, 'text' | 'left' | 'right'>;

export function pageText({ items }: TextContent): string {
  const lines = linesOf(items.filter((item) => 'str' in item)).map(cellsOf);
  const texts: string[] = [];
  for (let from = 0, to; from < lines.length; from = to) {
    to = endOfTable(lines, from);
    const rows = lines.slice(from, to);
    texts.push(...(asTable(rows) ?? rows.map((cells) => cells.map(({ text }) => text).join(' '))));
  }
  return texts.join('\n');
}

function linesOf(items: TextItem[]): Piece[][] {
  const lines: Piece[][] = [];
  let [space, isAtEnd] = ['', true];
  let last: TextItem | undefined;
  for (const item of items) {
    if (item.str.trim()) {
      const continues = last && continuesColumn(last, item);
      const piece = pieceOf(item, continues ? '' : space);
      if (isAtEnd && !continues) lines.push([]);
      lines.at(-1)?.push(continues ? { ...piece, isUpright: false } : piece);
      [last, space, isAtEnd] = [item, '', false];
    } else space += item.str;
    isAtEnd ||= item.hasEOL;
  }
  return lines;
}

function pieceOf({ str, transform, width, dir }: TextItem, space: string): Piece {
  const [a = 0, b = 0, , d = 0, left = 0, baseline = 0] = transform as number[];
  const isUpright = a > 0 && b === 0 && dir !== 'ttb';
  return {
    text: str,
    left,
    right: left + width,
    baseline,
    size: Math.abs(d),
    isUpright,
    isRightToLeft: dir === 'rtl',
    space,
  };
}

/** Vertical Japanese is often set one character at a time, each of which then looks like a line. */
function continuesColumn(above: TextItem, below: TextItem): boolean {
  const [, , , , x = 0, y = 0] = above.transform as number[];
  const [, , , , nextX = 0, nextY = 0] = below.transform as number[];
  const size = Math.max(above.width, above.height);
  const isLetter = ({ str }: TextItem): boolean => /^[^\0-\x7f]$/u.test(str);
  return (
    isLetter(above) &&
    isLetter(below) &&
    Math.abs(x - nextX) < size &&
    y > nextY &&
    y - nextY < 1.3 * size
  );
}

function cellsOf(line: Piece[]): Cell[] {
  if (!line.every(({ isUpright }) => isUpright))
    return [
      {
        text: line.map(({ text, space }, at) => (at > 0 ? space : '') + text).join(''),
        left: -Infinity,
        right: Infinity,
      },
    ];
  const length = (pieces: Piece[]): number =>
    pieces.reduce((sum, { text }) => sum + text.length, 0);
  const isRightToLeft = 2 * length(line.filter((piece) => piece.isRightToLeft)) > length(line);
  const ordered = isRightToLeft ? line.toSorted((a, b) => b.left - a.left) : line;
  const cells: Cell[] = [];
  let base: Piece | undefined;
  for (const [at, piece] of ordered.entries()) {
    const [last, cell] = [ordered[at - 1], cells.at(-1)];
    const gap = last
      ? Math.max(piece.left - last.right, last.left - piece.right) / Math.max(piece.size, last.size)
      : Infinity;
    if (!cell || gap > GAP.cell) {
      cells.push({ ...piece });
      base = piece;
      continue;
    }
    const isApart = isRightToLeft ? gap > GAP.word : piece.space !== '';
    const script = base && !isApart ? asScript(piece, base) : undefined;
    if (!script) base = piece;
    cell.text += script ?? (isApart ? ' ' : '') + piece.text;
    [cell.left, cell.right] = [Math.min(cell.left, piece.left), Math.max(cell.right, piece.right)];
  }
  return cells;
}

/** Only digits and signs count, because small raised letters are more often furigana or a logo. */
function asScript({ text, size, baseline }: Piece, base: Piece): string | undefined {
  const shift = (baseline - base.baseline) / base.size;
  if (size > SCRIPT.size * base.size || Math.abs(shift) < SCRIPT.shift || !/^[\d+−-]+$/.test(text))
    return undefined;
  return shift > 0 ? superscript(text) : subscript(text);
}

function endOfTable(lines: readonly Cell[][], from: number): number {
  const first = lines[from] ?? [];
  let end = from + 1;
  for (let at = end; first.length > 1 && at < lines.length && at - end <= MAX_SINGLE_LINES; at++) {
    const cells = lines[at] ?? [];
    if (cells.some((cell) => first.filter((other) => overlap(cell, other)).length > 1)) break;
    // A line's only cell is surely a table's if it stands to the right of the first column.
    if (cells.length > 1 || first.slice(1).some((other) => cells[0] && overlap(cells[0], other)))
      end = at + 1;
  }
  return end;
}

/** Returns undefined unless the cells stand in columns that do not overlap. */
function asTable(rows: readonly Cell[][]): string[] | undefined {
  const columns: Pick<Cell, 'left' | 'right'>[] = [];
  for (const { left, right } of rows.flat().sort((a, b) => a.left - b.left)) {
    const last = columns.at(-1);
    if (last && left < last.right) last.right = Math.max(last.right, right);
    else columns.push({ left, right });
  }
  if (rows.length < 2 || columns.length < 2) return undefined;
  return rows.map((cells) =>
    tableRow(
      columns.map((column) =>
        cells.flatMap((cell) => (overlap(cell, column) ? cell.text : [])).join(' '),
      ),
    ),
  );
}

function overlap(a: Pick<Cell, 'left' | 'right'>, b: Pick<Cell, 'left' | 'right'>): boolean {
  return a.left === b.left || (a.left < b.right && b.left < a.right);
}
