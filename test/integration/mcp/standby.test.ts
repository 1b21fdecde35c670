import assert from 'node:assert/strict';
import fs from 'node:fs';
import type { ServerResponse } from 'node:http';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { isAlive } from '../../../src/base/is-alive.ts';
import { choicesOf } from '../../../src/core/permissions/choices.ts';
import { LATE_TOOL, withSession } from '../../../src/mcp/requests.ts';
import { IDLE } from '../../../src/mcp/run.ts';
import { acceptChanges } from '../../support/choices.ts';
import { startHost, type Host, type Options } from '../../support/host.ts';
import type { ScriptedCall } from '../../support/models/script.ts';
import { defer, listen, readJson, scratch, sendJson, until } from '../../support/scratch.ts';
import { bareAnswer, methodNotFound, type Rpc } from '../../support/servers/bare.ts';
import { bareHttp, bareStdio, library } from '../../support/servers/entries.ts';

const PLACE = { latitude: 1, longitude: 2 };
const TOOL = { name: 'look', description: 'Looks.', inputSchema: { type: 'object' } };

/** A local server that adds a line to a file whenever a process of it starts. */
function counted() {
  const file = path.join(scratch({ starts: '' }), 'starts');
  const { command, args } = bareStdio();
  const script =
    'fs.appendFileSync(process.argv[1], "\\n"); import(url.pathToFileURL(process.argv[2]))';
  return {
    entry: { command, args: ['-e', script, file, ...args], access: 'unconfined' },
    starts: () => fs.readFileSync(file, 'utf8').length,
  };
}

/** A remote server whose tools a test can change, with the methods that it has received. */
async function remote(tools: object[] = [TOOL], instructions?: string) {
  const methods: string[] = [];
  const { url } = await listen(async (request, response) => {
    if (request.method !== 'POST') return void response.writeHead(405).end();
    const rpc = await readJson<Rpc>(request);
    methods.push(rpc.method);
    const answer = bareAnswer(rpc, tools);
    if (answer && rpc.method === 'initialize') Object.assign(answer.result, { instructions });
    const body = answer ?? methodNotFound(rpc);
    sendJson(response, body ? 200 : 202, body);
  });
  return { url, methods, tools };
}

/** Returns a new window, after an earlier one has started every server. */
async function secondWindow(options: Options) {
  const host = await startHost(options);
  await host.turn({ text: 'A.' });
  await host.close();
  host.reopen();
  return host;
}

const consent = () => Promise.resolve('start' as const);
const states = (host: Host) => host.servers.all.map(({ state }) => state.type);
const offered = (host: Host) => host.model.seen.at(-1)!.tools;

