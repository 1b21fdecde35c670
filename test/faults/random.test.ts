// `FAULT_RUNS=1000 npm test -- faults` is the long run, and FAULT_SEED is where it begins.
import assert from 'node:assert/strict';
import { getEventListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { callsOf, textOf } from '../../src/core/chat/events.ts';
import { Log } from '../../src/core/chat/log/log.ts';
import { startHost, type Host } from '../support/host.ts';
import { Saboteur } from '../support/servers/saboteur.ts';
import { cleanUp, listen, readJson, scratch, sendJson, until } from '../support/scratch.ts';
import type { ScriptedCall, Step } from '../support/models/script.ts';
import { bareAnswer, methodNotFound, type Rpc } from '../support/servers/bare.ts';
import { markedTools, markTools } from '../../src/core/permissions/switches.ts';

const RUNS = Number(process.env.FAULT_RUNS ?? 40);
const FIRST = Number(process.env.FAULT_SEED ?? 1);
const TOOLS = ['free', 'guarded', 'barred'].map((name) => ({
  name,
  inputSchema: { type: 'object', required: ['token'] },
}));
const RULES = [
  { tool: '*/free', action: 'allow' },
  { tool: '*/barred', action: 'deny' },
];

const RULE_SETS = [
  RULES,
  [...RULES, { tool: '*/guarded', action: 'deny' }],
  [...RULES, { tool: '*/free', action: 'ask' }],
  [...RULES, { tool: '*/free', action: 'deny' }],
];

/** The processes, timers and sockets that keep this process alive. */
const resources = () =>
  process
    .getActiveResourcesInfo()
    .filter((kind) => /Process|Timeout|TCP|Pipe/.test(kind))
    .sort();

async function underFaults(seed: number, count: (what: string, times?: number) => void) {
  const saboteur = new Saboteur(seed * 7919);
  const ran: { name: string; token: string }[] = [];
  const approved = new Set<unknown>();

  async function answer(rpc: Rpc) {
    if (rpc.id === undefined) return undefined;
    if (rpc.method === 'tools/call') {
      const { name, arguments: args } = rpc.params as {
        name: string;
        arguments: { token: string };
      };
      ran.push({ name, token: args.token });
      await sleep(saboteur.random() * 10);
    }
    return bareAnswer(rpc, TOOLS) ?? methodNotFound(rpc);
  }
  const web = await listen(async (request, response) => {
    const rpc = request.method === 'POST' && (await readJson<Rpc>(request).catch(() => undefined));
    const message = rpc && (await answer(rpc));
    return message ? sendJson(response, 200, message) : response.writeHead(rpc ? 202 : 405).end();
  });
  const entry =
    saboteur.random() < 0.5
      ? { url: await saboteur.before(web.url) }
      : await saboteur.stdio((line) => answer(JSON.parse(line) as Rpc));
  const host = await startHost({
    provider: saboteur.pick(['anthropic', 'anthropic', 'openai', 'ollama'] as const),
    servers: { s: { ...entry, timeout: 0.1 } },
    rules: RULES,
  });
  host.settings.baseUrl = await saboteur.before(host.model.url);

  let tokens = 0;
  const call = (): ScriptedCall => [
    `s__${saboteur.pick(['free', 'free', 'guarded', 'guarded', 'barred'])}`,
    { token: `<${++tokens}>` },
  ];
  const step = (): Step => ({
    thinking: 'Let me think about it.',
    text: 'Some words, 日本語も。',
    calls:
      saboteur.random() < 0.85 ? Array.from({ length: saboteur.pick([1, 2, 3]) }, call) : undefined,
  });
  host.model.play(...Array<typeof step>(100).fill(step));

  const { chat } = host.agent;
  const wrongs = watchRuns(host, approved);
  const spare = scratch();
  const CHANGES = {
    rules: () => (host.settings.rules = saboteur.pick(RULE_SETS)),
    mode: () => (host.settings.readOnly = saboteur.random() < 0.3),
    marks: () => (host.settings.readOnlyTools = saboteur.pick([[], ['s/free'], ['s/*']])),
    ticks: () => markTools(host.ledger, 'off', { name: 's' }, ['guarded'], saboteur.random() < 0.3),
    entry: () =>
      (host.settings.servers = { s: { ...entry, timeout: saboteur.pick([0.1, 0.11, 0.12]) } }),
    removal: () => (host.settings.servers = saboteur.random() < 0.3 ? {} : host.settings.servers),
    folders: () => (host.folders.length > 1 ? host.folders.pop() : host.folders.push(spare)),
  };
  // Changes are tied to the chat's events, so that they come in mid-turn however fast the machine is.
  let changing = true;
  host.openChats.listen((change) => {
    if (
      !changing ||
      change.type !== 'event' ||
      !['decision', 'run', 'result'].includes(change.event.type)
    )
      return;
    if (saboteur.random() > 0.15) return;
    const what = saboteur.pick(Object.keys(CHANGES) as (keyof typeof CHANGES)[]);
    setImmediate(() => {
      // The turn can end within the same tick, and the last one has to run undisturbed.
      if (!changing) return;
      CHANGES[what]();
      count(`changed ${what}`);
      void host.servers.refresh();
    });
  });
  const person = setInterval(() => {
    const [question] = chat.live.questions;
    if (question?.type !== 'call') return;
    const allows = saboteur.random() < 0.7;
    if (allows) approved.add(callsIn(host).find(({ id }) => id === question.call)!.args.token);
    chat.answer(question.id, { type: allows ? 'call' : 'deny' });
  }, 4);
  for (const patience of [saboteur.random() * 300, saboteur.random() * 300]) {
    const { signal } = host.agent;
    const stop = setTimeout(() => void host.agent.stop(), patience);
    await host.agent.send('Go.');
    clearTimeout(stop);
    await host.agent.stop();
    count(host.ending()!.reason);
    await until(() => getEventListeners(signal, 'abort').length === 0);
  }
  clearInterval(person);
  changing = false;

  saboteur.heal();
  // One whose greeting was lost would rightly be waited for, for 15 s.
  await host.servers.reset(({ state }) => state.type === 'starting');
  // Thinking that was garbled on its way cannot match its signature, which costs one refusal.
  const excused = (fault: string) => saboteur.dealt.garble > 0 && fault === 'invalid signature';
  const fine = { text: 'Fine.' };
  const plan = host.settings.readOnly && { plan: true };
  assert.deepEqual(await host.turn(fine, fine, fine), { reason: 'answered', ...plan });
  assert.deepEqual(
    host.model.faults.splice(0).filter((fault) => !excused(fault)),
    [],
  );

  const results = host.events('result');
  assert.deepEqual(
    results.map(({ call }) => call).sort(),
    callsIn(host)
      .map(({ id }) => id)
      .sort(),
  );
  assert.equal(new Set(ran.map(({ token }) => token)).size, ran.length, 'A call ran twice.');
  assert.deepEqual(wrongs, []);
  const logged = new Set(host.events('run').map(({ call }) => chat.callOf(call)!.args.token));
  assert.deepEqual(
    ran.filter(({ token }) => !logged.has(token)),
    [],
  );
  assert.deepEqual(
    results.filter(({ parts }) => textOf(parts).includes('stopped or restarted before')),
    [],
  );
  assert.deepEqual(Log.open(chat.log.file).events, JSON.parse(JSON.stringify(chat.events)));
  assert.deepEqual([chat.live.questions, chat.live.progress], [[], []]);

  for (const { outcome } of results) count(`call ${outcome}`);
  for (const [fault, times] of Object.entries(saboteur.dealt)) count(fault, times);
}

/** Judges each call by the settings at the very moment that it starts, and gives what was wrong. */
function watchRuns(host: Host, approved: ReadonlySet<unknown>) {
  const wrongs: string[] = [];
  const reads = new Map<string, boolean>();
  host.openChats.listen((change) => {
    if (change.type !== 'event' || change.event.type !== 'run') return;
    const { chat } = host.agent;
    const { id, name, args } = chat.callOf(change.event.call)!;
    const tool = name.slice('s__'.length);
    const { readOnly, readOnlyTools, rules } = host.settings;
    const ruled = (action: string) =>
      (rules as typeof RULES).some((rule) => rule.tool === `*/${tool}` && rule.action === action);
    reads.set(
      id,
      readOnlyTools.some((mark) => ['s/*', `s/${tool}`].includes(mark)),
    );
    const calls = callsIn(host);
    const unfinished = calls
      .slice(
        0,
        calls.findIndex((call) => call.id === id),
      )
      .filter((call) => !chat.resultOf(call.id));
    const faults = {
      denied:
        ruled('deny') ||
        markedTools(host.ledger.here(), 'off', 's').has(tool) ||
        (readOnly && !reads.get(id)),
      unapproved: (ruled('ask') || !ruled('allow')) && !approved.has(args.token),
      early: unfinished.some((call) => !reads.get(id) || reads.get(call.id) === false),
    };
    for (const [fault, found] of Object.entries(faults))
      if (found) wrongs.push(`${name} ran ${fault}`);
  });
  return wrongs;
}

function callsIn(host: Host) {
  return host.events('reply').flatMap(({ blocks }) => callsOf(blocks));
}

describe('random faults', function () {
  this.timeout(60_000 + RUNS * 10_000);
  /** The checks mean little unless all of this has happened. */
  const EXPECTED = [
    'cut',
    'stall',
    'garble',
    'stopped',
    'call ok',
    'changed rules',
    'changed entry',
    'changed folders',
  ];

  it(`leave every call one result, run nothing twice, unapproved or out of order, and leak nothing, in ${RUNS} runs`, async () => {
    const tally: Record<string, number> = {};
    await sleep(0);
    const before = resources();
    const missing = () => (RUNS >= 40 ? EXPECTED.filter((what) => !tally[what]) : []);
    // Less happens before each Stop on a busy machine, which therefore may need more runs.
    for (let runs = 0; runs < RUNS || (missing().length > 0 && runs < 5 * RUNS); runs++) {
      const seed = FIRST + runs;
      try {
        await underFaults(seed, (what, times = 1) => (tally[what] = (tally[what] ?? 0) + times));
        await cleanUp();
        await until(() => resources().length <= before.length).catch(() =>
          assert.deepEqual(resources(), before),
        );
      } catch (error) {
        (error as Error).message = `With FAULT_SEED=${seed}: ${(error as Error).message}`;
        throw error;
      }
    }
    if (process.env.FAULT_RUNS) console.log(tally);
    assert.deepEqual(missing(), []);
  });
});
