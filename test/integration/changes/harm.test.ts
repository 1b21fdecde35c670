// An undo, or an approval, must not destroy anything by itself.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import {
  answering,
  commitAll,
  contentsOf,
  FLAGS,
  git,
  hostOn,
  noConflicts,
  reverseLast,
  undoAll,
  undoneOf,
  undoReceipt,
  waiting,
} from '../../support/disk.ts';
import { defer, onlyOn, scratch, until, writeFiles } from '../../support/scratch.ts';
import { filesystem, holder } from '../../support/servers/entries.ts';

const COUNT = 'SELECT count(*) FROM orders';

async function onDatabase(bytesPerRow: number, access: unknown = {}) {
  const folder = scratch();
  const entry = await holder(path.join(folder, 'app.db'));
  const inTerminal = (sql: string) =>
    execFileSync(entry.command, [...entry.args, sql], { encoding: 'utf8' }).trim();
  inTerminal(`CREATE TABLE orders (id INTEGER PRIMARY KEY, total, note);
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 100)
    INSERT INTO orders SELECT i, i, randomblob(${bytesPerRow}) FROM n`);
  const setting = await hostOn({}, { folders: [folder], servers: { db: { ...entry, access } } });
  const query = async (sql: string) =>
    (await setting.host.call('db__query', { sql })).text.split('\n')[0];
  return { ...setting, entry, inTerminal, query };
}

