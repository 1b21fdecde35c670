import assert from 'node:assert/strict';
import { hasPrefix, suggestPrefix } from '../../../src/core/permissions/command-prefix.ts';

describe('a command prefix', () => {
  it('matches whole words of one plain command', () => {
    for (const command of [
      'npm test',
      '  npm   test 2>&1',
      `npm test -- --grep "a; b" 'c $d' テスト.js`,
      `"npm" 'test' src/*.js`,
    ])
      assert.ok(hasPrefix(command, 'npm test'), command);
  });

  it('matches nothing that runs, writes or expands something else', () => {
    for (const command of [
      'npm',
      'npm testing',
      'npm test; rm -r src',
      'npm test && rm -r src',
      'npm test | sh',
      'npm test & rm a',
      'npm test\nrm a',
      'npm test > src/a.ts',
      'npm test $(rm a)',
      'npm test "$(rm a)"',
      'npm test `rm a`',
      'npm test <(rm a)',
      'npm test ${A:=b}',
      `npm test '\\'; rm a; echo '\\'`,
      'npm test # \nrm a',
      'NODE_OPTIONS=--require=./a npm test',
    ])
      assert.ok(!hasPrefix(command, 'npm test'), command);
  });

  it('is suggested with the words that say what the program does', () => {
    for (const [command, prefix] of [
      ['npm test -- --watch=false', 'npm test'],
      ['npm run build --silent', 'npm run build'],
      ['python -m pytest tests/a.py', 'python -m pytest'],
      ['pytest -q', 'pytest'],
      ['go test ./...', 'go test'],
      ['node scripts/a.js', 'node scripts/a.js'],
      ['poetry run ./a.py', 'poetry run ./a.py'],
      ['conda run -n a pytest', 'conda run -n a pytest'],
      ['sh -c "rm a"', 'sh -c "rm a"'],
      ['env sh -c "rm a"', 'env sh -c "rm a"'],
      ['npm test; rm a', undefined],
    ] as const)
      assert.equal(suggestPrefix(command), prefix, command);
  });
});
