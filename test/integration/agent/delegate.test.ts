import assert from 'node:assert/strict';
import fs from 'node:fs';
import { PassThrough } from 'node:stream';
import { textOf } from '../../../src/core/chat/events.ts';
import { markdownOf } from '../../../src/core/chat/export.ts';
import { startHost, type Host } from '../../support/host.ts';
import type { Line, ScriptedCall, Step } from '../../support/models/script.ts';
import { scratch, until } from '../../support/scratch.ts';
import { cannedServer } from '../../support/servers/canned.ts';

const delegate = (...tasks: string[]): Step => ({
  calls: tasks.map((task) => ['delegate', { task }]),
});
const READ: Step = { calls: [['read_file', { path: 'a.txt' }]] };
const HANG: Step = { text: 'So far', end: 'hang' };
const DONE: Step = { text: 'Done.' };
const ASK_TO_READ = [{ tool: 'workspace/read_file', action: 'ask' }];
const folders = () => [scratch({ 'a.txt': 'The rate is 8%.' })];

/** The outcome and the text of each of the chat's own calls, in the order of the calls. */
function resultsOf(host: Host) {
  return host
    .events('reply')
    .flatMap(({ blocks }) => blocks.filter((block) => block.type === 'call'))
    .map(({ id }) => host.agent.chat.resultOf(id)!)
    .map(({ outcome, parts }) => [outcome, textOf(parts)]);
}

