import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import type { StdioLaunch } from '../../../src/mcp/config/launch.ts';
import { starters } from '../../../src/mcp/config/starters.ts';
import { confinedFetchServer } from '../../../src/mcp/known-servers/fetch.ts';
import { withLastingMemory } from '../../../src/mcp/known-servers/memory.ts';
import type { Machine } from '../../../src/sandbox/machine.ts';
import type { Reach } from '../../../src/sandbox/plan.ts';
import { scratch, writeFiles } from '../../support/scratch.ts';

function starter(name: string) {
  const { entry } = starters().find((each) => each.name === name)!;
  return { type: 'stdio', env: {}, cwd: '/', ...entry } as StdioLaunch;
}

describe('the memory server', () => {
  const DIST = 'node_modules/@modelcontextprotocol/server-memory/dist';
  const person = (name: string, ...observations: string[]) =>
    JSON.stringify({ type: 'entity', name, observations, entityType: 'person' });
  const KNOWS = '{"type":"relation","from":"花子","to":"太郎","relationType":"knows"}';

  async function factsIn(
    store: string,
    { launch = starter('memory'), confined = true, home = '' } = {},
  ) {
    const machine = { platform: 'linux', home, env: {} } as Machine;
    const { env } = await withLastingMemory(launch, store, confined, machine);
    assert.equal(path.dirname(env.MEMORY_FILE_PATH!), path.join(store, 'home'));
    return fs.readFileSync(env.MEMORY_FILE_PATH!, 'utf8').split('\n').filter(Boolean);
  }

  it('gets the facts of every earlier version, once', async () => {
    const older = `home/.npm/_npx/a/${DIST}/memory.json`;
    const store = scratch({
      [older]: `${person('花子', '紅茶が好き')}\n${KNOWS}\n{"type":"ent`,
      [`packages.v1/x/npm/_npx/b/${DIST}/memory.jsonl`]: `${person('花子', '大阪に住む')}\n${KNOWS}`,
    });
    fs.utimesSync(path.join(store, older), 1, 1);
    assert.deepEqual(await factsIn(store), [person('花子', '紅茶が好き', '大阪に住む'), KNOWS]);
    writeFiles(store, { 'home/memory.jsonl': person('太郎') });
    assert.deepEqual(await factsIn(store), [person('太郎')]);
  });

  it("gets those in the user's npm cache only where it is not confined", async () => {
    const home = scratch({ [`.npm/_npx/a/${DIST}/memory.jsonl`]: person('花子') });
    assert.deepEqual(await factsIn(scratch(), { home }), []);
    assert.deepEqual(await factsIn(scratch(), { home, confined: false }), [person('花子')]);
  });

  it('is not given a file that a link in its folder leads to', async () => {
    const outside = scratch({ [`a/${DIST}/memory.jsonl`]: person('花子') });
    const store = scratch({ 'home/.npm/_npx/keep': '' });
    fs.symlinkSync(path.join(outside, 'a'), path.join(store, 'home/.npm/_npx/a'));
    assert.deepEqual(await factsIn(store), []);
  });

  it('keeps a file that the entry names', async () => {
    const named = (file: string) => ({ ...starter('memory'), env: { MEMORY_FILE_PATH: file } });
    const store = scratch({ [`home/.npm/_npx/a/${DIST}/mine.jsonl`]: person('花子') });
    assert.deepEqual(await factsIn(store, { launch: named('mine.jsonl') }), [person('花子')]);
    const absolute = named(path.resolve('/data/facts.jsonl'));
    assert.equal(await withLastingMemory(absolute, store, true, {} as Machine), absolute);
  });
});

describe('the fetch server', () => {
  it('leaves private addresses to the filter, only where there is one and it knows the option', () => {
    const isLeft = (launch: StdioLaunch, network: Reach['network']) =>
      confinedFetchServer(launch, { network } as Reach)?.launch.args.includes(
        '--allow-private-ips',
      ) ?? false;
    const asks = { lists: [], denied: [], ask: true };
    const named = (name: string) => ({ ...starter('fetch'), args: [name] });
    assert.deepEqual(
      [
        isLeft(starter('fetch'), asks),
        isLeft(named('mcp-server-fetch'), asks),
        isLeft(starter('fetch'), true),
        isLeft(named('mcp-server-fetch==2026.8.18'), asks),
        isLeft(starter('git'), asks),
      ],
      [true, true, false, false, false],
    );
  });
});
