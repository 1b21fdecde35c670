import assert from 'node:assert/strict';
import fc from 'fast-check';
import { Secrets } from '../../../src/core/secrets/secrets.ts';
import { secretsIn } from '../../../src/mcp/config/launch-secrets.ts';
import { isSecretFile } from '../../../src/base/secret-files.ts';
import { GITHUB_TOKEN, privateKey, TOKENS } from '../../support/tokens.ts';
import { formOf } from '../../../src/mcp/elicitation/form.ts';
import { isOrdinaryWord } from '../../../src/base/secret-names.ts';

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
    const value = fc
      .string({ unit: fc.constantFrom('a', 'b', '"', '/', 'あ', '1'), minLength: 6 })
      .filter((text) => !isOrdinaryWord(text));
    fc.assert(
      fc.property(value, value, words, (first, second, text) => {
        const secrets = new Secrets();
        [first, second].forEach((secret) => secrets.add(secret));
        const clean = secrets.redact(
          `${text}${first}${second} ${JSON.stringify(first)} ${encodeURIComponent(second)}`,
        );
        assert.ok(
          ![first, second, JSON.stringify(first).slice(1, -1), encodeURIComponent(second)].some(
            (secret) => clean.includes(secret),
          ),
          clean,
        );
      }),
    );
  });

  it('finds the shortest address that is taken for a secret', () => {
    assert.equal(redact('use mysql://u:x9Zq@d now'), 'use [REDACTED] now');
  });

  for (const kind of ['rsa', 'ed25519', 'ec'] as const) {
    it(`finds an ${kind} key in a diff, a comment, a listing or JSON, and with either end cut off`, () => {
      const { pem, body } = privateKey(kind);
      const lines = pem.trim().split('\n');
      const forms = [
        pem,
        ...['+', '-', ' * ', 'src/deploy.txt:12: '].map((prefix) => pem.replace(/^/gm, prefix)),
        pem.replaceAll('\n', '\r\n'),
        JSON.stringify({ private_key: pem }),
        lines.map((line) => `  "${line}\\n" +`).join('\n'),
        lines.slice(1).join('\n'),
        lines.slice(0, 2).join('\n'),
        body.join(''),
      ];
      for (const form of forms) {
        const clean = redact(`before\n${form}\nafter`);
        assert.deepEqual(
          body.filter((line) => clean.includes(line)),
          [],
          form,
        );
        assert.match(clean, /^before\n[^]*\nafter$/);
      }
    });
  }

  it('finds the password in an address of any scheme, and leaves a placeholder', () => {
    assert.equal(
      redact('redis://:pw@host amqp://me:p%40ss@h:5672'),
      'redis://:[REDACTED]@host amqp://me:[REDACTED]@h:5672',
    );
    for (const text of ['redis://:${PASS}@host', 'amqp://user:password@host', 'http://host:80/a@b'])
      assert.equal(redact(text), text);
  });

  it('scans a text before it is cut, and keeps its lines', () => {
    const { pem, body } = privateKey('rsa');
    const secrets = new Secrets();
    const lines = secrets.redactLines(`top\n${pem}end`.split('\n'));
    assert.deepEqual(lines, ['top', ...Array<string>(body.length + 2).fill('[REDACTED]'), 'end']);
    assert.equal(secrets.redactSlice(`top ${pem}`, 200, 400), '[REDACTED]');
    assert.equal(secrets.redactSlice(`top ${pem}`, 1, 400), 'op [REDACTED]');
  });

  it("hides an ordinary word only as a whole word, and only in its own server's output", () => {
    const secrets = new Secrets();
    secrets.add('user', { server: 'db', name: 'DB_PASSWORD' });
    const text = 'user, username, user_id, パスワードはuserです, a%3Auser%40';
    assert.deepEqual(
      [secrets.redact(text, 'db'), secrets.redact(text, 'other'), secrets.redact(text)],
      ['[REDACTED], username, user_id, パスワードは[REDACTED]です, a%3A[REDACTED]%40', text, text],
    );
  });

  it('tells the names of secrets from names that only sound like them', () => {
    const isSecret = (name: string, value = 'k3Yv4lu3xQ') =>
      secretsIn({ type: 'stdio', command: '', cwd: '', env: { [name]: value }, args: [] }).length >
      0;
    const secret =
      'PGPASSWORD SECRET_KEY_BASE API_KEY_PROD GH_TOKEN_RO AUTH_HEADER MYSQL_PWD DB_PASS apiKey2 STRIPE_KEY NPMTOKEN x-api-key AWSSecretKey';
    const plain =
      'SORT_KEY PARTITION_KEY MAX_TOKENS TOKEN_FILE AWS_ACCESS_KEY_ID AUTH_MODE TOKENIZER PUBLIC_KEY BYPASS KEYBOARD AUTHOR PATH';
    assert.deepEqual(
      secret.split(' ').filter((name) => !isSecret(name)),
      [],
    );
    assert.deepEqual(
      plain.split(' ').filter((name) => isSecret(name)),
      [],
    );
    assert.deepEqual(
      [isSecret('AUTH', 'basic'), isSecret('MY_KEY', 'created_at'), isSecret('PASSWORD', 'pw')],
      [false, false, true],
    );
  });

  it('goes by the value where the name leaves a doubt', () => {
    const found = (env: Record<string, string>) =>
      secretsIn({ type: 'stdio', command: '', cwd: '', env, args: [] }).length;
    for (const name of [
      'FACEBOOK_PAGE_TOKEN',
      'PAGERDUTY_ROUTING_KEY',
      'SLACK_TOKEN_USER',
      'MYSQLPASS',
      'OPENAIKEY',
    ])
      assert.equal(found({ [name]: '0f9e'.repeat(8) }), 1, name);
    assert.equal(
      found({
        KEY_COLUMN: 'customer_account_id',
        AUTH_FLOW: 'client_credentials',
        TOKEN_ENCODING: 'cl100k_base',
        AZURE_KEY_VAULT: 'my-company-vault',
        API_KEY_HEADER: 'X-Api-Key',
      }),
      0,
    );
  });

  it('finds a token right after an escape or a colour', () => {
    for (const before of ['line\\n', 'a\\t', 'token%3D', '\x1b[32m', '\\u001b[0m'])
      for (const [, token] of TOKENS.filter(([lead]) => !lead))
        assert.equal(redact(before + token), `${before}[REDACTED]`);
  });

  it('masks a field that asks for a secret, and not one that only mentions it', () => {
    const isMasked = (description: string) =>
      formOf('s', {
        message: '',
        requestedSchema: { type: 'object', properties: { a: { type: 'string', description } } },
      }).fields[0]!.secret;
    const asking = [
      'Your API key',
      'Enter the password for the database',
      'GitHub token (classic)',
      'PIN',
      'The CVV on your card',
      'One-time code',
      'APIキーを入力してください',
      'データベースのパスワード',
    ];
    const mentioning = [
      'Environment the API key is for',
      'Name of the secret',
      'API key name',
      'Maximum tokens',
      'Email for the password reset',
      'APIキーを使う環境',
      'トークン数',
    ];
    assert.deepEqual(
      [asking.filter((text) => !isMasked(text)), mentioning.filter(isMasked)],
      [[], []],
    );
  });

  it('leaves ordinary code alone', () => {
    const code = `MAX_TOKENS=4096; sha256-${'ab12'.repeat(16)}; password = input(); token: onLastEventIdUpdate, sk-your-key-goes-right-here-1 '-----BEGIN PRIVATE KEY-----' + key + '-----END PRIVATE KEY-----'; Authorization: Bearer \${token}; 123e4567-e89b-12d3-a456-426614174000`;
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
    assert.deepEqual(
      secretsIn({ type: 'stdio', command: '', cwd: '', env, args }).map(({ value }) => value),
      ['token-1', 'key-two', 'pass-three', 'key-four', 'token-5', 'token-6'],
    );
    const headers = { Authorization: 'Bearer token-7', Accept: 'text/plain' };
    assert.deepEqual(
      secretsIn({ type: 'http', url: 'https://example.com/?api_key=key-eight', headers }).map(
        ({ value }) => value,
      ),
      ['token-7', 'key-eight'],
    );
  });

  it('knows secret files from their templates', () => {
    assert.deepEqual(
      [
        '.env',
        'a/.ENV.local',
        'prod.env',
        'tls.key',
        '.ssh/config',
        'id_rsa',
        'terraform.tfstate.backup',
        'terraform.tfstate.1700000000.backup',
        '.env~',
        '..env.swp',
        '#.env#',
        '.env - コピー',
        'tls.key.old',
        '.kube/config',
        'a/.docker/config.json',
        'id_ed25519_work',
        '.npmrc.bak',
      ].filter((file) => !isSecretFile(file)),
      [],
    );
    assert.deepEqual(
      [
        '.env.example',
        'id_rsa.pub',
        'env.ts',
        'keys.ts',
        '.env/bin/python',
        '.env.example.bak',
        'config.json',
        'notes.txt~',
        '.environment',
      ].filter(isSecretFile),
      [],
    );
  });
});