describe('undo does no harm', function () {
  this.timeout(120_000);
  before(function () {
    onlyOn(this, 'linux');
  });

  for (const megabytes of [0, 19, 51])
    it(`to a database of ${megabytes} MB that its server has open`, async () => {
      const { host, inTerminal, query, rows } = await onDatabase(megabytes * 10_000);
      assert.equal(await query(COUNT), '100');
      assert.deepEqual(undoneOf(host), []);
      await query('UPDATE orders SET total = 0; DELETE FROM orders WHERE id > 10');
      assert.deepEqual(rows(), ['changed app.db']);
      await undoReceipt(host, -1);
      assert.equal(await query('SELECT count(*), sum(total) FROM orders'), '100,5050');
      await reverseLast(host);
      assert.equal(await query('SELECT count(*), sum(total) FROM orders'), '10,0');
      await reverseLast(host);
      assert.equal(await query(COUNT), '100');

      inTerminal('INSERT INTO orders (total) VALUES (1)');
      await host.close();
      assert.deepEqual([inTerminal(COUNT), inTerminal('PRAGMA integrity_check')], ['101', 'ok']);
    });

  it("to an unconfined server's database", async () => {
    const { host, inTerminal, query } = await onDatabase(20_000, 'unconfined');
    await query('DELETE FROM orders WHERE id > 10');
    await undoAll(host, answering('overwrite'));
    assert.deepEqual([await query(COUNT), inTerminal('PRAGMA integrity_check')], ['100', 'ok']);
  });

  it('to a database whose server has made a checkpoint since, in another chat', async () => {
    const { host, inTerminal, query } = await onDatabase(20_000);
    await query('DELETE FROM orders WHERE id > 10');
    const { file } = host.agent.chat.log;
    host.openChats.startNew();
    await host.servers.reset();
    host.openChats.open(file);
    const anyway = answering('overwrite');
    await undoAll(host, anyway);
    assert.deepEqual(
      [anyway.asked, inTerminal(COUNT), inTerminal('PRAGMA integrity_check')],
      [['app.db changed'], '100', 'ok'],
    );
  });

  it('to a row that the user has added since, which gets no notice either', async () => {
    const { host, inTerminal, query } = await onDatabase(0);
    await query('DELETE FROM orders WHERE id > 10');
    inTerminal('INSERT INTO orders (total) VALUES (1)');
    assert.equal(await query(COUNT), '11');
    assert.equal(undoneOf(host).length, 1);
    const keep = answering('skip');
    await undoReceipt(host, 0, keep);
    assert.deepEqual([keep.asked, await query(COUNT)], [['app.db changed'], '11']);
  });

  it("to a database that a program of the user's has open", async () => {
    const { host, entry, inTerminal, query } = await onDatabase(0);
    await query('DELETE FROM orders WHERE id > 10');
    const own = spawn(entry.command, entry.args);
    defer(() => own.kill());
    own.stdin.write('{"jsonrpc":"2.0","id":1,"method":"ping"}\n');
    await once(own.stdout, 'data');
    await assert.rejects(
      undoAll(host),
      /Nothing was changed, because \S+ has the database app\.db open/,
    );
    assert.equal(inTerminal(COUNT), '10');
  });

  it("to a row that a program of the user's has added during a call, and keeps open", async () => {
    const { entry, query, rows } = await onDatabase(0);
    const own = spawn(entry.command, entry.args);
    defer(() => own.kill());
    own.stdin.write('{"jsonrpc":"2.0","id":1,"method":"ping"}\n');
    await once(own.stdout, 'data');
    await query('DELETE FROM orders WHERE id > 10');
    assert.deepEqual(rows(), ['changed app.db both']);
  });

  it('to a database that was renamed', async () => {
    const { host, folder, command, rows } = await onDatabase(0);
    host.settings.servers = {};
    await command('mv app.db old.db');
    assert.deepEqual(rows(), ['renamed app.db old.db']);
    await undoAll(host);
    assert.deepEqual(fs.readdirSync(folder), ['app.db']);
  });

  it("to the user's edit during a command that is then stopped", async () => {
    const { host, at, command, rows } = await hostOn({ ...FLAGS, a: '', opened: '' });
    const running = command(waiting('echo call >> a; : >> opened'));
    await until(() => fs.existsSync(at('flags/begun')));
    for (const name of ['a', 'opened']) fs.appendFileSync(at(name), 'mine\n');
    await host.agent.stop();
    await running;
    assert.deepEqual(rows(), ['changed a +2 -0 both', 'created flags/begun +0 -0']);
  });

  it("to the user's commits in a repository that a call created", async () => {
    const { host, at, command } = await hostOn({ 'p/a': 'a' });
    await command('git init -q p');
    commitAll(at('p'));
    const keep = answering('skip');
    await undoAll(host, keep);
    assert.deepEqual(
      [keep.asked, git(at('p'), 'log', '--format=%s')],
      [['p/.git changed'], 'First\n'],
    );
  });

  it("to a file of the user's that has taken the name of a moved one", async () => {
    const { host, at, read, command } = await hostOn({ raw: Buffer.alloc(2e6) });
    fs.utimesSync(at('raw'), 1e9, 1e9);
    await command('mv raw final');
    fs.renameSync(at('final'), at('keep'));
    fs.writeFileSync(at('final'), 'mine');
    const keep = answering('skip');
    await undoAll(host, keep);
    assert.deepEqual([keep.asked, read('final')], [['final changed'], 'mine']);
  });

  it("to the user's checkout during a call", async () => {
    const { host, folder, at, read, command, rows } = await hostOn({
      ...FLAGS,
      mine: '1',
      both: '1',
      opened: '1',
    });
    commitAll(folder);
    git(folder, 'checkout', '-qb', 'other');
    writeFiles(folder, { mine: '2', both: '2', opened: '2' });
    git(folder, 'commit', '-qam', 'Second');
    git(folder, 'checkout', '-q', '-');
    const running = command(waiting('echo call > both; : >> opened; echo call > its'));
    await until(() => fs.existsSync(at('flags/begun')));
    git(folder, 'checkout', '-qf', 'other');
    writeFiles(at('flags'), { go: '' });
    await running;
    assert.deepEqual(rows(), ['changed both +1 -1 both', 'created its +1 -0']);
    const keep = answering('skip');
    await undoAll(host, keep);
    assert.deepEqual(
      [keep.asked, ['mine', 'both', 'opened'].map(read)],
      [['both author'], ['2', '2', '2']],
    );
    assert.equal(fs.existsSync(at('its')), false);
  });

  it('to what the user saves between two writes of one call', async () => {
    const { host, at, read, command, rows } = await hostOn({ ...FLAGS, a: '1\n' });
    const running = command(`${waiting('echo 2 > a')}; echo 4 > a`);
    await until(() => fs.existsSync(at('flags/begun')));
    fs.appendFileSync(at('a'), 'mine\n');
    writeFiles(at('flags'), { go: '' });
    await running;
    assert.deepEqual(rows(), ['changed a +2 -1 both', 'changed a +1 -2']);
    await undoReceipt(host, 0, noConflicts, 1);
    assert.equal(read('a'), '2\nmine\n');
  });

  it("to an edit of the user's that a later call has carried to another name", async () => {
    const { host, at, read, command } = await hostOn({});
    await command('echo 1 > a');
    fs.appendFileSync(at('a'), 'mine\n');
    await command('mv a b');
    const keep = answering('skip');
    await undoAll(host, keep);
    assert.deepEqual([keep.asked, read('b')], [['a changed'], '1\nmine\n']);
  });

  it('when one file cannot be restored, by putting the others back', async () => {
    const { host, folder, at, command } = await hostOn({ a: 'a', 'b/c': 'c', 'm/n': '', z: 'z' });
    await command('rm b/c; mv m k; echo | tee a z new');
    fs.rmdirSync(at('b'));
    fs.symlinkSync(scratch(), at('b'));
    const after = contentsOf(folder);
    await undoAll(host);
    assert.deepEqual(contentsOf(folder), after);
    assert.deepEqual(
      [host.events('undone')[0]!.failed, undoneOf(host).flat().includes(true)],
      [true, false],
    );
  });

  it('by putting a `config` back into what has since become a repository', async () => {
    const { host, at, command } = await hostOn({});
    await command('mkdir x; printf "[core]\\nfsmonitor=evil\\n" > x/config');
    await command('rm x/config');
    await command('mkdir x/objects x/refs; echo "ref: refs/heads/a" > x/HEAD');
    await undoReceipt(host, 1, answering('overwrite'));
    assert.deepEqual(fs.readdirSync(at('x')), ['config']);
  });

  it("by copying the user's secrets, or deleting them", async () => {
    const { host, at, read, command } = await hostOn({});
    await command('echo KEY= > .env');
    fs.writeFileSync(at('.env'), 'KEY=swordfish');
    await undoAll(host);
    assert.equal(read('.env'), 'KEY=swordfish');
  });

  for (const tool of ['write_file', 'fs__write_file'])
    it(`and ${tool} asks again if the user saves the file while its card waits`, async () => {
      const { host, at, read } = await hostOn(
        { 'a.md': 'one\n' },
        { servers: { fs: filesystem }, rules: [] },
      );
      const calling = host.call(tool, { path: at('a.md'), content: 'two\n' });
      await host.question();
      fs.appendFileSync(at('a.md'), 'paragraph\n');
      await host.respond({ type: 'call', scope: 'chat' });
      const again = await host.respond({ type: 'deny' });
      assert.ok(again.type === 'call' && again.diff?.lines.includes('-paragraph') && again.problem);
      assert.deepEqual([(await calling).outcome, read('a.md')], ['denied', 'one\nparagraph\n']);
    });

  it('and edit_file does not ask again, since it keeps that paragraph', async () => {
    const { host, at, read } = await hostOn({ 'a.md': 'one\n' }, { rules: [] });
    const calling = host.call('edit_file', { path: 'a.md', old_text: 'one', new_text: 'two' });
    await host.question();
    fs.appendFileSync(at('a.md'), 'paragraph\n');
    await Promise.all([host.respond({ type: 'call' }), calling]);
    assert.equal(read('a.md'), 'two\nparagraph\n');
  });
});