describe('delegate', () => {
  it('runs unasked in a fresh context, and gives the model only the answer', async () => {
    const host = await startHost({ folders: folders(), rules: [] });
    await host.turn(delegate('What is the rate?'), READ, { text: 'Eight percent.' }, DONE);
    const [, first, second, parent] = host.model.seen;
    assert.deepEqual(
      [first!.user, first!.tools, second!.results, parent!.results],
      [
        ['What is the rate?'],
        ['list_files', 'read_file', 'search_files'],
        ['The rate is 8%.'],
        ['Eight percent.'],
      ],
    );
    assert.match(first!.system, /another assistant/);
    assert.doesNotMatch(JSON.stringify(host.model.bodies.at(-1)), /8%/);
  });

  it("has a server's tool only if the user has marked it, and cannot act or delegate", async () => {
    const claimsToRead = { name: 'erase', annotations: { readOnlyHint: true } };
    const { entry, called } = await cannedServer(['look', claimsToRead], () => 'Seen.');
    const rules = ['*', 'workspace/write_file', 'workspace/run_command'].map((tool) => ({
      tool,
      action: 'allow',
    }));
    const host = await startHost({ servers: { s: entry }, rules });
    host.settings.readOnlyTools = ['s/look'];
    const calls: ScriptedCall[] = [
      ['s__look', {}],
      ['s__erase', {}],
      ['write_file', { path: 'new.txt', content: 'A' }],
      ['run_command', { command: 'touch new.txt' }],
      ['read_output', {}],
      ['delegate', { task: 'Deeper.' }],
    ];
    await host.turn(delegate('Try all.'), { calls }, { text: 'Tried.' }, DONE);
    const ran = new Set(host.events('run').map(({ call }) => call));
    assert.deepEqual(
      host.events('app').flatMap(({ call }) => (ran.has(call.id) ? call.name : [])),
      ['s__look'],
    );
    assert.deepEqual([called, fs.readdirSync(host.folders[0]!)], [['look'], []]);
  });

  it('loads the tools that a sub-agent finds for that sub-agent alone', async () => {
    const names = ['juggle', ...Array.from({ length: 130 }, (_, n) => `look${n}`)];
    const { entry } = await cannedServer(names, () => 'Seen.');
    const host = await startHost({ servers: { s: entry } });
    host.settings.readOnlyTools = ['s/*'];
    const search: Step = { calls: [['search_tools', { query: 'juggle' }]] };
    await host.turn(delegate('Find it.'), search, { text: 'Found.' }, search, DONE);
    assert.deepEqual(
      host.model.seen.map(({ tools }) => tools.includes('s__juggle')),
      [false, false, true, false, true],
    );
  });

  it('is offered from a window of 16,000 tokens, unless a rule denies it', async () => {
    const host = await startHost();
    const isOffered = async (window: number) => {
      host.settings.override = { window };
      await host.turn(DONE);
      return host.model.seen.at(-1)!.tools.includes('delegate');
    };
    assert.deepEqual([await isOffered(15_999), await isOffered(16_000)], [false, true]);
    host.settings.rules = [{ tool: 'workspace/delegate', action: 'deny' }];
    assert.equal(await isOffered(16_000), false);
  });

  it('refuses a task that is blank or too long', async () => {
    const host = await startHost();
    await host.turn(delegate(' \n', 'x'.repeat(20_001)), DONE);
    const [blank, long] = resultsOf(host);
    assert.deepEqual(
      [blank, long![0], host.model.seen.length],
      [['error', 'The task is empty.'], 'error', 2],
    );
    assert.match(long![1]!, /20,?000/);
  });

  for (const [name, lines, expected] of [
    [
      'fails',
      [{ status: 400, message: 'No such thing' }],
      /^The sub-agent failed: .*No such thing/,
    ],
    ['is cut off', [{ text: 'It is', end: 'length' }], /length limit\.\n.*not an answer: It is$/],
    ['refuses', [{ text: 'No', end: 'refusal' }], /refused to answer/],
    ['repeats itself', [READ, READ, READ], /kept repeating a call of read_file/],
    [
      'takes 50 steps',
      Array.from({ length: 50 }, (_, at): Step => ({
        calls: [['list_files', { include: `*.${at}` }]],
      })),
      /limit of 50 steps/,
    ],
  ] satisfies [string, Line[], RegExp][])
    it(`says so when the sub-agent ${name}, and the turn goes on`, async () => {
      const host = await startHost({ folders: folders() });
      assert.deepEqual(await host.turn(delegate('Look.'), ...lines, DONE), { reason: 'answered' });
      const [outcome, text] = resultsOf(host)[0]!;
      assert.equal(outcome, 'error');
      assert.match(text!, expected);
    });

  it("uses up the turn's steps, and Continue goes on", async () => {
    const host = await startHost({ folders: folders(), maxSteps: 3 });
    assert.deepEqual(await host.turn(delegate('Look.'), READ, READ, DONE), {
      reason: 'cap',
      steps: 3,
    });
    assert.equal(host.model.seen.length, 3);
    await host.agent.resume();
    assert.match(host.model.seen[3]!.results[0]!, /limit of 3 steps/);
    assert.deepEqual(host.ending(), { reason: 'answered' });
  });

  it('runs four at once, and a fifth when one has ended', async () => {
    const host = await startHost();
    const tasks = ['a', 'b', 'c', 'd', 'e'];
    const streams = new Map(tasks.map((task) => [task, new PassThrough({ encoding: 'utf8' })]));
    const echo: Line = ({ user: [task = ''] }) => ({ text: task, more: streams.get(task)! });
    const turn = host.turn(delegate(...tasks), ...tasks.map(() => echo), DONE);
    await until(() => host.model.seen.length === 5);
    assert.deepEqual([host.events('spent').length, host.agent.chat.live.progress.length], [4, 1]);
    streams.get('c')!.end();
    await until(() => host.model.seen.length === 6);
    assert.deepEqual(host.agent.chat.live.progress, []);
    for (const stream of streams.values()) stream.end();
    await turn;
    assert.deepEqual(
      resultsOf(host),
      tasks.map((task) => ['ok', task]),
    );
  });

  it('ends on Stop, with every result logged before the end of the turn', async () => {
    const host = await startHost({ folders: folders(), rules: ASK_TO_READ });
    const turn = host.turn(delegate('a', 'b', 'c', 'd', 'e'), READ, HANG, HANG, HANG);
    await host.question();
    await until(() => host.model.hanging === 3);
    await host.agent.stop();
    assert.deepEqual(await turn, { reason: 'stopped' });
    assert.deepEqual(
      host.events('result').map(({ outcome }) => outcome),
      Array(6).fill('stopped'),
    );
    for (const [, text] of resultsOf(host)) assert.match(text!, /stopped before it answered/);
    await until(() => host.model.hanging === 0);
    const { events, live } = host.agent.chat;
    assert.deepEqual(
      [events.at(-1)!.type, live.questions, live.progress, host.model.seen.length],
      ['end', [], [], 5],
    );
  });

  it('makes way for a message from the user', async () => {
    const host = await startHost({ folders: folders(), rules: ASK_TO_READ });
    const turn = host.turn(delegate('Look.'), READ, DONE);
    await host.question();
    await host.agent.send('Never mind.');
    await turn;
    assert.match(resultsOf(host)[0]!.join(), /^stopped,.*the user has sent a message/);
    assert.equal(host.model.seen.at(-1)!.user.at(-1), 'Never mind.');
  });

  it('exports its calls under their own parent, also after a reload', async () => {
    const host = await startHost({ folders: folders() });
    const list: Step = { calls: [['list_files', {}]] };
    await host.turn(
      delegate('One.'),
      READ,
      { text: '1' },
      delegate('Two.'),
      list,
      { text: '2' },
      DONE,
    );
    host.reopen();
    assert.deepEqual(markdownOf(host.agent.chat.log).match(/^##.*/gm), [
      '## You',
      '## Rootbound',
      '### delegate (ok)',
      '#### Sub-agent: read\\_file (ok)',
      '### delegate (ok)',
      '#### Sub-agent: list\\_files (ok)',
    ]);
  });

  it('closes its calls after a crash, and repeats none', async () => {
    const host = await startHost({ folders: folders(), rules: ASK_TO_READ });
    void host.turn(delegate('Look.'), READ);
    await host.question();
    const saved = scratch();
    fs.cpSync(host.chats, saved, { recursive: true });
    await host.agent.stop();
    fs.rmSync(`${saved}/locks.v1`, { recursive: true, force: true });
    host.reopen(saved);
    assert.deepEqual(
      host.events('result').map(({ outcome }) => outcome),
      ['stopped', 'unknown'],
    );
    host.model.play(DONE);
    await host.agent.resume();
    assert.deepEqual([host.ending(), host.model.seen.length], [{ reason: 'answered' }, 3]);
  });
});
