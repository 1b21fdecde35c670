// secretlint's rules are run directly: its core is asynchronous, keeps a profile of every run, and
// obeys a `secretlint-disable` comment in the text that it scans.
import { createRequire } from 'node:module';
import type { Span } from '../../base/spans.ts';

/**
 * The part of secretlint's interface that the rules use. A report's message is whatever the
 * translator returned.
 */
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

let found: { message: object | undefined; range: Span }[] = [];
let scanners: ReturnType<Scanner['create']>[] | undefined;

/**
 * Loads the rules on first use. Loading is synchronous, so that no text can be written before it is
 * scanned.
 */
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

export function secretlintSpans(content: string): Span[] {
  found = [];
  for (const scanner of (scanners ??= loadScanners()))
    scanner.file({ content, filePath: 'text', ext: '' });
  return found.map(({ message = {}, range }): Span => {
    // Some rules report a range that begins at the secret's name, so the span is taken from the
    // value that their message quotes.
    const [value = ''] = Object.values(message)
      .map(String)
      .sort((a, b) => b.length - a.length);
    const at = value ? content.indexOf(value, range[0]) : -1;
    return at < 0 || at > range[1] + 100 ? range : [at, at + value.length];
  });
}
