// The files in test/samples/v1-undo were written by release 0.2.0, and are never edited. Its first call
// was undone and redone, its second undone, and its third cut short by a crash.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { ROOT } from '../../../scripts/processes.ts';
import { totalOf } from '../../../src/webview/turn.ts';
import { answering, hostOn, reverseLast, undoneOf, undoReceipt } from '../../support/disk.ts';
import { onlyOn } from '../../support/scratch.ts';

const SAMPLES = path.join(ROOT, 'test/samples/v1-undo');
const PROJECT = '/tmp/rootbound-sample/project';

describe('the copies and snapshots of an earlier release', () => {
  it('keep their state, and can be undone and redone', async function () {
    onlyOn(this, 'linux', 'darwin');
    const { host, folder, at, read, rows } = await hostOn({});
    fs.cpSync(path.join(SAMPLES, 'project'), folder, { recursive: true });
    fs.renameSync(at('gitignore'), at('.gitignore'));
    for (const kind of ['versions.v1', 'snapshots.v1']) {
      const copy = path.join(host.globalStorage, kind);
      fs.cpSync(path.join(SAMPLES, kind), copy, { recursive: true });
      for (const name of fs.readdirSync(copy, { recursive: true, encoding: 'utf8' })) {
        const file = path.join(copy, name);
        if (fs.statSync(file).isFile())
          fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replaceAll(PROJECT, folder));
      }
    }
    host.reopen(path.join(SAMPLES, 'chats'));
    await host.agent.recovered;
    // The first window only reads, so the second must still find the crashed call's receipt.
    host.reopen();
    await host.agent.recovered;
    const { file } = host.agent.chat.log;
    assert.deepEqual(
      fs.readFileSync(file),
      fs.readFileSync(path.join(SAMPLES, 'chats', path.basename(file))),
    );
    const listed = (index: number) => rows(index).filter((row) => row.includes('.txt'));
    assert.deepEqual(undoneOf(host).slice(0, 2), [[false, false, false], [true]]);
    assert.deepEqual(listed(2), ['changed e.txt +1 -1 unknown']);
    assert.deepEqual(totalOf(host.events('receipt').slice(0, 1)), {
      files: 3,
      deleted: 1,
      added: 1,
      removed: 1,
      lasting: 0,
    });

    await reverseLast(host);
    await undoReceipt(host, 0);
    await undoReceipt(host, 2, answering('overwrite'));
    assert.deepEqual(['a.txt', 'b.txt', 'src/c.txt', 'd.txt', 'e.txt', 'out/kept'].map(read), [
      'a\n',
      'b\n',
      'c\n',
      'd\n2\n',
      'e\n',
      'kept\n',
    ]);
    assert.deepEqual(undoneOf(host).slice(0, 2), [[true, true, true], [false]]);
    assert.ok(!rows(2).join().includes('kept'));
  });
});