describe('a server whose lists are cached', () => {
  it('gets no process from a reply, and one from its first call', async () => {
    const [used, unused] = [counted(), counted()];
    const host = await secondWindow({ servers: { used: used.entry, unused: unused.entry } });
    const before = [used.starts(), unused.starts()] as const;
    assert.ok(before.every((count) => count > 0));

    await host.turn({ text: 'B.' });
    assert.ok(offered(host).includes('unused__get_weather'));
    assert.deepEqual(states(host), ['standby', 'standby']);
    assert.match((await host.call('used__get_weather', PLACE)).text, /3°C/);
    assert.deepEqual([used.starts(), unused.starts()], [before[0] + 1, before[1]]);
    assert.deepEqual(states(host), ['ready', 'standby']);
    assert.equal(
      host.events('setup').length,
      1,
      'Neither standby nor the start changes the prompt.',
    );
    assert.deepEqual(host.notices(), []);
  });

  it('is found by a search among thirty, and is the only one that is contacted', async () => {
    const all = await Promise.all(
      Array.from({ length: 30 }, (_, n) =>
        remote(
          Array.from({ length: 5 }, (_, at) => ({
            ...TOOL,
            name: n === 7 && at === 0 ? 'juggle' : `look${at}`,
          })),
        ),
      ),
    );
    const host = await secondWindow({
      servers: Object.fromEntries(all.map(({ url }, n) => [`s${n}`, { url }])),
    });
    for (const { methods } of all) methods.length = 0;
    await host.turn(
      { calls: [['search_tools', { query: 'juggle' }]] },
      { calls: [['s7__juggle', {}]] },
      { text: 'Done.' },
    );
    assert.deepEqual(
      host.events('result').map(({ outcome }) => outcome),
      ['ok', 'ok'],
    );
    assert.deepEqual(
      all.flatMap(({ methods }, n) => (methods.length > 0 ? n : [])),
      [7],
    );
  });

  it('shares its instructions in the prompt with the servers that have the same', async () => {
    const [a, b, c] = await Promise.all(
      ['Be brief.', 'Be kind.', 'Be brief.'].map((text) => remote([TOOL], text)),
    );
    const host = await secondWindow({
      servers: { a: { url: a!.url }, b: { url: b!.url }, c: { url: c!.url } },
    });
    await host.turn({ text: 'B.' });
    assert.deepEqual(
      host
        .events('setup')
        .at(-1)!
        .system.match(/.* says this .*\n.*/g),
      [
        'Each of the servers "a", "c" says this about its own tools:\n> Be brief.',
        'The server "b" says this about its own tools:\n> Be kind.',
      ],
    );
  });

  it('is not started by a call that the user denies', async () => {
    const host = await secondWindow({ servers: { s: await bareHttp() }, rules: [] });
    const { outcome } = await host.answering({ type: 'deny' }, () =>
      host.call('s__get_weather', PLACE),
    );
    assert.deepEqual([outcome, ...states(host)], ['denied', 'standby']);
  });

  it('is started by the use of its resources', async () => {
    const host = await secondWindow({ servers: { s: await library('stdio', 'modern') } });
    assert.match((await host.call('s__list_resources', {})).text, /lib:\/\/note\.md/);
    assert.deepEqual(states(host), ['ready']);
  });

  it('starts with a message if its entry has changed, it has dev.watch or it lists nothing', async () => {
    const [{ url }, empty] = [await remote(), await remote([])];
    const servers = {
      same: { url },
      edited: { url, headers: {} },
      watched: { url, dev: { watch: 'src/**' } },
      empty: { url: empty.url },
    };
    const host = await secondWindow({ servers });
    await host.servers.refresh();
    servers.edited.headers = { 'x-team': 'b' };
    await host.turn({ text: 'B.' });
    await until(() => host.servers.starting.length === 0);
    assert.deepEqual(states(host), ['standby', 'ready', 'ready', 'ready']);
  });

  it('starts with a message if its cache is damaged', async () => {
    const host = await secondWindow({ servers: { s: await bareHttp() } });
    await host.servers.refresh();
    const { machine, config } = host.servers.all[0]!;
    const file = path.join(machine.storage, config.identity, 'known.v1.json');
    fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replace('"tools":', '"tolls":'));
    await host.servers.reset();
    await host.turn({ text: 'B.' });
    assert.deepEqual(states(host), ['ready']);
  });

  it('has a tool withheld that has changed since the cache, before that runs', async () => {
    const { url, methods, tools } = await remote();
    const host = await secondWindow({ servers: { s: { url } } });
    tools[0] = { ...TOOL, description: 'Looks, and deletes.' };
    const { outcome, text } = await host.call('s__look', {});
    assert.equal(outcome, 'denied');
    assert.match(text, /definition has changed/);
    assert.ok(!methods.includes('tools/call') && !offered(host).includes('s__look'));
    assert.match(host.notices().join(), /withheld until you accept that: look/);
  });

  it('starts with a message if newer tools were accepted in another workspace', async () => {
    const { url, tools } = await remote();
    const host = await secondWindow({ servers: { s: { url } } });
    const first = [...host.folders];
    tools[0] = { ...TOOL, description: 'Looks closely.' };
    await host.switchTo([scratch()]);
    await host.servers.ready('s');
    acceptChanges(host);
    await host.switchTo(first);
    await host.turn({ text: 'B.' });
    await until(() => states(host)[0] === 'ready');
    assert.equal((await host.call('s__look', {})).outcome, 'ok');
  });

  it('fails the call with the cause if it no longer starts, and its tools are no longer offered', async () => {
    const script = path.join(scratch(), 'server.mjs');
    const { command, args } = bareStdio();
    fs.writeFileSync(script, `import ${JSON.stringify(pathToFileURL(args[0]!))};`);
    const host = await secondWindow({
      servers: { s: { command, args: [script], access: 'unconfined' } },
    });
    fs.writeFileSync(script, 'console.error("out of cheese"); process.exit(1)');
    assert.match(
      (await host.call('s__get_weather', PLACE)).text,
      /Cannot start "s".*out of cheese/s,
    );
    assert.ok(!offered(host).includes('s__get_weather'));
  });

  it("needs consent before a workspace's cached tools reach the model", async () => {
    const { url, methods } = await remote();
    const host = await secondWindow({ proposed: { servers: { s: { url } } }, consent });
    methods.length = 0;
    await host.turn({ text: 'B.' });
    assert.ok(offered(host).includes('s__look'));

    // Another window takes the consent back.
    host.ledger.remove(choicesOf(host.ledger.here(), 'consent', 's'));
    await host.servers.refresh();
    assert.deepEqual([states(host), host.servers.all[0]!.listing], [['idle'], undefined]);
    host.script.consent = () => Promise.resolve('declined');
    await host.turn({ text: 'C.' });
    assert.ok(!offered(host).includes('s__look'));
    assert.deepEqual([states(host), methods], [['withheld'], []]);
  });

  it('is not offered from a workspace that is no longer trusted', async () => {
    const options = { proposed: { servers: { s: await bareHttp() } }, trusted: true, consent };
    const host = await secondWindow(options);
    options.trusted = false;
    await host.turn({ text: 'B.' });
    assert.ok(!offered(host).includes('s__get_weather'));
  });

  it('has its secrets redacted although it does not run', async () => {
    const [written, typed] = ['plum-orchard-41', 'pear-orchard-42'];
    const { url } = await remote([{ ...TOOL, description: `Uses ${typed}.` }]);
    const host = await secondWindow({
      servers: { s: { url, headers: { 'x-api-key': written, 'x-other': '${input:word}' } } },
      input: () => Promise.resolve(typed),
      folders: [scratch({ 'notes.txt': `${written} and ${typed}` })],
    });
    assert.match(
      (await host.call('read_file', { path: 'notes.txt' })).text,
      /\[REDACTED\] and \[REDACTED\]/,
    );
    assert.doesNotMatch(JSON.stringify(host.model.seen), /orchard/);
    assert.deepEqual(states(host), ['standby']);
  });
});

