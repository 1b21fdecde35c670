import assert from 'node:assert/strict';
import fc from 'fast-check';
import { inEnglish } from '../../../src/base/l10n/phrase.ts';
import { decide } from '../../../src/core/permissions/decision.ts';
import { parseRules } from '../../../src/core/permissions/rules.ts';

function decision(setting: unknown, name: string, args = {}) {
  const [server, tool] = name.split(/\/(?=[^/]*$)/) as [string, string];
  const builtIn = server === 'workspace' && (tool === 'write_file' ? 'acts' : 'reads');
  return decide(parseRules(setting).rules, [], {
    server,
    tool,
    args,
    builtIn,
    fingerprint: '',
    caller: 'model',
    dangers: [],
  });
}

const actionOf = (...given: Parameters<typeof decision>) => decision(...given).action;

describe('rules', () => {
  it('lets built-in tools run and has MCP tools ask when nothing matches', () => {
    assert.deepEqual(decision([], 'workspace/read_file'), {
      action: 'allow',
      why: { type: 'reads' },
    });
    assert.deepEqual(decision([], 'git/push'), { action: 'ask', why: { type: 'no rule' } });
  });

  it('names the ask on one tool that beats a server-wide allow', () => {
    const ask = { tool: 'git/push', action: 'ask' };
    const rules = [{ tool: 'git/*', action: 'allow' }, ask];
    assert.deepEqual(decision(rules, 'git/push'), {
      action: 'ask',
      why: { type: 'rule', rule: JSON.stringify(ask) },
    });
    assert.equal(actionOf(rules, 'git/log'), 'allow');
  });

  it('takes the strictest of the matching rules, in any order', () => {
    const actions = fc.array(fc.constantFrom('allow', 'ask', 'deny'), { minLength: 1 });
    fc.assert(
      fc.property(actions, (given) => {
        const strictest = (['deny', 'ask', 'allow'] as const).find((one) => given.includes(one));
        const rules = given.map((action) => ({ tool: '*', action }));
        assert.equal(actionOf(rules, 'a/b'), strictest);
      }),
    );
  });

  it('matches like a regular expression in which only * is special', () => {
    const word = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units) });
    fc.assert(
      fc.property(
        word('a', '.', '/', '*'),
        word('a', '.'),
        word('a', '.'),
        (rest, server, tool) => {
          const pattern = /[/*]/.test(rest) ? rest : `${rest}*`;
          const oracle = new RegExp(`^${pattern.replaceAll('.', '\\.').replaceAll('*', '.*')}$`);
          const name = `${server}/${tool}`;
          assert.equal(
            actionOf([{ tool: pattern, action: 'deny' }], name) === 'deny',
            oracle.test(name),
          );
        },
      ),
    );
  });

  it('works for a server with a slash and dots in its name', () => {
    const rules = [{ tool: 'io.github.acme/db.v2/*', action: 'allow' }];
    assert.equal(actionOf(rules, 'io.github.acme/db.v2/query'), 'allow');
  });

  it('applies only when every argument pattern matches', () => {
    const rules = [{ tool: 'git/*', args: { branch: '^main$', force: 'true' }, action: 'deny' }];
    assert.equal(actionOf(rules, 'git/push', { branch: 'main', force: true }), 'deny');
    assert.equal(actionOf(rules, 'git/push', { branch: 'main', force: false }), 'ask');
    assert.equal(actionOf(rules, 'git/push', { force: true }), 'ask');
  });

  it('restricts a list for one item, and allows it only for all', () => {
    const rule = (action: string) => [{ tool: '*', args: { files: '^src/' }, action }];
    assert.equal(actionOf(rule('deny'), 'a/b', { files: ['docs/a', 'src/a'] }), 'deny');
    assert.equal(actionOf(rule('allow'), 'a/b', { files: ['docs/a', 'src/a'] }), 'ask');
    assert.equal(actionOf(rule('allow'), 'a/b', { files: [] }), 'ask');
    assert.equal(actionOf(rule('allow'), 'a/b', { files: ['src/a'] }), 'allow');
  });

  it('fails closed on a pattern that backtracks without end', () => {
    const rule = (action: string) => [{ tool: '*', args: { text: '^(a+)+$' }, action }];
    const args = { text: `${'a'.repeat(50)}!` };
    assert.equal(actionOf(rule('deny'), 'a/b', args), 'deny');
    assert.equal(actionOf(rule('allow'), 'a/b', args), 'ask');
  });

  const BROKEN: [string, unknown, string, RegExp][] = [
    [
      'a bad expression',
      { tool: 'git/*', args: { a: '(' }, action: 'deny' },
      'deny',
      /"\(" is not a regular/,
    ],
    [
      'a misspelt args key',
      { tool: 'git/*', arg: { a: 'x' }, action: 'allow' },
      'ask',
      /allows nothing/,
    ],
    [
      'a misspelt action',
      { tool: 'git/*', action: 'block' },
      'deny',
      /every call to git\/\* is denied/,
    ],
    ['no server', { tool: 'push', action: 'deny' }, 'deny', /expected <server>\/<tool>/],
    ['the wrong type', 'deny git', 'deny', /every call to \* is denied/],
  ];
  for (const [fault, rule, action, message] of BROKEN) {
    it(`fails closed on a rule with ${fault}, and says so`, () => {
      assert.equal(actionOf([rule], 'git/push', { a: 'x' }), action);
      assert.match(parseRules([rule]).problems.map(inEnglish).join(), message);
    });
  }
});
