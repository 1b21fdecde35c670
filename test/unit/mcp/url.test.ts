import assert from 'node:assert/strict';
import { inEnglish } from '../../../src/base/l10n/phrase.ts';
import { pageOf } from '../../../src/mcp/elicitation/url.ts';

describe('a page that a server wants opened', () => {
  const CASES: [string, string, RegExp][] = [
    ['https://example.com/a?b=%26', 'example.com', /^$/],
    ['http://localhost:3000/', 'localhost:3000', /^$/],
    ['http://example.com/', 'example.com', /not encrypted/],
    ['https://\u0430pple.com/', 'xn--pple-43d.com', /Punycode for \u0430pple.com/],
    ['https://bank.example@example.org/', 'example.org', /before the @/],
  ];
  for (const [address, host, warning] of CASES) {
    it(`names the host of ${address}, with any warning`, () => {
      const page = pageOf('s', '', address)!;
      assert.equal(page.host, host);
      assert.match(page.warnings.map(inEnglish).join(), warning);
    });
  }

  it('is refused unless it is for a browser', () => {
    for (const address of ['file:///etc/passwd', 'vscode://a.b', 'javascript:1', 'example.com'])
      assert.equal(pageOf('s', '', address), undefined);
  });
});
