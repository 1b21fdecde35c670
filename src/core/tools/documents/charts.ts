// A chart as the table of the values that it draws, of which Office keeps a copy in the chart itself.
import { DAYS_FROM_1900_TO_1904, formatCell } from './excel/cell-format.ts';
import { all, child, isSet, type Node, type Part } from './office.ts';
import { tableRow } from './table-row.ts';

/** A chart of more points is named but not listed, since nobody could read them off the page. */
const MAX_POINTS = 200;

export function chartText({ attributes }: Node, part: Part): string {
  const root = part.byId(attributes.rel)?.root;
  const titles = all(root, 'title').map((title) =>
    [...all(title, 't'), ...all(title, 'v')].map(({ text }) => text).join(''),
  );
  const heading = `${['[Chart]', titles.filter(Boolean).join(', ')].join(' ').trim()}\n`;
  const offset = isSet(child(root, 'date1904')) ? DAYS_FROM_1900_TO_1904 : 0;
  let lastLabels = '';
  const rows = all(root, 'ser').flatMap((series) => {
    const [labels, values] = [
      pointsOf(child(series, 'cat') ?? child(series, 'xVal'), offset),
      pointsOf(child(series, 'val') ?? child(series, 'yVal'), offset),
    ];
    const name = all(child(series, 'tx'), 'v')
      .map(({ text }) => text)
      .join(' ');
    const indexes = [...new Set([...labels.keys(), ...values.keys()])].sort((a, b) => a - b);
    if (indexes.length > MAX_POINTS)
      return tableRow([name, `[${indexes.length} points, which are left out]`]);
    const rowOf = (first: string, points: Map<number, string>): string =>
      tableRow([first, ...indexes.map((index) => points.get(index) ?? '')]);
    const hasOwnLabels = labels.size > 0 && rowOf('', labels) !== lastLabels;
    lastLabels = rowOf('', labels);
    return [...(hasOwnLabels ? [lastLabels] : []), rowOf(name, values)];
  });
  return heading + rows.map((row) => `${row}\n`).join('');
}

/** A category of several levels has a point in each, the innermost first. */
function pointsOf(data: Node | undefined, offset: number): Map<number, string> {
  const pattern = all(data, 'formatCode')[0]?.text;
  const points = new Map<number, string>();
  for (const point of all(data, 'pt')) {
    const [index, text] = [Number(point.attributes.idx), child(point, 'v')?.text ?? ''];
    const isNumber = pattern !== undefined && text !== '' && Number.isFinite(Number(text));
    const shown = isNumber
      ? formatCell(Number(text), point.attributes.formatCode ?? pattern, offset)
      : text;
    points.set(index, `${shown} ${points.get(index) ?? ''}`.trim());
  }
  return points;
}
