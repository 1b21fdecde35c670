import assert from 'node:assert/strict';
import { inEnglish } from '../../../src/base/l10n/phrase.ts';
import {
  displayOf,
  formOf,
  readChosen,
  readTyped,
  type FieldOf,
} from '../../../src/mcp/elicitation/form.ts';

function fieldOf(property: object, required = true) {
  const requestedSchema = {
    type: 'object',
    properties: { a: property },
    required: required ? ['a'] : [],
  };
  return formOf('s', { message: '', requestedSchema }).fields[0]!;
}

describe('form fields', () => {
  const stars = { type: 'integer', minimum: 1, maximum: 5 };
  const TYPED: [object, string, unknown][] = [
    [stars, ' 3 ', { answer: 3 }],
    [stars, '３', { answer: 3 }],
    [stars, '6', { fault: 'Enter a whole number, 1 to 5.' }],
    [stars, '2.5', { fault: 'Enter a whole number, 1 to 5.' }],
    [stars, '0x2', { fault: 'Enter a whole number, 1 to 5.' }],
    [stars, '', { fault: 'An answer is required.' }],
    [{ type: 'number' }, '－1.5', { answer: -1.5 }],
    [{ type: 'string' }, ' Ａ ', { answer: ' Ａ ' }],
    [{ type: 'string', maxLength: 1 }, '𠮷', { answer: '𠮷' }],
    [{ type: 'string', minLength: 2 }, 'a', { fault: 'Enter at least 2 characters.' }],
    [{ type: 'string', format: 'email' }, 'a＠example.com', { answer: 'a@example.com' }],
    [
      { type: 'string', format: 'date' },
      '2026-02-30',
      { fault: 'Enter a date, such as 2026-01-19.' },
    ],
  ];
  for (const [property, typed, reading] of TYPED) {
    it(`reads "${typed}" for ${JSON.stringify(property)}`, () => {
      const read = readTyped(fieldOf(property) as FieldOf<'text'>, typed);
      assert.deepEqual(read.fault ? { fault: inEnglish(read.fault) } : read, reading);
    });
  }

  it('takes an empty optional field for no answer', () => {
    assert.deepEqual(readTyped(fieldOf(stars, false) as FieldOf<'number'>, ''), {
      answer: undefined,
    });
  });

  it('knows a secret by its words', () => {
    const isSecret = (title: string) => fieldOf({ type: 'string', title }).secret;
    assert.deepEqual(
      ['Password', 'apiKey', 'GITHUB_TOKEN', 'パスワード', 'APIキー'].filter(
        (title) => !isSecret(title),
      ),
      [],
    );
    assert.deepEqual(
      ['Name', 'maxTokens', 'Token limit', 'Shipping', 'キーワード', '最大トークン数'].filter(
        isSecret,
      ),
      [],
    );
  });

  const DESCRIBED: [string, boolean][] = [
    [
      'Your favorite integer (do not give us your phone number, pin, or other sensitive info)',
      false,
    ],
    ['Notes. Never include a password, an API key or a token.', false],
    ['Don’t paste your password', false],
    ['Your user name, not your email, password or PIN', false],
    ['The connection string, without the password', false],
    ['好きな整数（電話番号、暗証番号、その他の機密情報は入力しないでください）', false],
    ['備考。パスワードを入力しないでください。', false],
    ['Your PIN (do not give us your phone number)', true],
    ['Your password, not your PIN', true],
    ['Do not share it. Your API key', true],
    ['If you do not use single sign-on, enter your password', true],
    ['If you have no account, your guest password', true],
    ['暗証番号（他人に教えないでください）', true],
    ['パスワードを入力してください、空白は入力しないでください', true],
  ];
  for (const [description, secret] of DESCRIBED) {
    it(`${secret ? 'masks' : 'does not mask'} "${description}"`, () =>
      assert.equal(fieldOf({ type: 'string', description }).secret, secret));
  }

  it('masks no field whose answer is too plain to be a secret', () => {
    const fields = [
      { type: 'integer', title: 'GPIO pin', minimum: 0, maximum: 40 },
      { type: 'string', title: 'Expiry date, API key', format: 'date' },
      { type: 'integer', title: 'PIN', minimum: 0, maximum: 9999 },
    ];
    assert.deepEqual(
      fields.map((field) => fieldOf(field).secret),
      [false, false, true],
    );
  });

  it('assumes nothing for a boolean without a default', () => {
    assert.equal(fieldOf({ type: 'boolean' }).initial, undefined);
  });

  it('shows every shape of choice by its title', () => {
    const titled = [{ const: 'r', title: 'Red' }];
    const shapes = [
      { type: 'string', oneOf: titled },
      { type: 'string', enum: ['r'], enumNames: ['Red'] },
      { type: 'array', items: { anyOf: titled } },
    ];
    assert.deepEqual(
      shapes.map((shape) => displayOf(fieldOf(shape), 'r')),
      ['Red', 'Red', 'Red'],
    );
  });

  it('counts the items of a multiple choice', () => {
    const field = fieldOf({
      type: 'array',
      items: { enum: ['a', 'b'] },
      minItems: 1,
      maxItems: 1,
    }) as FieldOf<'choices'>;
    assert.deepEqual(readChosen(field, ['a']), { answer: ['a'] });
    assert.equal(inEnglish(readChosen(field, ['a', 'b']).fault!), 'Choose exactly 1.');
  });
});
