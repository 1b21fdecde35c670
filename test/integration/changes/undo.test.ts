import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { inEnglish } from '../../../src/base/l10n/phrase.ts';
import { effectsFrom } from '../../../src/core/agent/changes/dropped-turns.ts';
import type { Conflict } from '../../../src/core/chat/questions/question.ts';
import { undoCalls } from '../../../src/core/agent/changes/undo.ts';
import { DAY_MS } from '../../../src/core/changes/limits.ts';
import { commitAll, contentsOf, hostOn, reverseLast, undoAll } from '../../support/disk.ts';
import { onlyOn, scratch } from '../../support/scratch.ts';

const SHIFT_JIS = Buffer.from([0x93, 0xfa, 0x96, 0x7b, 0x0d, 0x0a]);

describe('undo', () => {
  before(function () {
    onlyOn(this, 'linux', 'darwin');
  });

  it('restores bytes, modes, links and folders exactly, whatever git would convert, and redoes them', async () => {
    const { host, folder, at, shell } = await hostOn({
      '.gitattributes': '* text=auto eol=lf\n',
      '日本語.txt': SHIFT_JIS,
      'run.sh': '#!/bin/sh\r\n',
      'lib/image': Buffer.from([0, 255, 0]),
      file: 'becomes a folder',
    });
    fs.chmodSync(at('run.sh'), 0o750);
    fs.symlinkSync('lib/image', at('link'));
    fs.mkdirSync(at('empty'), 0o700);
    commitAll(folder);
    const before = contentsOf(folder);

    await shell('echo x > 日本語.txt; chmod 600 run.sh; ln -sfn /etc link; rmdir empty');
    await shell('rm -r lib file; ln -s . lib; mkdir -p file/deep; echo y > file/deep/y');
    const after = contentsOf(folder);
    assert.notDeepEqual(after, before);
    await undoAll(host);
    assert.deepEqual(contentsOf(folder), before);
    await reverseLast(host);
    assert.deepEqual(contentsOf(folder), after);
    await reverseLast(host);
    assert.deepEqual(contentsOf(folder), before);
  });

  it('undoes one file, then one call, and touches no other path', async () => {
    const { host, at, read, shell } = await hostOn({ a: 'a', b: 'b', c: 'c', other: 'o' });
    await shell('echo 1 | tee a b');
    await shell('echo 2 > c');
    const { ctimeMs } = fs.statSync(at('other'));
    const calls = [host.events('receipt')[0]!.call];
    await undoCalls(host.agent, { calls, row: 1 });
    assert.deepEqual(['a', 'b', 'c'].map(read), ['1\n', 'b', '2\n']);
    await undoCalls(host.agent, { calls });
    assert.deepEqual(['a', 'b', 'c'].map(read), ['a', 'b', '2\n']);
    assert.equal(fs.statSync(at('other')).ctimeMs, ctimeMs);
  });

  it('asks about files that have changed since or have unsaved edits, and loses neither', async () => {
    const { host, at, read, shell } = await hostOn({ a: 'a', b: 'b', c: 'c' });
    await shell('echo 1 | tee a b c');
    fs.writeFileSync(at('a'), 'mine');
    host.unsaved.push(at('b'));
    let asked: Conflict[] = [];
    const answer = (choice?: 'skip' | 'overwrite') => (conflicts: Conflict[]) => {
      asked = conflicts;
      return Promise.resolve(choice);
    };

    assert.equal(await undoAll(host, answer()), false);
    assert.deepEqual(asked, [
      { path: 'a', why: 'changed' },
      { path: 'b', why: 'unsaved' },
    ]);
    assert.deepEqual(['a', 'b', 'c'].map(read), ['mine', '1\n', '1\n']);
    await undoAll(host, answer('skip'));
    assert.deepEqual(['a', 'b', 'c'].map(read), ['mine', '1\n', 'c']);
    await undoAll(host, answer('overwrite'));
    assert.deepEqual(['a', 'b', 'c'].map(read), ['a', 'b', 'c']);
    await reverseLast(host, answer('overwrite'));
    assert.deepEqual(['a', 'b', 'c'].map(read), ['mine', '1\n', 'c']);
  });

  it('asks when the user edited a file between two calls', async () => {
    const { host, at, shell } = await hostOn({ a: 'a\n' });
    await shell('echo 1 >> a');
    fs.appendFileSync(at('a'), 'mine\n');
    await shell('echo 2 >> a');
    await assert.rejects(undoAll(host), /"path":"a","why":"changed"/);
  });

  it("keeps a folder that the call made once it holds a file of the user's", async () => {
    const { host, folder, at, shell } = await hostOn({});
    await shell('mkdir new; echo 1 > new/its');
    fs.writeFileSync(at('new/mine'), '');
    await undoAll(host);
    assert.deepEqual(Object.keys(contentsOf(folder)), ['new', 'new/mine']);
  });

  it('keeps a renamed file when the user keeps a new file under its old name', async () => {
    const { host, at, read, shell } = await hostOn({ a: 'original' });
    await shell('mv a b');
    fs.writeFileSync(at('a'), 'mine');
    await undoAll(host, () => Promise.resolve('skip'));
    assert.deepEqual(['a', 'b'].map(read), ['mine', 'original']);
  });

  it('takes back a rename that changes only the case, on a disk that ignores case', async () => {
    const { host, folder, at, shell, rows } = await hostOn({ 'readme.md': 'text' });
    // This gives Linux the look-ups of macOS and Windows, where both spellings find the one file.
    const [lstat, { native }] = [fs.lstatSync, fs.realpathSync];
    const onDisk = (file: string) =>
      file === at('readme.md') && fs.readdirSync(folder).includes('README.md')
        ? at('README.md')
        : file;
    Object.assign(fs, {
      lstatSync: (file: Buffer, options: object) => lstat(onDisk(String(file)), options),
    });
    Object.assign(fs.realpathSync, {
      native: (file: Buffer, encoding: 'utf8') => native(onDisk(String(file)), encoding),
    });
    try {
      await shell('mv readme.md README.md');
      assert.deepEqual(rows(), ['renamed readme.md README.md']);
      await undoAll(host);
    } finally {
      Object.assign(fs, { lstatSync: lstat });
      Object.assign(fs.realpathSync, { native });
    }
    assert.deepEqual(fs.readdirSync(folder), ['readme.md']);
  });

  it('does not write through a link that has replaced a folder since', async () => {
    const { host, at, shell } = await hostOn({ 'd/a': 'a', 'd/b': 'b' });
    const outside = scratch();
    await shell('rm d/a');
    fs.rmSync(at('d'), { recursive: true });
    fs.symlinkSync(outside, at('d'));
    await undoAll(host);
    assert.deepEqual(fs.readdirSync(outside), []);
    assert.deepEqual(host.events('undone')[0]!.left.map(inEnglish), [
      'd/a: a folder above it has become a link',
    ]);
  });

  it('works after a reload, and tells the model', async () => {
    const { host, read, shell } = await hostOn({ a: 'a' });
    await shell('echo 1 > a');
    await host.switchTo([...host.folders]);
    await undoAll(host);
    assert.equal(read('a'), 'a');
    await host.turn({ text: 'I see.' });
    assert.match(host.model.seen.at(-1)!.user.at(-2)!, /The user undid changes.*: "a"\./);
  });

  it('says what the turns that Try again drops have changed, and what no undo reaches', async () => {
    const { host, shell } = await hostOn({ a: 'a', b: 'b' });
    await shell('echo 1 > a');
    const second = host.agent.chat.events.length;
    await shell('echo 1 > b');
    const { calls, paths, lasting } = effectsFrom(host.agent.chat.events, second);
    assert.deepEqual([calls, paths], [[host.events('receipt')[1]!.call], ['b']]);
    assert.match(lasting.map(inEnglish).join(), /any effect of s\/shell outside your folders/);
  });

  it("deletes a chat's copies with it, and leaves those of its branch", async () => {
    const { host, read, shell } = await hostOn({ a: 'a' });
    await shell('echo 1 > a');
    const { log, events } = host.agent.chat;
    const second = events.length;
    await host.turn({ text: 'One.' });
    host.model.play({ text: 'Two.' });
    await host.openChats.resend(second);
    await host.openChats.remove(log.file);
    const chats = fs.readdirSync(path.join(host.globalStorage, 'versions.v1'));
    assert.deepEqual(chats, [host.agent.chat.log.id]);
    await undoAll(host);
    assert.equal(read('a'), 'a');
  });

  it('prunes old copies, and then refuses to undo without changing anything', async () => {
    const { host, read, shell } = await hostOn({ a: 'a' });
    await shell('echo 1 > a');
    const store = path.join(host.globalStorage, 'versions.v1', host.agent.chat.log.id);
    const old = new Date(Date.now() - 31 * DAY_MS);
    for (const name of fs.readdirSync(store)) fs.utimesSync(path.join(store, name), old, old);
    await host.switchTo([...host.folders]);
    await (await host.changes()).close();
    assert.deepEqual(fs.readdirSync(store), []);
    const manifests = [host.events('receipt')[0]!.manifest!];
    const changes = await host.changes();
    assert.deepEqual(await changes.expiredIn(host.agent.chat.log.id, manifests), manifests);
    await assert.rejects(undoAll(host), /no longer kept/);
    assert.equal(read('a'), '1\n');
  });
});
