// What the network filter and the broker cost, and what a large workspace adds to a confined start.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startDaemon } from '../../scripts/processes.ts';
import { startHost, type Host } from '../support/host.ts';
import { cleanUp, defer, scratch } from '../support/scratch.ts';
import { everything, rogue } from '../support/servers/entries.ts';
import { alternately, ratio, timed, type Row } from './figures.ts';

const SERVICE = `const big = Buffer.alloc(1e8);
const server = http.createServer(({ url }, response) => response.end(url === '/big' ? big : 'small'));
server.listen(0, '127.0.0.1', () => console.log('listening on http://127.0.0.1:' + server.address().port));`;

export async function sandbox() {
  return [
    ...(await transfers().finally(cleanUp)),
    ...(await files().finally(cleanUp)),
    ...(await starts()),
  ];
}

async function transfers(): Promise<Row[]> {
  const service = await startDaemon([process.execPath, '-e', SERVICE], /listening on (\S+)\n/, {
    env: {},
  });
  defer(() => service.stop());
  const hosts: Host[] = [];
  for (const network of [[service.address], true])
    hosts.push(await startHost({ servers: { s: { ...rogue, access: { network } } } }));
  // The client times itself, after a first request that loads its code.
  const measure = async (title: string, count: number, file: string) => {
    const get = `for await (const chunk of (await fetch("${service.address}/" + file)).body) chunk.length`;
    const client = `let file = ""; ${get}; file = "${file}"; const began = performance.now(); for (let n = 0; n < ${count}; n++) ${get}; console.log(performance.now() - began)`;
    const target = `${process.execPath} --input-type=module -e '${client}'`;
    // After another command's results, the flow check would ask about this one's address.
    for (const host of hosts) host.openChats.startNew();
    const [filtered, direct] = await alternately(
      11,
      hosts.map((host) => async () => Number((await host.call('s__shell', { target })).text)),
    );
    assert.ok(filtered!.every((ms) => ms > 0));
    return ratio(`${title} through the filter, against without`, filtered!, direct!, 'ms', [
      'at most',
      1.5,
    ]);
  };
  return [
    await measure('A 100 MB download', 1, 'big'),
    await measure('200 small requests', 200, ''),
  ];
}

/** The shell times itself, so that no start is counted. */
async function files(): Promise<Row[]> {
  const folder = scratch(
    Object.fromEntries(
      Array.from({ length: 3000 }, (_, n) => [`a/${n % 60}/${n}.txt`, 'text '.repeat(400)]),
    ),
  );
  const hosts: Host[] = [];
  for (const access of [{}, 'unconfined']) {
    const host = await startHost({ servers: { s: { ...rogue, access } }, folders: [folder] });
    // The sandbox keeps its journal. Outside it, undo would take snapshots, which are no part of the baseline.
    host.settings.undo.enabled = access !== 'unconfined';
    hosts.push(host);
  }
  const measure = async (title: string, command: string) => {
    const target = `rm -rf b; began=$(date +%s%N); ${command}; echo $(($(date +%s%N) - began))`;
    const [confined, plain] = await alternately(
      7,
      hosts.map((host) => async () => Number((await host.call('s__shell', { target })).text) / 1e6),
    );
    assert.ok(confined!.every((ms) => ms > 0));
    return ratio(`${title} in the sandbox, against outside`, confined!, plain!, 'ms');
  };
  return [
    await measure('Reading 3,000 files', 'grep -r absent a'),
    await measure('Copying 3,000 files', 'cp -r a b'),
  ];
}

async function starts(): Promise<Row[]> {
  const [secrets, ignored] = [scratch(), scratch({ '.gitignore': 'build/\n' })];
  for (let n = 0; n < 2400; n++) {
    fs.mkdirSync(path.join(secrets, `${n}`));
    fs.writeFileSync(path.join(secrets, `${n}/.env`), '');
  }
  for (let n = 0; n < 96_000; n++)
    fs.mkdirSync(path.join(ignored, `build/${Math.floor(n / 300)}/${n % 300}`), {
      recursive: true,
    });
  // The search does not remember a folder that has only just changed.
  await sleep(2500);

  const starter = async (access: unknown, folder = scratch()) => {
    const { servers } = await startHost({
      servers: { s: { ...everything, access } },
      folders: [folder],
    });
    return () => timed(() => servers.ready('s')).finally(() => servers.reset());
  };
  const sides = [
    await starter('unconfined'),
    await starter({ network: 'ask' }),
    await starter({}, secrets),
    await starter({}, ignored),
  ];
  await sides[1]!();
  const { rss } = process.memoryUsage();
  const first = await sides[3]!();
  const grown = (process.memoryUsage().rss - rss) / 1e6;
  const [plain = [], filtered = [], hiding = [], searching = []] = await alternately(11, sides);
  return [
    ratio('A filtered start, against an unconfined one', filtered, plain, 'ms', ['at most', 1.3]),
    ratio('A start with 2,400 secret files, against the same', hiding, plain, 'ms'),
    ratio(
      "A window's first start with 96,000 ignored folders, against the same",
      [first],
      plain,
      'ms',
    ),
    ratio('Each later start with those folders, against the same', searching, plain, 'ms'),
    {
      measure: 'The memory that their search takes',
      value: grown,
      unit: ' MB',
      target: ['at most', 55],
      detail: '',
    },
  ];
}
