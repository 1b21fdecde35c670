import assert from 'node:assert/strict';
import fc from 'fast-check';
import { Secrets } from '../../src/extension/guard/secrets.ts';
import { secretsIn } from '../../src/mcp/handed.ts';
import { isSecretFile } from '../../src/mcp/sandbox/secret-files.ts';
import { GITHUB_TOKEN, TOKENS } from '../support/tokens.ts';

describe('redaction', () => {
  const redact = (text: string) => new Secrets().redact(text);
  const words = fc
    .array(fc.constantFrom('const', '日本語', '=', '{', '\n', '"x"', '4096'), { maxLength: 20 })
    .map((words) => words.join(' '));

  it('takes out exactly a secret of a known format, wherever it stands', () => {
    fc.assert(
      fc.property(words, fc.constantFrom(...TOKENS), words, (left, [before, secret], right) => {
        assert.equal(
          redact(`${left} ${before}${secret}\n${right}`),
          `${left} ${before}[REDACTED]\n${right}`,
        );
      }),
    );
  });

  it('finds a secret at any offset of a long text', () => {
    fc.assert(
      fc.property(
        fc.constantFrom(32_000, 44_000, 64_000),
        fc.integer({ min: -45, max: 5 }),
        (edge, shift) => {
          const [before, after] = [' '.repeat(edge + shift), ' '.repeat(20_000)];
          assert.ok(redact(before + GITHUB_TOKEN + after) === `${before}[REDACTED]${after}`);
        },
      ),
      { numRuns: 40 },
    );
  });

  it('leaves no handed value behind, plain or in JSON or an address, even where two overlap', () => {
    const value = fc.string({ unit: fc.constantFrom('a', 'b', '"', '/', 'あ'), minLength: 4 });
    fc.assert(
      fc.property(value, value, words, (first, second, text) => {
        const secrets = new Secrets();
        [first, second].forEach((secret) => secrets.add(secret));
        const clean = secrets.redact(
          `${text}${first}${second} ${JSON.stringify(first)} ${encodeURIComponent(second)}`,
        );
        assert.ok(
          ![first, second, encodeURIComponent(second)].some((secret) => clean.includes(secret)),
          clean,
        );
      }),
    );
  });

  it('finds the shortest address that is taken for a secret', () => {
    assert.equal(redact('use mysql://u:x9Zq@d now'), 'use [REDACTED] now');
  });

  it('leaves ordinary code alone', () => {
    const code = `MAX_TOKENS=4096; sha256-${'ab12'.repeat(16)}; password = input(); Authorization: Bearer \${token}; 123e4567-e89b-12d3-a456-426614174000`;
    assert.equal(redact(code), code);
  });

  it('knows what was handed to a server by its name', () => {
    const env = {
      GITHUB_TOKEN: 'token-1',
      apiKey: 'key-two',
      DATABASE_URL: 'postgres://me:pass-three@db/x',
      MAX_TOKENS: '40960000',
      USE_AUTH: 'false',
      SSH_KEY: '/home/me/key',
      MONKEY: 'business',
    };
    const args = [
      '--api-key',
      'key-four',
      '--token=token-5',
      '--header',
      'Authorization: Bearer token-6',
      'password',
    ];
    assert.deepEqual(secretsIn({ type: 'stdio', command: '', cwd: '', env, args }), [
      'token-1',
      'key-two',
      'pass-three',
      'key-four',
      'token-5',
      'token-6',
    ]);
    const headers = { Authorization: 'Bearer token-7', Accept: 'text/plain' };
    assert.deepEqual(
      secretsIn({ type: 'http', url: 'https://example.com/?api_key=key-eight', headers }),
      ['token-7', 'key-eight'],
    );
  });

  it('knows secret files from their templates', () => {
    assert.deepEqual(
      ['.env', 'a/.ENV.local', 'prod.env', 'tls.key', '.ssh/config', 'id_rsa'].filter(
        (file) => !isSecretFile(file),
      ),
      [],
    );
    assert.deepEqual(
      ['.env.example', 'id_rsa.pub', 'env.ts', 'keys.ts', '.env/bin/python'].filter(isSecretFile),
      [],
    );
  });
});
