// Made-up secrets of real formats. They are put together here so that no scanner takes them for real.
const filler = (length: number) => 'a1B2c3D4e5F6g7H8i9J0kLmN'.repeat(9).slice(0, length);

export const GITHUB_TOKEN = `ghp_${filler(36)}`;

/** Each with the text that has to come before it. */
export const TOKENS: [before: string, secret: string][] = [
  ['', GITHUB_TOKEN],
  ['', `npm_${filler(36)}`],
  ['', `xoxb-1234567890-1234567890123-${filler(24)}`],
  ['', `sk-ant-api03-${filler(93)}AA`],
  ['', `AIza${filler(35)}`],
  ['', ['eyJ', 'eyJ', ''].map((start) => start + filler(24)).join('.')],
  ['Authorization: Bearer ', filler(32)],
  ['aws_secret_access_key = ', filler(40)],
  [
    '',
    ['BEGIN', 'END']
      .map((edge) => `-----${edge} RSA PRIVATE KEY-----`)
      .join(`\nMII${filler(201)}\n`),
  ],
];
