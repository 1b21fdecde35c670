import assert from 'node:assert/strict';
import { undeclaredArguments } from '../../../src/core/tools/arguments/undeclared.ts';

describe('arguments that a tool does not declare', () => {
  const a = { properties: { a: {} } };
  const CASES: [what: string, schema: object, args: object, undeclared: string[]][] = [
    ['are found beside declared ones', a, { a: 1, b: 2, constructor: 3 }, ['b', 'constructor']],
    ['are all that a tool without arguments gets', { properties: {} }, { b: 1 }, ['b']],
    [
      'are found in lists and behind references',
      { properties: { rows: { items: { $ref: '#/$defs/row' } } }, $defs: { row: a } },
      { rows: [{ a: 1 }, { b: 1 }] },
      ['rows/1/b'],
    ],
    [
      'are those that no alternative declares',
      { allOf: [a], anyOf: [{ properties: { b: {} } }, { required: ['c'] }] },
      { a: 1, b: 1, c: 1, d: 1 },
      ['d'],
    ],
    [
      'are those that no pattern names',
      { ...a, patternProperties: { '^x-\\w+$': {} } },
      { 'x-議事録': 1, y: 1 },
      ['y'],
    ],
    ["are found in a map's values", { additionalProperties: a }, { k: { b: 1 } }, ['k/b']],
    [
      'are found in a schema that refers to itself',
      { ...a, allOf: [{ $ref: '#' }] },
      { b: 1 },
      ['b'],
    ],
    ['do not exist where others are welcome', { ...a, additionalProperties: true }, { b: 1 }, []],
    ['do not exist in a schema that lists none', { type: 'object' }, { b: 1 }, []],
    [
      'do not exist in a free object',
      { properties: { o: { properties: {} } } },
      { o: { b: 1 } },
      [],
    ],
    [
      'do not exist where one alternative is a free object',
      { properties: { o: { anyOf: [a, { type: 'object' }] } } },
      { o: { b: 1 } },
      [],
    ],
    ['are not guessed behind a broken reference', { ...a, $ref: '#/nowhere' }, { b: 1 }, []],
  ];
  for (const [what, schema, args, undeclared] of CASES)
    it(what, () => assert.deepEqual(undeclaredArguments({ ...schema }, { ...args }), undeclared));
});
