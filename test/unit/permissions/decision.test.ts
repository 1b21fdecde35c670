import assert from 'node:assert/strict';
import fc from 'fast-check';
import { accessOf } from '../../../src/core/permissions/access.ts';
import { chooseAccess } from '../../../src/core/permissions/choose-access.ts';
import { holdsIn, isPermission, type Choice } from '../../../src/core/permissions/choices.ts';
import { decide, type Call } from '../../../src/core/permissions/decision.ts';
import { BUILT_IN, holderOf } from '../../../src/core/permissions/fingerprint.ts';
import { Ledger } from '../../../src/core/permissions/ledger.ts';
import { parseRules } from '../../../src/core/permissions/rules.ts';
import { readEntry } from '../../../src/mcp/config/server-config.ts';
import type { Access } from '../../../src/sandbox/access.ts';
import { scratch } from '../../support/scratch.ts';

const one = fc.constantFrom;
const HOLDER = { server: 's', fingerprint: 'now' };
const HERE = { workspace: 'here', folders: [], chat: 'this' };

const access: fc.Arbitrary<Access> = fc.record(
  {
    confined: fc.boolean(),
    workspace: one('write', 'read', 'none'),
    network: fc.oneof(
      one(true, false, 'ask' as const),
      fc.subarray(['a.com', 'b.com'], { minLength: 1 }),
    ),
    git: fc.boolean(),
    read: fc.subarray(['/a', '/b']),
    write: fc.subarray(['/a', '/b']),
  },
  { noNullPrototype: true },
);
const change = fc
  .tuple(access, fc.subarray(['confined', 'workspace', 'network', 'git', 'read', 'write'] as const))
  .map(([all, keys]) => Object.fromEntries(keys.map((key) => [key, all[key]])));

const permission = fc
  .tuple(
    one(HOLDER, HOLDER, BUILT_IN, { ...HOLDER, fingerprint: 'before' }),
    fc.record({ workspace: one('here', 'here', 'there'), chat: one(undefined, 'this', 'that') }),
    fc.oneof(
      fc.record({
        type: one('tools'),
        pins: fc.dictionary(one('a', 'b'), one('1', '2')),
        all: fc.boolean(),
      }),
      fc.record({ type: one('command'), prefix: one('npm', 'npm test') }),
      fc.record({
        type: one('access'),
        added: change,
        declared: fc.option(access, { nil: undefined }),
      }),
    ),
  )
  .map(([holder, scope, fields]) => ({ ...holder, scope, ...fields }));
const limit = change.map((removed) => ({
  type: 'limit',
  server: 's',
  scope: 'everywhere',
  removed,
}));
const ledgers = fc
  .array(fc.oneof(permission, permission, limit), { maxLength: 20, size: 'max' })
  .map((all) => all.map((fields, at) => ({ ...fields, id: String(at), at }) as Choice));

const rules = fc
  .array(
    fc.record({
      tool: one('*', 's/a', 'workspace/run_command'),
      action: one('allow', 'ask', 'deny'),
    }),
    { maxLength: 1 },
  )
  .map((setting) => parseRules(setting).rules);
const calls: fc.Arbitrary<Call> = fc
  .tuple(
    fc.oneof(
      fc
        .record({ tool: one('a', 'b'), pin: one('1', '2', undefined) })
        .map((tool) => ({ ...HOLDER, ...tool, builtIn: false as const, args: {} })),
      one('npm test', 'npm test; rm a').map((command) => ({
        ...BUILT_IN,
        tool: 'run_command',
        builtIn: 'acts' as const,
        args: { command },
      })),
    ),
    one<Call['dangers']>([], [], [], [{ type: 'secret' }]),
  )
  .map(([call, dangers]) => ({ ...call, dangers, caller: 'model' }));

const inForce = (all: Choice[]) => all.filter((choice) => holdsIn(HERE, choice));

