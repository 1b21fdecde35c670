import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { startHost } from '../../support/host.ts';
import { scratch } from '../../support/scratch.ts';
import { bareHttp, basics, stdioFixture } from '../../support/servers/entries.ts';
import { DONE, handmade, TOOL } from '../../support/servers/handmade.ts';

describe('the gate', () => {
  const WRONG = [
    ['an unknown tool', 'readfile', {}, /no tool named "readfile".*read_file/],
    ['a missing argument', 'read_file', {}, /required property "path"/],
    ['a misnamed argument', 'list_files', { dir: '.' }, /"dir"/],
    ['arguments that are not JSON', 'read_file', '{"path": ', /must be one JSON object/],
  ] as const;
  for (const [fault, name, args, advice] of WRONG) {
    it(`answers ${fault} with a result that the model can act on`, async () => {
      const host = await startHost();
      assert.equal((await host.call(name, args)).outcome, 'error');
      assert.match(host.model.seen[1]!.results[0]!, advice);
      assert.deepEqual(host.events('run'), []);
    });
  }

  it('sends an undeclared argument as it was approved, and tells the model of it', async () => {
    const inputSchema = { type: 'object', properties: { name: { pattern: '^\\w+$' } } };
    const server = await bareHttp(undefined, [{ name: 't', inputSchema }]);
    const host = await startHost({ servers: { s: server } });
    assert.match((await host.call('s__t', { name: '議事録' })).text, /\{"name":"議事録"\}$/);
    await host.call('s__t', { name: 'a', force: true });
    assert.match(
      host.model.seen.at(-1)!.results[0]!,
      /\{"name":"a","force":true\}\n\[The tool does not declare "force"/,
    );
  });

  it("reads the patterns of a tool's output schema as its server would", async () => {
    const outputSchema = { type: 'object', properties: { name: { pattern: '\\A\\w+\\Z' } } };
    const server = await handmade('2025-11-25', {
      'tools/list': () => ({ result: { tools: [{ ...TOOL, outputSchema }] } }),
      'tools/call': (n) => ({
        result: { ...DONE, structuredContent: { name: ['議事録', 'a b'][n] } },
      }),
    });
    const host = await startHost({ servers: { s: { url: server.url } } });
    assert.doesNotMatch((await host.call('s__t', {})).text, /does not fit/);
    assert.match((await host.call('s__t', {})).text, /does not fit/);
  });

  it('converts arguments before the rules and the user see them', async () => {
    const rule = { tool: 'basics/*', args: { a: '^40.71$' }, action: 'ask' };
    const host = await startHost({ servers: { basics }, rules: [rule] });
    const result = host.call('basics__calculator', { operation: 'add', a: '40.710', b: '１' });
    const { id } = await host.question();
    const { args, why } = host.events('decision')[0]!;
    assert.deepEqual(
      [args, why],
      [
        { operation: 'add', a: 40.71, b: 1 },
        { type: 'rule', rule: JSON.stringify(rule) },
      ],
    );
    host.agent.chat.answer(id, { type: 'call' });
    assert.equal((await result).text, '41.71');
  });

  it('takes a call that was written as text, and asks about it like any other', async () => {
    const host = await startHost({ provider: 'ollama', servers: { basics }, rules: [] });
    const text = '```json\n{"name": "basics__greeting", "arguments": {"name": "A"}}\n```';
    const turn = host.turn({ text }, { text: 'Denied.' });
    await host.respond({ type: 'deny' });
    await turn;
    assert.equal(host.events('result')[0]?.outcome, 'denied');
  });

  for (const allowed of [true, false]) {
    it(`runs an MCP tool ${allowed ? 'after Allow, not before' : 'not at all after Deny'}`, async () => {
      const host = await startHost({ servers: { s: stdioFixture() }, rules: [] });
      const file = path.join(host.folders[0]!, 'ran');
      const result = host.call('s__mark', { file });
      const { id } = await host.question();
      assert.deepEqual(host.events('run'), []);
      host.agent.chat.answer(id, { type: allowed ? 'call' : 'deny' });
      assert.equal((await result).outcome, allowed ? 'ok' : 'denied');
      assert.equal(fs.existsSync(file), allowed);
    });
  }

  it('denies by rule without asking, and logs the rule', async () => {
    const rule = { tool: 'workspace/read_file', args: { path: 'private' }, action: 'deny' };
    const host = await startHost({ rules: [rule], folders: [scratch({ private: 'x' })] });
    assert.equal((await host.call('read_file', { path: 'private' })).outcome, 'denied');
    assert.deepEqual(host.events('decision')[0]?.why, { type: 'rule', rule: JSON.stringify(rule) });
  });

  it('reports a broken rule once', async () => {
    const host = await startHost({ rules: [{ tool: 'git/*', action: 'block' }] });
    await host.call('list_files', {});
    await host.call('list_files', {});
    assert.equal(host.notices().filter((text) => text.startsWith('Rule 1')).length, 1);
  });

  it('shows rules the real name behind an alias', async () => {
    const tools = [{ name: '天気', inputSchema: { type: 'object' } }];
    const host = await startHost({
      servers: { 'io.github.acme/db.v2': await bareHttp(undefined, tools) },
      rules: [{ tool: 'io.github.acme/db.v2/天気', action: 'allow' }],
    });
    await host.turn(
      ({ tools }) => ({ calls: [[tools.find((name) => name.includes('acme'))!, {}]] }),
      { text: 'Done.' },
    );
    assert.equal(host.events('result')[0]?.outcome, 'ok');
  });

  it('checks arguments against the original of an adapted schema', async () => {
    const inputSchema = { type: 'object', oneOf: [{ required: ['id'] }, { required: ['name'] }] };
    const host = await startHost({
      servers: { s: await bareHttp(undefined, [{ name: 'find', inputSchema }]) },
    });
    assert.equal((await host.call('s__find', { id: 1, name: 'a' })).outcome, 'error');
    assert.equal((await host.call('s__find', { id: 1 })).outcome, 'ok');
  });
});
