// A row says "undone" exactly while its change is off the disk.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { reverseUndos } from '../../../src/core/agent/changes/undo.ts';
import { readManifest } from '../../../src/core/changes/manifest.ts';
import { textOf } from '../../../src/core/chat/events.ts';
import { undoStateOf } from '../../../src/core/chat/undo-state.ts';
import type { FileChange, Version } from '../../../src/sandbox/journal/version.ts';
import {
  answering,
  commitAll,
  contentsOf,
  hostOn,
  noConflicts,
  type ResolveConflicts,
  reverseLast,
  undoAll,
  undoneOf,
  undoReceipt,
} from '../../support/disk.ts';
import type { Host } from '../../support/host.ts';
import { onlyOn, until, writeFiles } from '../../support/scratch.ts';
import { holder, rogue } from '../../support/servers/entries.ts';

describe("a row's state", () => {
  before(function () {
    onlyOn(this, 'linux');
  });

  it('follows the disk when two changes to one file are undone oldest first', async () => {
    const { host, read, shell } = await hostOn({ a: '0\n' });
    await shell('echo 1 >> a');
    await shell('echo 2 >> a');
    const anyway = answering('overwrite');
    await undoReceipt(host, 0, anyway);
    assert.deepEqual(
      [anyway.asked, read('a'), undoneOf(host)],
      [['a changed'], '0\n', [[true], [true]]],
    );
    await undoReceipt(host, 1);
    assert.equal(read('a'), '0\n');
    await reverseLast(host);
    assert.deepEqual([read('a'), undoneOf(host)], ['0\n1\n2\n', [[false], [false]]]);
  });

  it('follows the disk through a redo that keeps one file', async () => {
    const { host, at, read, shell } = await hostOn({ a: '', b: '' });
    await shell('echo 1 | tee a b c');
    await shell('rm c');
    await undoAll(host);
    fs.writeFileSync(at('b'), 'mine');
    await reverseLast(host, answering('skip'));
    assert.deepEqual(
      [read('a'), read('b'), undoneOf(host)],
      ['1\n', 'mine', [[false, true, false], [false]]],
    );
  });

  it('is not "undone" while its folder stays', async () => {
    const { host, at, shell } = await hostOn({});
    await shell('mkdir d');
    await shell('echo > d/x');
    fs.writeFileSync(at('d/mine'), '');
    await undoAll(host);
    assert.deepEqual([fs.readdirSync(at('d')), undoneOf(host)], [['mine'], [[false], [true]]]);
    fs.rmSync(at('d/mine'));
    await undoAll(host);
    assert.deepEqual([fs.existsSync(at('d')), undoneOf(host)], [false, [[true], [true]]]);
  });

  it('is true, and every byte can be restored, after any mix of writes, undos and edits', async function () {
    this.timeout(1_800_000);
    const { host, folder } = await hostOn({}, { servers: { s: rogue, h: await holder() } });
    await host.servers.startAll();
    await host.run('s__shell', { target: 'echo $HOME' });
    const home = textOf(host.events('result')[0]!.parts);
    await fc.assert(
      fc.asyncProperty(fc.array(event, { minLength: 6, maxLength: 14 }), (events) =>
        play(host, folder, home, events),
      ),
      {
        seed: Number(process.env.UNDO_SEED ?? 24),
        numRuns: Number(process.env.UNDO_RUNS ?? 15),
        endOnFailure: true,
        includeErrorInReport: true,
      },
    );
  });
});