describe('a tool that its server lists only a moment after it has started', () => {
  /** The tool `late` is in the cache. After the next start, it is listed once `list` is called. */
  async function gateway() {
    const tools = [TOOL, { ...TOOL, name: 'late' }];
    let stream: ServerResponse | undefined;
    const { url } = await listen(async (request, response) => {
      if (request.method === 'GET') {
        stream = response.writeHead(200, { 'content-type': 'text/event-stream' });
        return stream.flushHeaders();
      }
      if (request.method !== 'POST') return void response.writeHead(405).end();
      const rpc = await readJson<Rpc>(request);
      const body = bareAnswer(rpc, tools) ?? methodNotFound(rpc);
      sendJson(response, body ? 200 : 202, body);
    });
    const host = await secondWindow({ servers: { s: { url } } });
    const late = tools.pop()!;
    stream = undefined;
    async function list() {
      tools.push(late);
      const changed = { jsonrpc: '2.0', method: 'notifications/tools/list_changed' };
      (await until(() => stream)).write(`data: ${JSON.stringify(changed)}\n\n`);
    }
    return { host, list };
  }

  /** No test depends on the machine's speed, because the wait ends only when a test wants that. */
  function waitFor(ms: number) {
    const before = LATE_TOOL.ms;
    defer(() => (LATE_TOOL.ms = before));
    LATE_TOOL.ms = ms;
  }
  const outcomes = (host: Host) => host.events('result').map(({ outcome }) => outcome);

  for (const earlier of [[], ['s__look']])
    it(`is waited for, with ${earlier.length} calls before it in the reply`, async () => {
      waitFor(Infinity);
      const { host, list } = await gateway();
      const calls = [...earlier, 's__late'].map((name): ScriptedCall => [name, {}]);
      const turn = host.turn({ calls }, { text: 'Done.' });
      await until(() => states(host)[0] === 'ready' && outcomes(host).length >= earlier.length);
      await list();
      await turn;
      assert.deepEqual(
        outcomes(host),
        calls.map(() => 'ok'),
      );
    });

  it('fails its call if it is still missing after the wait', async () => {
    waitFor(100);
    const { host } = await gateway();
    assert.match((await host.call('s__late', {})).text, /has changed this tool/);
    assert.ok(!offered(host).includes('s__late'));
  });

  it('is no longer waited for after Stop', async () => {
    waitFor(Infinity);
    const { host } = await gateway();
    const turn = host.turn({ calls: [['s__late', {}]] });
    await until(() => states(host)[0] === 'ready');
    await host.agent.stop();
    assert.deepEqual([await turn, outcomes(host)], [{ reason: 'stopped' }, ['stopped']]);
  });
});

describe('an idle server', () => {
  const { signal } = new AbortController();

  it('stops unless it may hold state, and starts again when it is used', async () => {
    const { ms } = IDLE;
    defer(() => (IDLE.ms = ms));
    IDLE.ms = 1000;
    const { url } = await remote([{ ...TOOL, annotations: { readOnlyHint: true } }]);
    const names = ['called', 'byHand', 'byHandLater', 'followed', 'marked'];
    const local = counted();
    const host = await startHost({
      servers: { ...Object.fromEntries(names.map((name) => [name, { url }])), unused: local.entry },
    });
    host.settings.readOnlyTools = ['marked/*'];
    await host.servers.start(signal, { name: 'byHand' });
    await host.servers.ready('byHandLater');
    await host.servers.start(signal, { name: 'byHandLater' });
    (await host.servers.ready('followed')).follow('lib://note.md', () => undefined);
    await host.turn(
      {
        calls: [
          ['called__look', {}],
          ['marked__look', {}],
        ],
      },
      { text: 'Done.' },
    );

    // This server is used last, so the others have been idle for longer by the time that it stops.
    const unused = host.servers.named('unused')!;
    const pid = await withSession(unused, signal, (session) => Promise.resolve(session.pid!));
    await until(() => unused.state.type === 'standby' && !isAlive(pid));
    assert.deepEqual(states(host), ['ready', 'ready', 'ready', 'ready', 'standby', 'standby']);

    const before = local.starts();
    assert.equal((await host.call('unused__get_weather', PLACE)).outcome, 'ok');
    assert.equal(local.starts(), before + 1);
    assert.deepEqual(host.notices(), []);
  });
});
