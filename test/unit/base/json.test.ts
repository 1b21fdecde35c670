import assert from 'node:assert/strict';
import fc from 'fast-check';
import {
  copyJson,
  isJsonObject,
  isSameJson,
  parseJson,
  withDoubles,
} from '../../../src/base/json.ts';

describe('JSON', () => {
  it('keeps every digit of any integer, beside Japanese and through a copy', () => {
    fc.assert(
      fc.property(fc.bigInt(), (id) => {
        const json = `{"名前":"日本 ${id}","ids":[${id},1.5]}`;
        assert.equal(JSON.stringify(copyJson(parseJson(json))), json);
      }),
    );
  });

  for (const number of ['0.1234567890123456789', '1e999', '-1E-999', '1000000000000000000000']) {
    it(`keeps ${number} as a number, and not as an object`, () => {
      assert.equal(JSON.stringify(parseJson(number)), number);
      assert.equal(isJsonObject(parseJson(number)), false);
      assert.equal(withDoubles(parseJson(number)), Number(number));
    });
  }

  it('is the same exactly if its text is, but for the order of keys', () => {
    const texts = [
      ...['null', '0', '"0"', '[]', '{}', '[0]', '{"0":0}', '[0,0]', '{"a":null}', '{"b":null}'],
      ...['{"a":{"b":[1]}}', '{"a":{"b":[2]}}', '{"__proto__":{}}', '1e999', '2e999'],
    ];
    for (const a of texts)
      for (const b of texts) assert.equal(isSameJson(parseJson(a), parseJson(b)), a === b, a + b);
    assert.ok(isSameJson({ a: 1, b: 2 }, { b: 2, a: 1 }));
  });

  it('reads every double as a double', () => {
    fc.assert(
      fc.property(fc.double({ noNaN: true, noDefaultInfinity: true }), (number) =>
        assert.deepEqual(parseJson(JSON.stringify([number])), [number + 0]),
      ),
    );
  });
});
