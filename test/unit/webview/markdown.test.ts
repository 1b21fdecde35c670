import assert from 'node:assert/strict';
import fc from 'fast-check';
import { GrowingMarkdown, renderMarkdown } from '../../../src/webview/markdown.ts';

const html = (text: string) => renderMarkdown(text).join('');
const addressesIn = (text: string) =>
  [...html(text).matchAll(/data-address="(.*?)"/g)].map(([, address]) => address);

describe('Markdown', () => {
  it('bolds text that ends in Japanese punctuation, and leaves ranges alone', () => {
    assert.equal(
      html('**気温：**16度、**「重要」**です。20~25度、30~35度'),
      '<p><strong>気温：</strong>16度、<strong>「重要」</strong>です。20~25度、30~35度</p>\n',
    );
  });

  const INERT = [
    '<script>x</script>',
    '[a](command:x)',
    '[a](vscode://x)',
    '<javascript:x>',
    '![a](data:image/png;base64,)',
    '[a](javascript:x)',
  ];
  for (const text of INERT) {
    it(`keeps ${text} as text`, () => assert.match(html(text), /^<p>[^<]+<\/p>\n$/));
  }

  it('shows a remote image as a link, with its address for a title', () => {
    assert.equal(
      html('![a](https://example.com/p)'),
      '<p>!<a href="https://example.com/p" title="https://example.com/p">a</a></p>\n',
    );
  });

  it('gives no address to anything but the web and mail', () => {
    const targets = [
      'file:///etc/passwd.txt',
      '//example.com/a.ts',
      'command:a.b',
      'vscode://a/b.c',
      'a.ts',
      'ftp://example.com/a',
    ];
    for (const target of targets)
      assert.doesNotMatch(html(`[a](${target}) <${target}> ${target}`), /href/);
  });

  const LINKS: [string, string[]][] = [
    ['[here](docs/%E8%A8%AD%E8%A8%88.md#L7-L9)', ['docs/設計.md#L7-L9']],
    ['[`a.ts`](src/a.ts) [b](b.ts:3 "see b.ts")', ['src/a.ts', 'b.ts:3']],
    ['[定例](議事録/第3回 定例（12月）.docx:2)です', ['議事録/第3回 定例（12月）.docx:2']],
    ['[a](May notes (1).txt "Notes") and (see b.txt)', ['May notes (1).txt']],
    ['[a](<a b.txt>) [b](a%20b.txt) [c](C%23/100%.cs)', ['a b.txt', 'a b.txt', 'C#/100%.cs']],
    ['[a](file:///work/a%20b.ts) [b](file:///C:/a.ts)', ['/work/a b.ts', 'C:/a.ts']],
    ['[a](https://example.com/a b.txt) list[0](a, b) [c](command:a b.c)', []],
  ];
  for (const [text, addresses] of LINKS)
    it(`finds the links to files in ${text}`, () => assert.deepEqual(addressesIn(text), addresses));

  it("keeps the underscores of a file's name", () => {
    assert.equal(
      html('src/__init__.py, __tests__/a.ts and __bold__.'),
      '<p>src/__init__.py, __tests__/a.ts and <strong>bold</strong>.</p>\n',
    );
  });

  it('highlights code, and keeps it and its language as text', () => {
    assert.match(html('```js\nconst a = "<b>"\n```'), /hljs-keyword">const<.*&lt;b&gt;/);
    assert.doesNotMatch(html('```"><img>\n<img>\n```\n`a" onclick="x.ts`'), /<img|" onclick/);
  });

  it('parses a long block again only when it has grown by a share', () => {
    const growing = new GrowingMarkdown();
    let parsed = 0;
    for (let text = '```\n'; text.length < 100_000; text += 'a line\n') {
      if (!growing.isDue(text)) continue;
      growing.render(text);
      parsed += text.length;
    }
    assert.ok(parsed < 52 * 100_000);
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
          assert.deepEqual(growing.render(text), renderMarkdown(text));
        },
      ),
    );
  });
});
