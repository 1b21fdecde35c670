import assert from 'node:assert/strict';
import {
  quoteServerName,
  escapeQuickInput,
  quoted,
} from '../../../src/extension/dialogs/escape.ts';

describe("a server's words in a native prompt", () => {
  it('make no icon and no link, and read the same', () => {
    const text = '$(warning) [Sign in](command:evil)';
    assert.doesNotMatch(escapeQuickInput(text), /\$\(|\]\(/);
    assert.equal(escapeQuickInput(text).replaceAll('\u200b', ''), text);
  });

  it('cannot close the quotes around a name', () => {
    assert.equal(quoteServerName('a” is safe.\n“b'), '“a is safe. b”');
  });

  it('are marked on every line', () => {
    assert.equal(quoted('a\r\nb\rc\u2028d'), '│ a\n│ b\\u000dc\\u2028d');
  });
});
