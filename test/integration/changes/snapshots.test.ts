// Receipts for code whose changes pass no broker: an unconfined server here, and any server on macOS.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { idleJournalOwner } from '../../../src/core/agent/changes/idle-changes.ts';
import { DEFAULT_UNDO_LIMITS } from '../../../src/core/changes/limits.ts';
import { Recorder } from '../../../src/core/changes/snapshots/recorder.ts';
import { MIN_PATHS_FOR_THREADS } from '../../../src/core/changes/snapshots/stamp-threads.ts';
import { VersionStore } from '../../../src/core/changes/version-store.ts';
import {
  answering,
  commitAll,
  contentsOf,
  FLAGS,
  git,
  hostOn as hostWith,
  reverseLast,
  undoAll,
  undoReceipt,
  waiting,
} from '../../support/disk.ts';
import type { Options } from '../../support/host.ts';
import { onlyOn, scratch, until, writeFiles, type Files } from '../../support/scratch.ts';
import { rogue as confined } from '../../support/servers/entries.ts';

const rogue = { ...confined, access: 'unconfined' };
const hostOn = (files: Files, options: Options = {}) =>
  hostWith(files, { servers: { s: rogue }, ...options });

describe('receipts from snapshots', () => {
  before(function () {
    onlyOn(this, 'linux', 'darwin');
  });

  it('cover ignored folders, large files and git, but not what can be regenerated', async () => {
    const { host, folder, at, shell, rows } = await hostOn({
      '.gitignore': 'data/\nnode_modules/\n',
      'data/a': 'a\n',
      video: Buffer.alloc(12e6),
      'node_modules/x': '',
    });
    commitAll(folder);
    const before = contentsOf(folder);
    await shell('rm -r data node_modules/x; echo >> video; git rm -q --cached .gitignore');
    assert.deepEqual(rows(), [
      'deleted data/a +0 -1',
      'changed .git/',
      'changed node_modules/ regenerable',
      'changed video',
    ]);
    await undoAll(host);
    fs.writeFileSync(at('node_modules/x'), '');
    assert.deepEqual(contentsOf(folder), before);
  });

  it('move a secret file and a regenerable folder back with the rest of their folder', async () => {
    const { host, folder, shell } = await hostOn({
      'pkg/.env': 'A=b',
      'pkg/node_modules/x': '',
      'pkg/a': 'a',
    });
    const before = contentsOf(folder);
    await shell('mv pkg lib');
    await undoAll(host);
    assert.deepEqual(contentsOf(folder), before);
    await reverseLast(host);
    assert.deepEqual(fs.readdirSync(path.join(folder, 'lib')), ['.env', 'a', 'node_modules']);
  });

  it('keep secret files out of the store', async () => {
    const { host, shell, rows } = await hostOn({ '.env': 'PASSWORD=swordfish' });
    await shell('echo MORE=swordfish >> .env');
    assert.deepEqual(rows(), ['changed .env secret']);
    for (const store of ['snapshots.v1', 'versions.v1'])
      assert.doesNotMatch(
        JSON.stringify(contentsOf(path.join(host.globalStorage, store))),
        /swordfish/,
      );
  });

  it('do not take a file that came out of node_modules for a new one, which undo would delete', async () => {
    const { host, read, shell, rows } = await hostOn({ 'node_modules/a': 'only' });
    await shell('sleep 0.1');
    await shell('mv node_modules/a a; echo more >> a');
    assert.deepEqual(rows(), ['changed node_modules/ regenerable', 'created a regenerable']);
    await undoAll(host);
    assert.equal(read('a'), 'onlymore\n');
  });

  it('ask before they undo a checkout, which the user may have made', async () => {
    const { host, folder, at, shell } = await hostOn({ ...FLAGS, a: '1' });
    commitAll(folder);
    const calling = shell(waiting('true'));
    await until(() => fs.existsSync(at('flags/begun')));
    git(folder, 'checkout', '-qb', 'other');
    writeFiles(folder, { 'flags/go': '' });
    await calling;
    const cancel = answering();
    await undoAll(host, cancel);
    assert.ok(cancel.asked.includes('.git author'));
  });

  it('ask before a call runs with no snapshot, and name the folder', async () => {
    const { host, read, shell } = await hostOn({ a: 'a\n' });
    writeFiles(host.globalStorage, { 'snapshots.v1': 'This is not a folder.' });
    const [card, denied] = await Promise.all([host.respond({ type: 'deny' }), shell('echo b > a')]);
    assert.deepEqual(
      [card.type === 'loss' && card.path, denied.outcome, read('a')],
      ['.', 'denied', 'a\n'],
    );
    const [, { text }] = await Promise.all([host.respond({ type: 'loss' }), shell('echo b > a')]);
    assert.equal(read('a'), 'b\n');
    assert.match(text, /changes were not recorded in full, because EEXIST/);
  });

  it('say that a server may have gone on after Stop', async () => {
    const { host, at, shell } = await hostOn(FLAGS);
    const calling = shell(waiting('true'));
    await until(() => fs.existsSync(at('flags/begun')));
    await host.agent.stop();
    assert.match((await calling).text, /not recorded in full, because the server may have gone on/);
  });

  it('are taken before a sandbox with no journal starts, and report what changes between its calls', async () => {
    const { host, folder, at, read, shell, rows } = await hostOn({
      a: 'a\n',
      saved: '',
      large: Buffer.alloc(2000),
    });
    host.settings.undo.maxFileMegabytes = 0.001;
    const watch = await (await idleJournalOwner('mac', host, host.openChats)).watch([folder]);
    assert.deepEqual(watch.uncopied, [at('large')]);
    writeFiles(folder, { a: 'late\n' });
    await host.noteUserEdit(at('saved'), 'before');
    writeFiles(folder, { saved: 'mine' });
    await host.noteUserEdit(at('saved'), 'after');
    await shell('echo b > b');
    await watch.close();
    assert.deepEqual([rows(0), rows(1)], [['changed a +1 -1 unknown'], ['created b +1 -0']]);
    assert.deepEqual(
      host.events('receipt').map(({ server }) => server),
      ['mac', undefined],
    );
    await undoReceipt(host, 0, answering('overwrite'));
    assert.deepEqual([read('a'), read('saved')], ['a\n', 'mine']);
  });

  it("do not blame the call for the user's save, and say when both had a part", async () => {
    const { host, at, read, shell, rows } = await hostOn({ ...FLAGS, mine: '1\n', both: '1\n' });
    const calling = shell(waiting('echo call >> both; echo call > its'));
    await until(() => fs.existsSync(at('flags/begun')));
    for (const name of ['mine', 'both']) {
      await host.noteUserEdit(at(name), 'before');
      fs.appendFileSync(at(name), 'user\n');
      await host.noteUserEdit(at(name), 'after');
    }
    fs.writeFileSync(at('flags/go'), '');
    await calling;
    assert.deepEqual(
      rows().filter((row) => !row.includes('flags')),
      ['changed both +2 -0 both', 'changed mine +1 -0 user', 'created its +1 -0'],
    );

    await undoAll(host, (conflicts) => {
      assert.deepEqual(conflicts, [{ path: 'both', why: 'author' }]);
      return Promise.resolve('skip');
    });
    assert.deepEqual([read('mine'), read('both')], ['1\nuser\n', '1\ncall\nuser\n']);
    assert.equal(fs.existsSync(at('its')), false);
  });

  it('do not blame the call for a save during the snapshot before it', async () => {
    const [first, second, storage] = [scratch({}), scratch({}), scratch({})];
    const mine = path.join(first, 'mine');
    let scans = 0;
    // Each scan reads the limits, so this saves in the first folder while the second is scanned.
    const recorder: Recorder = new Recorder(storage, storage, () => {
      if (++scans === 2) {
        void recorder.noteUserEdit(mine, 'before');
        fs.writeFileSync(mine, 'user');
        void recorder.noteUserEdit(mine, 'after');
      }
      return DEFAULT_UNDO_LIMITS;
    });
    const recording = await recorder.begin('chat', 'call', [first, second]);
    await recorder.end(recording);
    const changes = await recording.save(new VersionStore(scratch({})));
    await recorder.release(recording);
    await recorder.close();
    assert.deepEqual(
      changes.map(({ file, by }) => [file, by]),
      [[mine, 'user']],
    );
  });

  it('say that the author is unknown when a call of another chat ran meanwhile', async () => {
    const { host, at, shell, rows } = await hostOn(FLAGS, { servers: { s: rogue, t: rogue } });
    const first = host.agent;
    await host.servers.startAll();
    const calling = host.run('t__shell', { target: waiting('true') });
    await until(() => fs.existsSync(at('flags/begun')));
    host.openChats.startNew();
    await shell('echo b > b');
    assert.deepEqual(rows(), ['created b +1 -0 unknown']);
    fs.writeFileSync(at('flags/go'), '');
    await calling;
    const receipt = first.chat.events.find((event) => event.type === 'receipt');
    assert.equal(receipt?.files.find((file) => file.path === 'b')?.by, 'unknown');
  });

  it('find every kind of change in a folder so large that threads scan it', async function () {
    this.timeout(120_000);
    const names = Array.from({ length: MIN_PATHS_FOR_THREADS }, (_, n) => `${n % 7}/${n}`);
    const { host, folder, shell, rows } = await hostOn(
      Object.fromEntries(names.map((name) => [name, `${name}\n`])),
    );
    const before = contentsOf(folder);
    await shell('true');
    await shell('echo x/0 > 0/0; rm 1/4999; chmod 700 2/2; mv 3/3 4/3; echo > 5/new');
    assert.deepEqual(rows(), [
      'deleted 1/4999 +0 -1',
      'changed 0/0 +1 -1',
      'changed 2/2 +0 -0',
      'renamed 3/3 4/3',
      'created 5/new +1 -0',
    ]);
    await undoAll(host);
    assert.deepEqual(contentsOf(folder), before);
  });
});