/** Lists everything that an access allows with no question. */
function reachOf({ confined, workspace, network, git, read, write }: Access) {
  const hosts =
    network === true ? ['a.com', 'b.com', 'any'] : Array.isArray(network) ? network : [];
  const levels = { write: ['write', 'read'], read: ['read'], none: [] }[workspace];
  const paths = [...read.map((path) => `read ${path}`), ...write.map((path) => `write ${path}`)];
  return [
    ...hosts,
    ...levels,
    ...paths,
    ...(git ? ['git'] : []),
    ...(confined ? [] : ['all']),
  ].sort();
}

describe('the decision', () => {
  it('never widens when a permission is revoked', () => {
    let narrowed = 0;
    fc.assert(
      fc.property(
        rules,
        ledgers,
        calls,
        access,
        fc.func(fc.boolean()),
        (set, all, call, declared, stays) => {
          const [before, after] = [
            all,
            all.filter((each) => !isPermission(each) || stays(each.id)),
          ].map((choices) => ({
            level: ['deny', 'ask', 'allow'].indexOf(decide(set, inForce(choices), call).action),
            reach: reachOf(accessOf(inForce(choices), HOLDER, declared)),
          }));
          narrowed += Number(after!.level < before!.level);
          assert.ok(after!.level <= before!.level);
          assert.deepEqual(
            after!.reach.filter((each) => !before!.reach.includes(each)),
            [],
          );
        },
      ),
      { numRuns: 1000 },
    );
    assert.ok(narrowed > 5, 'Too few of the cases have a grant that counts.');
  });

  it('shows no permission of another workspace, chat or entry', () =>
    fc.assert(
      fc.property(rules, ledgers, calls, access, (set, all, call, declared) => {
        const own = all.filter(
          (each) =>
            !isPermission(each) ||
            (each.scope.workspace === 'here' &&
              each.scope.chat !== 'that' &&
              each.fingerprint !== 'before'),
        );
        const outcomeOf = (choices: Choice[]) => [
          decide(set, choices, call),
          accessOf(choices, HOLDER, declared),
        ];
        assert.deepEqual(outcomeOf(inForce(all)), outcomeOf(own));
      }),
      { numRuns: 1000 },
    ));
});

describe('two windows on one ledger', () => {
  const windows = (...workspaces: string[]) => {
    const folder = scratch();
    return workspaces.map(
      (workspace) => new Ledger(folder, () => ({ workspace, folders: [], open: [] })),
    );
  };

  it('each get the access that is chosen in them, and never more through a choice in the other', () =>
    fc.assert(
      fc.property(
        access,
        fc.array(fc.tuple(one(0, 1), access), { maxLength: 4 }),
        (declared, steps) => {
          const both = windows('a', 'b');
          const variables = { folder: '/', folders: [], home: '/', env: {} };
          const config = readEntry('s', { command: 'x', access: declared }, variables);
          const accessIn = (at: number) => accessOf(both[at]!.here(), holderOf(config), declared);
          for (const [at, chosen] of steps) {
            const elsewhere = reachOf(accessIn(1 - at));
            chooseAccess(both[at]!, { ...config, access: accessIn(at) }, chosen);
            assert.deepEqual(reachOf(accessIn(at)), reachOf(chosen));
            assert.deepEqual(
              reachOf(accessIn(1 - at)).filter((each) => !elsewhere.includes(each)),
              [],
            );
          }
        },
      ),
      { numRuns: 60 },
    ));

  it("see each other's grants and revocations at once, and lose no count of tokens", () => {
    const [first, second] = windows('a', 'a') as [Ledger, Ledger];
    const grant = first.grant({ ...HOLDER, type: 'sampling', tokens: 100, perMinute: 1 });
    second.grant({ ...HOLDER, type: 'host', host: 'a.com' });
    for (const window of [first, second]) window.spend(grant, 30);
    assert.deepEqual([first.here().length, second.spent(grant)], [2, 60]);
    second.remove([grant]);
    assert.deepEqual(
      first.here().map(({ type }) => type),
      ['host'],
    );
  });
});
