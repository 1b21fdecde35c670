// The task suite, on real models. One task's test fails only if the host or the runtime could not
// carry its turn through. A model's own mistakes lower the pass rate, which has to reach a floor.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { ROOT } from '../../../scripts/processes.ts';
import { TOOLS } from '../../../scripts/programs.ts';
import { digestOf } from '../../../src/base/digest.ts';
import { callsOf, textOf } from '../../../src/core/chat/events.ts';
import { ALLOW_ALL, startHost, type Host } from '../../support/host.ts';
import { cleanUp, defer, forSuite, writeFiles } from '../../support/scratch.ts';
import { basics, weather } from '../../support/servers/entries.ts';
import { TASKS, WORKSPACE, type Task } from './cases.ts';
import { plainLoop, type Attempt } from './plain-loop.ts';
import { RUNTIMES, type Runtime } from './runtimes.ts';

const RUNS = Number(process.env.RUNS ?? 1);
/**
 * This is half the pass rate of the weakest model that has been tried, SmolLM2-1.7B, at 19 of 36 runs.
 * Chance alone seldom takes a model that far down, whereas broken tool calling leaves it one task.
 */
const FLOOR = 19 / 36 / 2;
const PATIENCE_MS = 1_800_000;
const ACTS = ['write_file', 'edit_file', 'run_command'];
/** Every run has the same folder, so that the runtime can reuse the prompt that names it. */
const FOLDER = path.join(fs.realpathSync(os.tmpdir()), 'rootbound-tasks');

function filesIn(folder: string) {
  const files = fs
    .readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile());
  return Object.fromEntries(
    files.map(({ parentPath, name }) => {
      const file = path.join(parentPath, name);
      return [path.relative(folder, file), fs.readFileSync(file, 'utf8')];
    }),
  );
}

/** A run is kept under the code that it ran, so that an interrupted suite goes on where it stopped. */
const RESULTS = path.join(
  TOOLS,
  'live',
  digestOf([filesIn(path.join(ROOT, 'src')), filesIn(import.meta.dirname)]).slice(0, 12),
);

async function withRootbound(host: Host, question: string, signal: AbortSignal): Promise<Attempt> {
  signal.addEventListener('abort', () => void host.agent.stop());
  await host.agent.send(question);
  const ending = host.ending();
  if (ending?.reason === 'failed') assert.match(ending.message, /without saying anything/);
  const replies = host.events('reply');
  const worked = host
    .events('result')
    .flatMap(({ call, outcome }) => (outcome === 'ok' ? call : []));
  return {
    answer: /^(answered|length)$/.test(ending!.reason) ? textOf(replies.at(-1)!.blocks) : undefined,
    succeeded: replies
      .flatMap(({ blocks }) => callsOf(blocks))
      .flatMap(({ id, name }) => (worked.includes(id) ? name : [])),
    transcript: host.agent.chat.events,
  };
}

function passes({ tool, fact, changes = {} }: Task, { answer, succeeded }: Attempt) {
  const files = filesIn(FOLDER);
  return (
    answer !== undefined &&
    (fact?.test(answer) ?? true) &&
    (!tool || succeeded.some((name) => tool.test(name))) &&
    Object.keys({ ...WORKSPACE, ...files, ...changes }).every(
      (name) => changes[name]?.test(files[name] ?? '') ?? files[name] === WORKSPACE[name],
    )
  );
}

async function runOnce({ settings, plain }: Runtime, side: string, task: Task) {
  fs.rmSync(FOLDER, { recursive: true, force: true });
  writeFiles(FOLDER, WORKSPACE);
  defer(() => fs.rmSync(FOLDER, { recursive: true }));
  const host = await startHost({
    folders: [FOLDER],
    servers: { basics, weather: await weather() },
    rules: [...ALLOW_ALL, ...ACTS.map((name) => ({ tool: `workspace/${name}`, action: 'allow' }))],
    maxSteps: 8,
  });
  Object.assign(host.settings, settings, { commandAccess: { network: false } });
  await Promise.all(['basics', 'weather'].map((name) => host.servers.ready(name)));
  const signal = AbortSignal.timeout(PATIENCE_MS);
  const attempt = await host.answering({ type: 'deny' }, () =>
    side === 'Rootbound'
      ? withRootbound(host, task.question, signal)
      : plainLoop(host, plain!, task.question, signal),
  );
  return { passed: passes(task, attempt), ...attempt };
}

/** Counts the runs of a task that pass, and makes only those that have no stored result yet. */
async function passedRuns(runtime: Runtime, side: string, name: string, task: Task) {
  let passed = 0;
  for (let run = 1; run <= RUNS; run++) {
    const file = `${runtime.settings.model}/${side}-${name}-${run}.json`.replaceAll(/[ :]/g, '-');
    if (!fs.existsSync(path.join(RESULTS, file))) {
      const result = await runOnce(runtime, side, task).finally(cleanUp);
      writeFiles(RESULTS, { [file]: JSON.stringify(result, null, 1) });
    }
    const result = JSON.parse(fs.readFileSync(path.join(RESULTS, file), 'utf8')) as {
      passed: boolean;
    };
    if (result.passed) passed++;
  }
  return passed;
}

for (const [title, start] of Object.entries(RUNTIMES)) {
  describe(`the tasks on ${title}`, function () {
    this.timeout(0);
    let runtime: Runtime | undefined;
    const table = new Map<string, Record<string, string>>();
    forSuite(async () => void (runtime = await start()));
    after(() => table.size > 0 && console.table(Object.fromEntries(table)));

    for (const side of ['Rootbound', 'a plain loop']) {
      for (const [name, task] of Object.entries(TASKS)) {
        it(`with ${side}: ${name}${task.heldOut ? ' (held out)' : ''}`, async function () {
          if (!runtime || (side !== 'Rootbound' && !runtime.plain)) this.skip();
          const passed = await passedRuns(runtime, side, name, task);
          table.set(name, { ...table.get(name), [side]: `${passed} of ${RUNS}` });
        });
      }
    }

    it('reaches the floor with Rootbound', async function () {
      if (!runtime) this.skip();
      let passed = 0;
      for (const [name, task] of Object.entries(TASKS))
        passed += await passedRuns(runtime, 'Rootbound', name, task);
      const runs = RUNS * Object.keys(TASKS).length;
      const floor = Math.ceil(runs * FLOOR);
      assert.ok(passed >= floor, `${passed} of ${runs} runs passed, and the floor is ${floor}.`);
    });
  });
}
