// What receipts and undo cost in a large repository. It has small files, 50 to a folder, and 2 GB of
// ignored data.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { monitorEventLoopDelay } from 'node:perf_hooks';
import { setTimeout as sleep } from 'node:timers/promises';
import { commitAll, git, undoReceipt } from '../support/disk.ts';
import { startHost, type Host } from '../support/host.ts';
import { cleanUp, scratch } from '../support/scratch.ts';
import { rogue } from '../support/servers/entries.ts';
import { alternately, ratio, timed, type Row } from './figures.ts';

const APPEND = 'echo more >> 0/0/0.txt';
/** These folders hold 20,000 files. */
const MANY = ['0', '1', '2', '3', '4', '5', '6', '7'];

export async function receipts() {
  const rows = await inRepositoryOf(30_000).finally(cleanUp);
  return [...rows, ...(await inRepositoryOf(300_000))];
}

async function inRepositoryOf(count: number): Promise<Row[]> {
  const folder = repositoryOf(count);
  const files = `${count.toLocaleString('en')} files`;
  const open = async (enabled: boolean, access: unknown = {}) => {
    const host = await startHost({ folders: [folder], servers: { s: { ...rogue, access } } });
    host.settings.undo.enabled = enabled;
    await host.servers.startAll();
    return host;
  };
  let longest = 0;
  const watched = async (work: () => Promise<unknown>) => {
    const delay = monitorEventLoopDelay({ resolution: 1 });
    delay.enable();
    await sleep(5);
    const ms = await timed(work);
    await sleep(5);
    delay.disable();
    longest = Math.max(longest, delay.max / 1e6);
    return ms;
  };
  const call = (host: Host, target: string) => () => host.run('s__shell', { target });
  const program = (command: string, ...args: string[]) =>
    timed(() => Promise.resolve(execFileSync(command, args, { cwd: folder })));
  const status = () => timed(() => Promise.resolve(git(folder, 'status', '--porcelain')));
  const less = (ours: number[], theirs: number[]) => ours.map((ms, round) => ms - theirs[round]!);

  const [on, off] = [await open(true), await open(false)];
  await call(off, APPEND)();
  const first = await watched(call(on, APPEND));
  const [withUndo, without, byGit] = await alternately(15, [
    () => watched(call(on, APPEND)),
    () => timed(call(off, APPEND)),
    status,
  ]);
  assert.equal(on.events('receipt').at(-1)!.files[0]!.added, 1);
  const rows = [
    ratio(
      `A call's receipt against \`git status\`, ${files}`,
      less(withUndo!, without!),
      byGit!,
      'ms',
      ['at most', 1.2],
    ),
    ratio(`The first call that writes against \`git status\`, ${files}`, [first], byGit!, 'ms', [
      'at most',
      10,
    ]),
  ];

  const appendToMany = `for f in ${MANY.map((name) => `${name}/*/*`).join(' ')}; do echo more >> $f; done`;
  const [many, undone, manyWithout, copied] = await alternately(3, [
    () => watched(call(on, appendToMany)),
    () => watched(() => undoReceipt(on, -1)),
    () => timed(call(off, appendToMany)),
    () => program('cp', '-a', ...MANY, scratch()),
  ]);
  assert.equal(on.events('undone').at(-1)!.rows[0]!.indexes.length, 20_000);
  rows.push(
    ratio(
      `What undo adds to a call that changes 20,000 files, against \`cp -a\`, ${files}`,
      less(many!, manyWithout!),
      copied!,
      'ms',
      ['at most', 3],
    ),
    ratio(`Undoing that call against \`cp -a\`, ${files}`, undone!, copied!, 'ms', ['at most', 3]),
    {
      measure: `The longest block of the host by all of that, ${files}`,
      value: longest,
      unit: ' ms',
      target: ['at most', 50],
      detail: '',
    },
  );
  if (count > 30_000) return rows;

  const unconfined = await open(true, 'unconfined');
  const snapshot = await timed(call(unconfined, APPEND));
  const [scanned] = await alternately(5, [() => timed(call(unconfined, APPEND))]);
  return [
    ...rows,
    ratio(`A receipt from snapshots against \`git status\`, ${files}`, scanned!, byGit!, 'ms'),
    ratio(`The first snapshot against \`git status\`, ${files}`, [snapshot], byGit!, 'ms'),
  ];
}

function repositoryOf(count: number) {
  const folder = scratch();
  for (let index = 0; index < count; index++) {
    const parent = path.join(folder, `${Math.floor(index / 2500)}/${Math.floor(index / 50) % 50}`);
    if (index % 50 === 0) fs.mkdirSync(parent, { recursive: true });
    fs.writeFileSync(path.join(parent, `${index % 50}.txt`), `line ${index % 999}\n`.repeat(100));
  }
  fs.writeFileSync(path.join(folder, '.gitignore'), 'data/\n');
  fs.mkdirSync(path.join(folder, 'data'));
  const block = randomBytes(100e6);
  for (let index = 0; index < 20; index++)
    fs.writeFileSync(path.join(folder, `data/${index}.bin`), block);
  commitAll(folder);
  execFileSync('sync');
  return folder;
}
