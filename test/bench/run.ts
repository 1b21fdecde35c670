// `npm run bench [-- part …]`. The method is in docs/performance.md.
import { spawnSync } from 'node:child_process';
import { buildPackage, ensureBubblewrap, node22 } from '../../scripts/programs.ts';
import { cleanUp } from '../support/scratch.ts';
import { bundleServers } from '../support/servers/bundles.ts';
import { chats } from './chats.ts';
import { commandLines } from './command-lines.ts';
import { panel, steps } from './editor.ts';
import { files } from './files.ts';
import { lineOf } from './figures.ts';
import { injection } from './injection.ts';
import { flow } from './flow.ts';
import { loop } from './loop.ts';
import { installPeers } from './peers.ts';
import { receipts } from './receipts.ts';
import { sandbox } from './sandbox.ts';
import { search } from './search.ts';
import { sizes } from './sizes.ts';
import { starts } from './starts.ts';

const PARTS = {
  loop,
  cli: commandLines,
  steps,
  panel,
  sizes,
  starts,
  chats,
  search,
  files,
  receipts,
  sandbox,
  flow,
  injection,
};
type Part = keyof typeof PARTS;

/** Other agents must not reach their makers' services, nor leave a daemon behind. */
const LOOPBACK_ONLY = [
  ...['unshare', '--map-root-user', '--net', '--pid', '--fork', '--mount-proc'],
  ...['sh', '-c', 'ip link set lo up && "$@"', 'sh'],
];

async function runPart(name: Part): Promise<void> {
  for (const row of await PARTS[name]().finally(cleanUp)) console.log(lineOf(row));
}

async function runAll(named: string[]): Promise<void> {
  const parts = Object.keys(PARTS);
  const unknown = named.find((name) => !parts.includes(name));
  if (unknown) throw new Error(`There is no part "${unknown}". The parts are ${parts.join(', ')}.`);

  // The editor runs extensions on Node 22, whose file calls are faster than those of Node 20.
  const node = parseInt(process.versions.node) < 22 ? await node22() : process.execPath;
  await ensureBubblewrap();
  await bundleServers();
  await installPeers();
  await buildPackage();
  console.log('| Measure | Result | Target | Medians |\n| - | - | - | - |');
  // Each part has its own process, so that the garbage of one is not in the next one's figures.
  for (const name of named.length > 0 ? named : parts) {
    const args = ['--import', 'tsx', import.meta.filename, '--part', name];
    const [program, ...rest] = [...(name === 'cli' ? LOOPBACK_ONLY : []), node, ...args];
    if (spawnSync(program!, rest, { stdio: 'inherit' }).status !== 0) process.exitCode = 1;
  }
}

const [first, part] = process.argv.slice(2);
await (first === '--part' ? runPart(part as Part) : runAll(process.argv.slice(2)));
