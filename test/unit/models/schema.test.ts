import assert from 'node:assert/strict';
import fc from 'fast-check';
import { objectSchema } from '../../../src/core/models/compat/schema-root.ts';
import { portableSchema } from '../../../src/core/models/compat/schema.ts';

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

  it('inlines references, and turns what a provider would drop into words', () => {
    const { properties } = portableSchema(
      {
        properties: {
          unit: { $ref: '#/$defs/unit' },
          zip: { ...text, pattern: '\\d{5}' },
          kind: { const: 'a' },
          any: true,
          never: false,
        },
        $defs: { unit: { enum: ['C', 'F'], default: 'C', description: 'Unit.' } },
      },
      { understands: /^$/ },
    );
    assert.deepEqual(properties, {
      unit: { enum: ['C', 'F'], description: 'Unit. (default: "C")' },
      zip: { ...text, description: '(pattern: "\\\\d{5}")' },
      kind: { enum: ['a'] },
      any: {},
    });
  });

  it('makes an object of anything that a server may call a schema', () => {
    const keyword = fc.constantFrom(
      'type',
      'properties',
      'items',
      'required',
      'oneOf',
      'allOf',
      '$ref',
      'enum',
      'a',
    );
    const values = [fc.constantFrom('#', '#/properties', '#/a', 'object', 'array', true, null, 1)];
    fc.assert(
      fc.property(fc.object({ key: keyword, values, maxDepth: 4 }), (schema) => {
        const adapted = portableSchema(schema, { understands: /./ });
        assert.deepEqual(
          [adapted.type, typeof adapted.properties, adapted.anyOf],
          ['object', 'object', undefined],
        );
      }),
    );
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
