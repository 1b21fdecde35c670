// Finds secrets by their shape. secretlint's rules are run directly: its core is asynchronous, keeps
// a profile of every run, and obeys a `secretlint-disable` comment in the text that it scans.
import { createRequire } from 'node:module';

export type Span = [start: number, end: number];

/** What the rules use of secretlint's interface. A report's message is whatever `t` returned. */
interface Scanner {
  meta: { id: string };
  create(
    context: {
      createTranslator: () => (id: string, values?: object) => object | undefined;
      report: (report: { message: object | undefined; range: Span }) => void;
    },
    options: object,
  ): { file(source: { content: string; filePath: string; ext: string }): unknown };
}

/** What those rules miss: JSON web tokens, Google's keys and bearer tokens. */
const MORE = [
  /(?<![\w-])eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{20,}/g,
  /\bAIza[\w-]{35}(?![\w-])/g,
  /(?<=\bBearer )(?=[\w.~+/-]{0,40}\d)[\w.~+/-]{24,}=*/g,
];

/** A pattern can take quadratic time, so a long text is scanned in pieces. No secret is longer than their overlap. */
const PIECE = 32_000;
const OVERLAP = 12_000;

/** One text passes by several times in a row: for the gate, the trace and the log. */
const RECENT = 16;
let recent: string[] = [];

export function secretSpans(text: string): Span[] {
  if (recent.includes(text)) return [];
  const spans: Span[] = [];
  for (let start = 0; start === 0 || start + OVERLAP < text.length; start += PIECE) {
    for (const [from, to] of spansIn(text.slice(start, start + PIECE + OVERLAP)))
      spans.push([start + from, start + to]);
  }
  if (spans.length === 0 && text.length < PIECE) recent = [text, ...recent].slice(0, RECENT);
  return spans;
}

let found: { message: object | undefined; range: Span }[] = [];
let scanners: ReturnType<Scanner['create']>[] | undefined;

/** On first use, and synchronously, so that nothing can be written before the rules are there. */
function loadScanners(): ReturnType<Scanner['create']>[] {
  const { rules } = createRequire(import.meta.url)(
    '@secretlint/secretlint-rule-preset-recommend',
  ) as { rules: Scanner[] };
  return rules
    .filter(({ meta }) => !meta.id.endsWith('filter-comments'))
    .map((rule) =>
      rule.create(
        { createTranslator: () => (_, values) => values, report: (report) => found.push(report) },
        {},
      ),
    );
}

function spansIn(content: string): Span[] {
  found = [];
  for (const scanner of (scanners ??= loadScanners()))
    scanner.file({ content, filePath: 'text', ext: '' });
  const reported = found.map(({ message = {}, range }): Span => {
    // Some rules give a range that begins at the secret's name, so the value that they quote counts.
    const [value = ''] = Object.values(message)
      .map(String)
      .sort((a, b) => b.length - a.length);
    const at = value ? content.indexOf(value, range[0]) : -1;
    return at < 0 || at > range[1] + 100 ? range : [at, at + value.length];
  });
  return [
    ...reported,
    ...MORE.flatMap((pattern) =>
      [...content.matchAll(pattern)].map(({ index, 0: match }): Span => [
        index,
        index + match.length,
      ]),
    ),
  ];
}
