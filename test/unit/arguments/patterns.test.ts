import assert from 'node:assert/strict';
import { inEnglish } from '../../../src/base/l10n/phrase.ts';
import {
  skippedConstraints,
  validationMessages,
} from '../../../src/core/tools/arguments/validate.ts';
import { mendSchema } from '../../../src/mcp/mend/schema.ts';

const accepts = (schema: object, a: unknown) =>
  validationMessages({ properties: { a: schema } }, { a }).length === 0;

describe("a pattern that was written for the server's own engine", () => {
  const PATTERNS: [pattern: string, good: string[], bad: string[]][] = [
    ['^\\w+$', ['議事録', 'café', 'a_1', 'a\n'], ['議事 録', 'a-b']],
    ['^[\\w.-]+$', ['議事録-1.md'], ['a/b']],
    ['^\\d{4}$', ['２０２６', '2026'], ['二〇二六']],
    ['^\\W+$', ['議事録', '!?'], ['a']],
    ['^[^\\W\\d]\\w*$', ['議事録1'], ['1a', '-']],
    ['\\b議事録\\b', ['今日の 議事録'], ['議事']],
    ['^\\S+$', ['議事\u3000録'], ['a b']],
    ['^.+$', ['a\rb'], ['a\nb']],
    ['(?i)^[a-f]+é$', ['aBÉ'], ['gé']],
    ['(?i)^[^a]$', ['b'], ['A']],
    ['^(?i:a)b$', ['Ab'], ['AB']],
    ['(?i)a(?-i)b', ['Ab'], ['AB']],
    ['(?s)\\Aa.b\\z', ['a\nb'], ['a\nb\n']],
    ['(?m)^b$', ['a\nb\nc'], ['ab']],
    ['(?x) ^ a [ ] b $ # Two letters.', ['a b'], ['ab']],
    ['(?a)^\\w+$', ['a'], ['あ']],
    ['\\A(?P<q>[\'"]).*(?P=q)\\Z', ['"a"'], ['"a\'']],
    ['^[\\w-.]+\\@x$', ['a-b.c@x'], ['a,b@x']],
    ['^[[:alpha:]_]+$', ['a_B'], ['a1']],
    ['^\\p{Han}\\pL\\x{3042}\\U0001F600$', ['議aあ😀'], ['aaあ😀']],
    ['^a{,2}$', ['aa'], ['aaa']],
    ['^{[a-z]+}]$', ['{a}]'], ['a']],
    ['^[]a]+$', [']a'], ['b']],
    ['^\\Qa.b\\E(?#note)$', ['a.b'], ['axb']],
    ['^[^]\\cJ$', ['a\n'], ['ab']],
  ];
  for (const [pattern, good, bad] of PATTERNS) {
    it(`${pattern} takes ${JSON.stringify(good)} and refuses ${JSON.stringify(bad)}`, () => {
      assert.deepEqual(skippedConstraints({ pattern }), []);
      assert.deepEqual(
        [...good, ...bad].filter((text) => accepts({ pattern }, text)),
        good,
      );
    });
  }

  it('is read in the same way where it names properties', () => {
    const schema = {
      patternProperties: { '\\A\\w+\\Z': { type: 'number' } },
      additionalProperties: false,
    };
    assert.deepEqual(
      [{ 議事録: 1 }, { 議事録: 'a' }, { 'a b': 1 }].map((value) => accepts(schema, value)),
      [true, false, false],
    );
  });

  it('does not refuse more where a match is forbidden', () => {
    assert.deepEqual(
      ['あ', 'a'].map((text) => accepts({ not: { pattern: '\\w' } }, text)),
      [true, false],
    );
  });

  const unreadable = { pattern: '^a++$' };
  for (const [schema, value] of [
    [{ pattern: '^[a-z&&[^b]]$' }, 'a'],
    [{ not: unreadable }, 'b'],
    [{ oneOf: [unreadable, { pattern: '^b$' }] }, 'b'],
    [{ if: unreadable, then: { maxLength: 0 } }, 'b'],
    [{ patternProperties: { '^a++$': {} }, additionalProperties: false }, { a: 1 }],
  ] as const) {
    it(`is left to the server in ${JSON.stringify(schema)}, and named`, () => {
      assert.ok(accepts(schema, value));
      assert.match(skippedConstraints(schema).map(inEnglish).join(), /^the pattern /);
    });
  }

  it('is not judged by JavaScript when it is itself the argument', () => {
    assert.ok(accepts({ type: 'string', format: 'regex' }, '(?i)todo\\Z'));
  });

  it('earns its author a warning only if JSON Schema does not allow it', () => {
    const counts = ['^\\w+$', '\\A\\w+'].map((pattern) => mendSchema({ pattern }).warnings.length);
    assert.deepEqual(counts, [0, 1]);
  });
});
