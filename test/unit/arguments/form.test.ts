import assert from 'node:assert/strict';
import { inEnglish } from '../../../src/base/l10n/phrase.ts';
import { readTyped, type FieldOf } from '../../../src/mcp/elicitation/form.ts';
import { argumentsFrom, fieldsFor } from '../../../src/core/tools/arguments/form.ts';

describe('the form for a tool that is run by hand', () => {
  const fields = fieldsFor({
    required: ['count'],
    properties: {
      count: { type: 'integer', minimum: 1 },
      note: { anyOf: [{ type: 'string' }, { type: 'null' }], default: null },
      mode: { enum: ['a', 'b'] },
      files: { type: 'array', items: { type: 'string' } },
    },
  });

  it('has a typed field where one fits, and JSON elsewhere', () => {
    assert.deepEqual(
      fields.map(({ type, title, required }) => [type, title, required]),
      [
        ['number', 'count', true],
        ['text', 'note', false],
        ['choice', 'mode', false],
        ['text', 'files, as JSON', false],
      ],
    );
    assert.match(inEnglish(readTyped(fields[3] as FieldOf<'text'>, '[a]').fault!), /Enter JSON/);
    assert.deepEqual(argumentsFrom(fields, { count: 2, note: '[1]', files: '["ａ"]' }), {
      count: 2,
      note: '[1]',
      files: ['ａ'],
    });
  });

  it('is one JSON object for a schema with alternatives', () => {
    assert.deepEqual(argumentsFrom(fieldsFor({ oneOf: [] }), { '': '{"a":1}' }), { a: 1 });
  });
});