const FILES = {
  '.gitignore': 'data/\n',
  'data/a': '<data>',
  'd/a': '<d>',
  'd/e/日本': '<e>',
  'nested/a': '<nested>',
  log: '<log>',
  big: `${'x'.repeat(1.1e6)}<big>`,
};
const name = fc.constantFrom(
  'data',
  'data/a',
  'd',
  'd/a',
  'd/e',
  'd/e/日本',
  'nested/a',
  'log',
  'big',
  'n',
  'n/a',
);
/** Each `TOKEN` becomes a text that is written only once, and so shows whose change is on the disk. */
const operation = fc.oneof(
  {
    weight: 4,
    arbitrary: fc
      .tuple(fc.constantFrom('>>', '>>', '>'), name)
      .map((words) => `echo TOKEN ${words.join(' ')}`),
  },
  { weight: 2, arbitrary: fc.tuple(name, name).map((names) => `mv -T ${names.join(' ')}`) },
  {
    weight: 2,
    arbitrary: fc
      .tuple(
        fc.constantFrom('rm -rf', 'mkdir -p', 'chmod 750', 'ln -sT absent/x', "sed -i '$aTOKEN'"),
        name,
      )
      .map((words) => words.join(' ')),
  },
);
const pick = fc.nat(50);
const answer = fc.constantFrom('overwrite' as const, 'overwrite' as const, 'skip' as const);
const event = fc.oneof(
  {
    weight: 5,
    arbitrary: fc.record({
      type: fc.constant('script' as const),
      operations: fc.array(operation, { minLength: 1, maxLength: 5 }),
      delay: fc.option(fc.nat(30), { freq: 2 }),
      isTried: fc.boolean(),
    }),
  },
  {
    weight: 1,
    arbitrary: fc.record({
      type: fc.constant('open' as const),
      file: fc.constantFrom('log', 'big', 'd/a'),
    }),
  },
  {
    weight: 2,
    arbitrary: fc.record({
      type: fc.constant('user' as const),
      file: name,
      how: fc.constantFrom('append', 'replace', 'delete'),
    }),
  },
  {
    weight: 3,
    arbitrary: fc.record({
      type: fc.constant('undo' as const),
      pick,
      row: fc.option(pick, { nil: undefined, freq: 2 }),
      answer,
      isTried: fc.boolean(),
    }),
  },
  { weight: 2, arbitrary: fc.record({ type: fc.constant('redo' as const), pick, answer }) },
);
type Event = typeof event extends fc.Arbitrary<infer Value> ? Value : never;

let written = 0;
const withTokens = (text: string) => text.replaceAll('TOKEN', () => `token${++written}.`);
const tokensIn = (text: string): string[] => text.match(/token\d+\.|<\w+>/g) ?? [];

async function play(host: Host, folder: string, home: string, events: Event[]) {
  await host.servers.named('h')!.reload();
  for (const each of fs.readdirSync(folder))
    fs.rmSync(path.join(folder, each), { recursive: true });
  writeFiles(folder, FILES);
  commitAll(path.join(folder, 'nested'));
  host.openChats.startNew();
  const disk = () => contentsOf(folder);
  // A sandbox cannot tell who else has a file open, so undo may ask about a file that "h" has.
  const ifOpen: ResolveConflicts = (conflicts) =>
    events.some(({ type }) => type === 'open') && conflicts.every(({ why }) => why === 'author')
      ? Promise.resolve('overwrite')
      : noConflicts(conflicts);
  const onDisk = () => new Set(tokensIn(Object.values(disk()).join()));
  const [seen, destroyedByUser] = [onDisk(), new Set<string>()];

  for (const event of events) {
    const [before, receipts, undos] = [disk(), host.events('receipt'), host.events('undo')];
    if (event.type === 'script') {
      const script = withTokens(`exec > /dev/null 2>&1; ${event.operations.join('; ')}`);
      const done = path.join(home, `done-${++written}`);
      const late = `(sleep 0.0${event.delay ?? 0}; ${script}; touch ${done}) > /dev/null 2>&1 &`;
      await host.run('s__shell', {
        target: event.delay === null ? `${script}; touch ${done}` : late,
      });
      await until(() => fs.existsSync(done));
      await host.servers.named('s')!.reportChanges();
      const calls = host.events('receipt').slice(receipts.length);
      assert.ok(calls.every(({ total, undoable }) => total === undoable));
      if (event.isTried) {
        for (let index = calls.length; index-- > 0;)
          await undoReceipt(host, receipts.length + index, ifOpen);
        assert.deepEqual(disk(), before);
      }
    } else if (event.type === 'open')
      await host.run('h__append', { file: event.file, text: withTokens('TOKEN\n') });
    else if (event.type === 'user') {
      const [file, had] = [path.join(folder, event.file), onDisk()];
      if (!before[event.file]?.startsWith('100')) continue;
      if (event.how !== 'append') fs.rmSync(file);
      if (event.how !== 'delete') fs.appendFileSync(file, withTokens('TOKEN\n'));
      for (const token of had) if (!onDisk().has(token)) destroyedByUser.add(token);
    } else if (event.type === 'undo' && receipts.length > 0) {
      const index = event.pick % receipts.length;
      await undoReceipt(
        host,
        index,
        answering(event.answer),
        event.row && event.row % (receipts[index]!.total || 1),
      );
      const end = host.events('undone')[undos.length];
      if (end?.failed) assert.deepEqual(disk(), before);
      else if (end && event.isTried) {
        await reverseLast(host);
        assert.deepEqual(disk(), before);
      }
    } else if (event.type === 'redo') {
      const { reversed } = undoStateOf(host.agent.chat.events);
      const open = undos.filter(({ id }) => !reversed.includes(id));
      host.script.conflicts = answering(event.answer);
      if (open.length > 0) await reverseUndos(host.agent, [open[event.pick % open.length]!.id]);
    }
    for (const token of onDisk()) seen.add(token);
    await assertRowsAndCopies(host, onDisk(), seen, destroyedByUser);
  }
}

