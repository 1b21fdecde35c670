import assert from 'node:assert/strict';
import { objectSchema } from '../../src/extension/models/schema.ts';

describe('adapting a schema for a provider', () => {
  const text = { type: 'string' };

  it('leaves a plain object as it is, and gives an empty one properties', () => {
    const plain = { type: 'object', properties: { a: text }, required: ['a'] };
    assert.deepEqual(objectSchema(plain), plain);
    assert.deepEqual(objectSchema({}), { type: 'object', properties: {} });
  });

  it('turns alternatives at the root into one object and a sentence', () => {
    const by = (kind: string) => ({
      properties: { by: { const: kind }, [kind]: text },
      required: ['by', kind],
    });
    assert.deepEqual(objectSchema({ oneOf: [by('id'), by('name')] }), {
      type: 'object',
      properties: { by: { anyOf: [{ const: 'id' }, { const: 'name' }] }, id: text, name: text },
      required: ['by'],
      description: 'Give one of these sets of arguments: (by="id", id) or (by="name", name).',
    });
  });

  it('merges allOf and a reference at the root', () => {
    const { properties, required } = objectSchema({
      $ref: '#/$defs/base',
      allOf: [{ properties: { b: text }, required: ['b'] }],
      $defs: { base: { properties: { a: text }, required: ['a'] } },
    });
    assert.deepEqual(
      { properties, required },
      { properties: { a: text, b: text }, required: ['a', 'b'] },
    );
  });
});
