import assert from 'node:assert/strict';
import fc from 'fast-check';
import { parseJson } from '../../../src/base/json.ts';
import { coerceArguments } from '../../../src/core/tools/arguments/coerce.ts';

describe('converting arguments', () => {
  const convert = (schema: object, value: unknown) =>
    coerceArguments({ properties: { 'a/緯度': schema } }, { 'a/緯度': value })['a/緯度'];
  const numbers = { type: 'array', items: { type: 'number' } };

  const CONVERTED: [object, unknown, unknown][] = [
    [{ type: 'number' }, '40.71', 40.71],
    [{ type: 'number' }, ' -3.50 ', -3.5],
    [{ type: 'integer' }, '１００', 100],
    [{ type: 'boolean' }, 'True', true],
    [{ type: 'string' }, 42, '42'],
    [{ type: 'string' }, null, undefined],
    [{ anyOf: [{ type: 'null' }, { type: 'number' }] }, '7', 7],
    [numbers, '["1", 2]', [1, 2]],
    [numbers, 5, [5]],
    [{ type: 'object' }, '{"a": 1}', { a: 1 }],
    [{ type: 'integer' }, '9007199254740993', parseJson('9007199254740993')],
    [{ type: 'string' }, parseJson('9007199254740993'), '9007199254740993'],
    [{ type: 'object' }, '{"id": 9007199254740993}', parseJson('{"id":9007199254740993}')],
    [{ anyOf: [numbers, { type: 'null' }] }, 'null', null],
    [{ type: ['integer', 'null'] }, 'None', null],
    [{ type: 'array' }, 'null', undefined],
  ];
  for (const [schema, given, wanted] of CONVERTED) {
    it(`reads ${JSON.stringify(given)} as ${JSON.stringify(schema)}`, () =>
      assert.deepEqual(convert(schema, given), wanted));
  }

  const KEPT: [object, unknown][] = [
    ...['007', '', '1e999', '0x10', '3 apples', '1,000'].map((text): [object, unknown] => [
      { type: 'number' },
      text,
    ]),
    [{ type: 'integer' }, '1.5'],
    [{ type: 'boolean' }, 'yes'],
    [{ type: 'string' }, 1.1],
    [{ type: ['string', 'number'] }, '5'],
    [{ type: ['string', 'null'] }, null],
    [{ type: 'array' }, 'a, b'],
    [{ type: 'string' }, 'null'],
    [{ type: 'string', nullable: true }, null],
    [{ enum: ['a'], type: 'string', nullable: true }, null],
    [{ allOf: [{ type: 'string' }], nullable: true }, null],
  ];
  for (const [schema, given] of KEPT) {
    it(`leaves ${JSON.stringify(given)} for ${JSON.stringify(schema)}`, () =>
      assert.deepEqual(convert(schema, given), given));
  }

  it('renames an argument only to the one missing argument that it fits', () => {
    const renamed = (required: string[], ...keys: string[]) =>
      Object.keys(
        coerceArguments(
          { properties: Object.fromEntries(required.map((name) => [name, {}])), required },
          Object.fromEntries(keys.map((key) => [key, 1])),
        ),
      );
    assert.deepEqual(renamed(['latitude', 'old_text', 'path'], 'lat', 'oldText', 'file_path'), [
      'latitude',
      'old_text',
      'path',
    ]);
    assert.deepEqual(renamed(['user_id', 'user_name'], 'user'), ['user']);
    assert.deepEqual(renamed(['latitude'], 'lat', 'lati'), ['lat', 'lati']);
    assert.deepEqual(renamed(['latitude'], 'lat', 'latitude'), ['lat', 'latitude']);
  });

  it('renames to an optional argument only what is another spelling of it', () => {
    const schema = { properties: { dry_run: {}, limit: {} } };
    assert.deepEqual(coerceArguments(schema, { dryRun: true, lim: 1 }), { dry_run: true, lim: 1 });
  });

  it('renames no argument that the schema accepts under its own name', () => {
    const schema = { properties: { path: {} }, additionalProperties: { type: 'string' } };
    assert.deepEqual(coerceArguments(schema, { PATH: '/bin' }), { PATH: '/bin' });
  });

  it('gets every written number back, and never changes its input', () => {
    fc.assert(
      fc.property(fc.double({ noNaN: true, noDefaultInfinity: true }), (number) => {
        const given = Object.freeze({ n: String(number) });
        assert.equal(
          coerceArguments({ properties: { n: { type: 'number' } } }, given).n,
          number + 0,
        );
      }),
    );
  });
});
