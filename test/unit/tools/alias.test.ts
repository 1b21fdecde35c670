import assert from 'node:assert/strict';
import fc from 'fast-check';
import { aliasOf } from '../../../src/core/tools/alias.ts';

describe('tool aliases', () => {
  it('joins plain names as they are', () => {
    assert.equal(aliasOf('git', 'git_log'), 'git__git_log');
  });

  it('gives awkward names distinct aliases that never change', () => {
    assert.deepEqual(
      ['a.b', 'a_b', '天気', 'x'.repeat(90)].map((tool) => aliasOf('s', tool)),
      ['s__a_b_05b86806', 's__a_b', 's____53fb57b3', `s__${'x'.repeat(52)}_7046d08e`],
    );
  });

  it('always fits the pattern that providers demand', () => {
    const name = fc.string({ unit: 'binary', maxLength: 100, size: 'max' });
    fc.assert(
      fc.property(name, name, (server, tool) => {
        assert.match(aliasOf(server, tool), /^[A-Za-z0-9_-]{1,64}$/);
      }),
    );
  });

  it('tells apart every pair of short names, however the underscores fall', () => {
    const units = ['', 'a', '_', '.'];
    const names = new Set(units.flatMap((a) => units.flatMap((b) => units.map((c) => a + b + c))));
    const aliases = [...names].flatMap((server) => [...names].map((tool) => aliasOf(server, tool)));
    assert.equal(new Set(aliases).size, names.size ** 2);
  });

  it("does not let a tool take another's alias as its name", () => {
    const victim = aliasOf('s', 'a.b');
    assert.notEqual(aliasOf('s', victim.slice('s__'.length)), victim);
  });
});
