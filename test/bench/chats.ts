// What holds over a long chat: the prompt's prefix, and memory.
import { setTimeout as sleep } from 'node:timers/promises';
import v8 from 'node:v8';
import vm from 'node:vm';
import { startHost } from '../support/host.ts';
import { brokenPrefixes } from '../support/models/prefixes.ts';
import type { Step } from '../support/models/script.ts';
import { everything } from '../support/servers/entries.ts';
import { ratio, type Row } from './figures.ts';
import { markTools } from '../../src/core/permissions/switches.ts';

const echo = (n: number): Step => ({
  thinking: 'Echo it.',
  calls: [['s__echo', { message: `${n} ${'word '.repeat(100)}` }]],
});

export async function chats() {
  return [await prefixes(), await memory()];
}

async function prefixes(): Promise<Row> {
  let [kept, all] = [0, 0];
  for (const provider of ['anthropic', 'ollama', 'openai'] as const) {
    const host = await startHost({
      provider,
      servers: { s: everything },
      override: { window: 20_000 },
    });
    for (let turn = 0; turn < 40; turn++) {
      markTools(host.ledger, 'off', { name: 's' }, ['get-sum'], turn >= 20);
      const steps = [echo(2 * turn), echo(2 * turn + 1)];
      const line = ({ tools }: { tools: string[] }) =>
        (tools.length > 0 && steps.shift()) || { text: 'In short, echoes.' };
      await host.turn(...Array<typeof line>(10).fill(line));
    }
    const { compared, broken } = brokenPrefixes(host);
    [kept, all] = [kept + compared - broken.length, all + compared];
  }
  return {
    measure: 'Steps that begin with the bytes of the one before',
    detail: `${kept} of ${all}`,
    value: (100 * kept) / all,
    unit: '%',
    target: ['at least', 100],
  };
}

async function memory(): Promise<Row> {
  v8.setFlagsFromString('--expose-gc');
  const collect = vm.runInNewContext('gc') as () => void;
  const host = await startHost({ servers: { s: everything }, override: { window: 20_000 } });
  host.settings.maxCost = Infinity;
  const megabytes: number[] = [];
  for (let turn = 1; turn <= 2000; turn++) {
    const steps = [echo(turn)];
    const line = ({ tools }: { tools: string[] }) =>
      (tools.length > 0 && steps.shift()) || { text: 'Done.' };
    await host.turn(...Array<typeof line>(10).fill(line));
    for (const kept of [host.model.seen, host.model.bodies]) kept.length = 0;
    if (turn === 200 || turn === 2000) {
      for (let pass = 0; pass < 3; pass++) await sleep(1500).then(collect);
      const { heapUsed, external } = process.memoryUsage();
      megabytes.push((heapUsed + external) / 1e6);
    }
    if (turn % 20 === 0) host.openChats.startNew();
  }
  const measure = 'Memory after 2,000 turns against 200, in chats of 20';
  return ratio(measure, megabytes.slice(1), megabytes.slice(0, 1), 'MB', ['at most', 1.1]);
}
