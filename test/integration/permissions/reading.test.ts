// A rule for read_file has to hold for every other tool that shows what is in a file.
import assert from 'node:assert/strict';
import { answerAll, DENY } from '../../support/commands.ts';
import { ALLOW_ACTING, hostOn } from '../../support/disk.ts';
import type { ScriptedCall } from '../../support/models/script.ts';

const FILES = {
  'rates.txt': 'The rate is eight percent.\n',
  '.claude/skills/tax/SKILL.md': '---\nname: tax\ndescription: About tax.\n---\nAdd eight.\n',
  '.claude/skills/tax/table.md': 'It is eight.\n',
};
const SEARCH: ScriptedCall = ['search_files', { query: 'rate' }];
const NEAR_MISS: ScriptedCall = [
  'edit_file',
  { path: 'rates.txt', old_text: 'The rate is nine percent.', new_text: '' },
];
const SKILL_FILE: ScriptedCall = ['read_skill', { name: 'tax', path: 'table.md' }];
const CALLS = [SEARCH, NEAR_MISS, SKILL_FILE];

async function ruledBy(rule: object) {
  return (await hostOn(FILES, { servers: {}, rules: [...ALLOW_ACTING, rule] })).host;
}

describe('a rule for read_file that names no path', () => {
  it('denies the tools that show files, which are then not offered', async () => {
    const host = await ruledBy({ tool: 'workspace/read_file', action: 'deny' });
    for (const call of CALLS) assert.notEqual((await host.call(...call)).outcome, 'ok', call[0]);
    assert.doesNotMatch(JSON.stringify(host.model.bodies), /eight|About tax/);
    assert.deepEqual(
      host.model.seen[0]!.tools.filter((name) => /_(files?|skill)$/.test(name)),
      ['list_files', 'write_file'],
    );
    assert.match((await host.call('list_files', {})).text, /rates\.txt/);
  });

  for (const call of CALLS)
    it(`has ${call[0]} ask, and show nothing until it is allowed`, async () => {
      const rule = { tool: 'workspace/read_file', action: 'ask' };
      const host = await ruledBy(rule);
      const denied = await host.answering({ type: 'deny' }, () => host.call(...call));
      assert.deepEqual(denied, { outcome: 'denied', text: 'The user denied this call.' });
      assert.deepEqual(host.events('decision')[0]!.why, {
        type: 'rule',
        rule: JSON.stringify(rule),
      });
      const { text } = await host.answering({ type: 'call' }, () => host.call(...call));
      assert.match(text, /eight/);
      assert.doesNotMatch(text, /rules/);
    });
});

describe('other rules about reading', () => {
  it('keep a failing edit from quoting its file before the card', async () => {
    const host = await ruledBy({ tool: 'workspace/*', args: { path: '^rates' }, action: 'ask' });
    const asked = answerAll(host, DENY);
    assert.deepEqual([(await host.call(...NEAR_MISS)).outcome, asked.length], ['denied', 1]);
  });

  it('keep names out of suggestions if list_files is denied', async () => {
    const host = await ruledBy({ tool: 'workspace/list_files', action: 'deny' });
    assert.doesNotMatch((await host.call('read_file', { path: 'rates.md' })).text, /rates\.txt/);
  });

  it("leave a search alone if they are for a server's tools", async () => {
    const host = await ruledBy({ tool: 'fs/*', args: { path: 'rates' }, action: 'deny' });
    assert.equal((await host.call(...SEARCH)).text, 'rates.txt:1: The rate is eight percent.');
  });
});