async function assertRowsAndCopies(
  host: Host,
  onDisk: Set<string>,
  seen: Set<string>,
  destroyedByUser: Set<string>,
) {
  const store = (await host.changes()).storeOf(host.agent.chat.log.id);
  const tokensOf = async (versions: (Version | undefined)[]) => {
    const stored = versions
      .filter((each) => each?.type === 'file')
      .filter((each) => store.has(each));
    return tokensIn((await Promise.all(stored.map((each) => store.read(each)))).join());
  };
  const replaced = (changes: FileChange[]) => tokensOf(changes.map(({ before }) => before));
  const restorable = new Set([...onDisk, ...destroyedByUser]);
  const rows = [];
  for (const [at, { manifest }] of host
    .events('receipt')
    .filter(({ total }) => total > 0)
    .entries())
    for (const [index, { changes }] of (await readManifest(store, manifest!)).rows.entries())
      rows.push({
        at,
        changes,
        isUndone: undoneOf(host)[at]![index],
        before: await replaced(changes),
        after: await tokensOf(changes.map(({ after }) => after)),
      });

  const known = new Set<string>();
  for (const row of rows) {
    // A token that the receipt's files already held has only been moved.
    for (const other of rows)
      if (other.at <= row.at)
        for (const token of other.before)
          if (
            other.at < row.at ||
            !rows.some(
              (each) =>
                each.at === row.at &&
                each.after.includes(token) &&
                !each.before.includes(token) &&
                (each.changes[0].phase ?? 0) < (other.changes[0].phase ?? 0),
            )
          )
            known.add(token);
    for (const token of row.after.filter(
      (each) => !known.has(each) && !row.before.includes(each),
    )) {
      const isReplaced = rows.some(
        (other) => other !== row && !other.isUndone && other.before.includes(token),
      );
      if (row.isUndone) assert.ok(!onDisk.has(token), `${token} is undone, and on the disk.`);
      else
        assert.ok(
          onDisk.has(token) || isReplaced || destroyedByUser.has(token),
          `${token} is not undone, and gone.`,
        );
    }
    for (const token of row.before) restorable.add(token);
  }
  for (const { manifest } of host.events('undo'))
    for (const token of await replaced((await store.readManifest<FileChange[]>(manifest)).flat()))
      restorable.add(token);
  assert.deepEqual(
    [...seen].filter((token) => !restorable.has(token)),
    [],
  );
}
