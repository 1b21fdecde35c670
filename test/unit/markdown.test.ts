import assert from 'node:assert/strict';
import fc from 'fast-check';
import { GrowingMarkdown, renderMarkdown } from '../../src/webview/markdown.ts';

describe('Markdown', () => {
  it('bolds text that ends in Japanese punctuation, and leaves ranges alone', () => {
    assert.equal(
      renderMarkdown('**気温：**16度、**「重要」**です。20~25度、30~35度'),
      '<p><strong>気温：</strong>16度、<strong>「重要」</strong>です。20~25度、30~35度</p>\n',
    );
  });

  const INERT = [
    '<script>x</script>',
    '[a](command:x)',
    '[a](vscode://x)',
    '<javascript:x>',
    '![a](data:image/png;base64,)',
    'README.md',
  ];
  for (const text of INERT) {
    it(`keeps ${text} as text`, () => assert.match(renderMarkdown(text), /^<p>[^<]+<\/p>\n$/));
  }

  it('shows a remote image as a link, with its address for a title', () => {
    assert.equal(
      renderMarkdown('![a](https://example.com/p)'),
      '<p>!<a href="https://example.com/p" title="https://example.com/p">a</a></p>\n',
    );
  });

  it('renders a stream as it would render the whole', () => {
    const lines = [
      '',
      '',
      'text',
      '# head',
      '- item',
      '  more',
      '1. one',
      '```',
      '> quote',
      '|a|b|',
      '|-|-:|',
      '---',
    ];
    fc.assert(
      fc.property(
        fc.array(fc.constantFrom(...lines), { maxLength: 25, size: 'max' }),
        fc.integer({ min: 1, max: 9 }),
        (chosen, step) => {
          const text = chosen.join('\n');
          const growing = new GrowingMarkdown();
          for (let end = 0; end < text.length; end += step) growing.render(text.slice(0, end));
          assert.equal(growing.render(text).join(''), renderMarkdown(text));
        },
      ),
    );
  });
});
