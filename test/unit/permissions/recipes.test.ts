// The rules in docs/tools.md, exactly as they are printed there.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import { firstRule, parseRules } from '../../../src/core/permissions/rules.ts';

describe('the recipes in the manual', () => {
  const manual = fs.readFileSync(new URL('../../../docs/tools.md', import.meta.url), 'utf8');
  function denies(heading: string, tool: string, args: Record<string, unknown>) {
    const { rules, problems } = parseRules(
      JSON.parse(RegExp(`### ${heading}.*?\`\`\`json(.*?)\`\`\``, 's').exec(manual)![1]!),
    );
    assert.deepEqual(problems, []);
    return firstRule(rules, { server: 's', tool, args, builtIn: false })?.action === 'deny';
  }

  const COMMANDS = {
    'Never push to main': {
      caught: [
        'git push origin main',
        'cd a && git -C b push -f origin HEAD:main',
        'git push origin +refs/heads/master',
      ],
      passed: [
        'git push origin maintenance',
        'git push origin fix/main-menu',
        'git pull origin main',
      ],
      missed: ['git push', './release.sh'],
    },
    'Never run rm': {
      caught: ['rm -rf /', 'ls; rm a', 'sudo /bin/rm a', 'echo $(rm a)', 'xargs rm'],
      passed: ['npm run format', 'cat form.txt', 'docker run --rm a'],
      missed: ['find . -delete', "r''m a"],
    },
  };
  for (const [heading, { caught, passed, missed }] of Object.entries(COMMANDS)) {
    it(`"${heading}" denies what it says, and misses what it says`, () => {
      assert.deepEqual(
        [...caught, ...passed, ...missed].filter((command) => denies(heading, 'run', { command })),
        caught,
      );
    });
  }

  it('"Never push to main" also reads the arguments of a git tool', () => {
    assert.deepEqual(
      ['main', 'feature'].map((branch) => denies('Never push to main', 'git_push', { branch })),
      [true, false],
    );
  });
});
