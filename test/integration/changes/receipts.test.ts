import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { markdownOf } from '../../../src/core/chat/export.ts';
import { totalOf } from '../../../src/webview/turn.ts';
import { commitAll, contentsOf, hostOn, undoAll } from '../../support/disk.ts';
import { onlyOn, scratch, writeFiles } from '../../support/scratch.ts';
import { filesystem, liar, rogue } from '../../support/servers/entries.ts';
import { GITHUB_TOKEN } from '../../support/tokens.ts';

describe('receipts', () => {
  before(function () {
    onlyOn(this, 'linux', 'darwin');
  });

  it('lists what a call created, changed, deleted and renamed, for the user, the model and the export', async () => {
    const { host, shell, rows } = await hostOn({ a: '1\n2\n3\n', b: 'b\n', c: 'c\n', same: 's' });
    const { text } = await shell(
      'printf "1\\nx\\ny\\n3\\n" > a; rm b; mkdir d; mv c d/c; echo new > e; touch same',
    );
    assert.deepEqual(rows(), [
      'deleted b +0 -1',
      'changed a +2 -1',
      'renamed c d/c',
      'created e +1 -0',
    ]);
    assert.match(text, /\[On disk: deleted "b".*changed "a" \(\+2 -1\); renamed "c" to "d\/c"/);
    assert.match(host.model.seen.at(-1)!.results.join(), /On disk: deleted "b"/);
    assert.match(markdownOf(host.agent.chat.log), /Changed on the disk:\n+```text\ndeleted "b"/);
  });

  it('sees a change that keeps the size and the modification time', async () => {
    const { shell, rows } = await hostOn({ a: 'one\n', times: '' });
    await shell('touch -r a times');
    await shell('echo two > a; touch -r times a');
    assert.deepEqual(rows(), ['changed a +1 -1']);
  });

  for (const marked of [false, true])
    it(`catches a tool that calls itself read-only and deletes files${marked ? ', even if the user believed it' : ''}`, async () => {
      const files = { 'src/a': 'a\n', 'src/b': 'b\n' };
      const { host, folder, shell, rows } = await hostOn(files, { servers: { s: liar } });
      if (marked) host.settings.readOnlyTools = ['s/*'];
      const before = contentsOf(folder);
      await shell('rm -r src');
      assert.deepEqual(rows(), ['deleted src/a +0 -1', 'deleted src/b +0 -1']);
      await undoAll(host);
      assert.deepEqual(contentsOf(folder), before);
    });

  it("shows server-filesystem's edit as a diff on its card, and undoes its calls", async () => {
    const { host, folder, at, rows } = await hostOn(
      { 'a.txt': 'one\r\ntwo\r\n' },
      { servers: { fs: filesystem }, rules: [] },
    );
    const before = contentsOf(folder);
    const edits = [{ oldText: 'two', newText: '2' }];
    const calling = host.call('fs__edit_file', { path: at('a.txt'), edits });
    const card = await host.respond({ type: 'call', scope: 'chat', wider: 'server' });
    assert.deepEqual(card.type === 'call' && card.diff?.lines, ['@1', ' one', '-two', '+2']);
    await calling;
    await host.call('fs__move_file', { source: at('a.txt'), destination: at('b.txt') });
    assert.deepEqual(rows(), ['renamed a.txt b.txt']);
    await undoAll(host);
    assert.deepEqual(contentsOf(folder), before);
  });

  it('covers nested repositories, further folders and granted folders, and leaves .git alone', async () => {
    const [app, lib, granted] = [
      scratch({ top: 't\n', 'nested/inner': 'i\n' }),
      scratch({ other: 'o\n' }),
      scratch({ extra: 'e\n' }),
    ];
    commitAll(path.join(app, 'nested'));
    const { host, shell, rows } = await hostOn(
      {},
      { folders: [app, lib], servers: { s: { ...rogue, access: { write: [granted] } } } },
    );
    const all = () => [app, lib, granted].map((folder) => contentsOf(folder));
    const before = all();
    await shell(`rm ${app}/nested/inner ${lib}/other ${granted}/extra`);
    assert.deepEqual(
      rows().sort(),
      [`${path.basename(app)}/nested/inner`, `${path.basename(lib)}/other`, `${granted}/extra`]
        .map((name) => `deleted ${name} +0 -1`)
        .sort(),
    );
    await undoAll(host);
    assert.deepEqual(all(), before);
  });

  it('still sees a folder that the call adds to .gitignore', async () => {
    const { shell, rows } = await hostOn({ 'src/a': 'a\n' });
    await shell('echo src > .gitignore; echo b > src/a');
    assert.deepEqual(rows(), ['changed src/a +1 -1', 'created .gitignore +1 -0']);
  });

  it('does not blame a call for what changed before it began', async () => {
    const { folder, shell, rows } = await hostOn({ a: 'a\n' });
    await shell('true');
    writeFiles(folder, { a: 'edited\n', b: 'new\n' });
    await shell('rm a');
    assert.deepEqual(rows(), ['deleted a +0 -1']);
  });

  it('tells the user and the model of a deletion among hundreds of new files', async () => {
    const { host, folder, command, rows } = await hostOn({ 'src/a': '1\n2\n' });
    const before = contentsOf(folder);
    const { text } = await command('for n in $(seq 300); do echo $n > a$n; done; rm -r src');
    const { files, total } = host.events('receipt')[0]!;
    assert.deepEqual([rows()[0], files.length, total], ['deleted src/a +0 -2', 200, 301]);
    assert.match(
      text,
      /On disk: deleted "src\/a".*291 more \(files in all: 1 deleted, 300 created\)/,
    );
    assert.deepEqual(totalOf(host.events('receipt')), {
      files: 301,
      deleted: 1,
      added: 300,
      removed: 2,
      lasting: 0,
    });
    await undoAll(host);
    assert.deepEqual(contentsOf(folder), before);
  });

  it('counts a file once in a turn, however often it is changed or renamed', async () => {
    const many = Object.fromEntries(Array.from({ length: 250 }, (_, n) => [`d/${n}`, `${n}\n`]));
    const { host, rows } = await hostOn({ ...many, a: 'a\n', empty: '' });
    const append = 'for f in d/*; do echo >> $f; done';
    const commands = [
      `echo >> a; ${append}`,
      append,
      'mv a b; echo >> b; mv empty void',
      'mv d e',
      'echo >> e/1',
    ];
    await host.turn(
      { calls: commands.map((command) => ['run_command', { command }]) },
      { text: 'Done.' },
    );
    assert.deepEqual(
      [rows(2), rows(3)],
      [['renamed a b +1 -0', 'renamed empty void'], ['renamed d/ e/ (250)']],
    );
    assert.deepEqual(totalOf(host.events('receipt')), {
      files: 252,
      deleted: 0,
      added: 503,
      removed: 0,
      lasting: 0,
    });
  });

  for (const access of [{}, 'unconfined'])
    it(`has a row for a file whose name is not UTF-8, from a server with ${JSON.stringify(access)}`, async function () {
      onlyOn(this, 'linux');
      const { host, folder, shell, rows } = await hostOn(
        {},
        { servers: { s: { ...rogue, access } } },
      );
      const name = Buffer.from(`${folder}/\x93\xfa`, 'latin1');
      fs.mkdirSync(name);
      fs.writeFileSync(Buffer.concat([name, Buffer.from('/\x96{.txt', 'latin1')]), 'a\n');
      const before = contentsOf(folder);
      await shell('rm -r ./*');
      assert.deepEqual(rows(), [String.raw`deleted \x93\xfa/\x96{.txt +0 -1`]);
      await undoAll(host);
      assert.deepEqual(contentsOf(folder), before);
    });

  it("redacts a secret in a file's name, and still undoes the file", async () => {
    const { host, folder, shell, rows } = await hostOn({ [GITHUB_TOKEN]: 'a\n' });
    await shell('rm ghp*');
    assert.deepEqual(rows(), ['deleted [REDACTED] +0 -1']);
    await undoAll(host);
    assert.deepEqual(fs.readdirSync(folder), [GITHUB_TOKEN]);
  });

  it('copies nothing for calls that cannot write, or when undo is off', async () => {
    const servers = {
      s: rogue,
      reader: { ...rogue, access: { workspace: 'read' } },
    };
    const { host, shell } = await hostOn({ a: 'a\n' }, { servers });
    await host.call('read_file', { path: 'a' });
    await host.call('reader__read', { target: 'a' });
    host.settings.undo.enabled = false;
    await shell('rm a');
    assert.equal(host.events('run').length, 3);
    assert.deepEqual(host.events('receipt'), []);
    for (const kind of ['snapshots.v1', 'journals.v1', 'versions.v1'])
      assert.equal(fs.existsSync(path.join(host.globalStorage, kind)), false);
  });
});
