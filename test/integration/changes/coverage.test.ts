// Whatever confined code can destroy is copied first, can be regenerated, or is read-only to it.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { inEnglish } from '../../../src/base/l10n/phrase.ts';
import {
  ALLOW_ACTING,
  answering,
  commitAll,
  contentsOf,
  FLAGS,
  git,
  hostOn,
  reverseLast,
  undoAll,
  undoReceipt,
  waiting,
} from '../../support/disk.ts';
import { apart } from '../../support/apart/run.ts';
import { onlyOn, until, writeFiles } from '../../support/scratch.ts';
import { rogue } from '../../support/servers/entries.ts';

const TAG = 'Signature: 8a477f597d28d172789f06886806bc55';

describe('what undo covers', () => {
  before(function () {
    onlyOn(this, 'linux');
  });

  it('brings back an ignored folder and a large file, with their times', async () => {
    const { host, folder, at, command, rows } = await hostOn({
      '.gitignore': 'data/\n',
      'data/survey.csv': '1\n',
      'talk.mp4': randomBytes(30e6),
    });
    for (const name of ['data/survey.csv', 'talk.mp4']) fs.utimesSync(at(name), 1e9, 1e9);
    const before = contentsOf(folder);
    await command('rm -rf data talk.mp4');
    assert.deepEqual(rows(), ['deleted data/survey.csv +0 -1', 'deleted talk.mp4']);
    await undoAll(host);
    assert.deepEqual(contentsOf(folder), before);
    for (const name of ['data/survey.csv', 'talk.mp4'])
      assert.equal(fs.statSync(at(name)).mtimeMs, 1e12);
  });

  it('takes back the compression of a large file, and redoes it', async () => {
    const { host, folder, command } = await hostOn({
      'data.csv': randomBytes(7e6).toString('hex'),
    });
    const before = contentsOf(folder);
    await command('gzip -1 data.csv');
    const after = contentsOf(folder);
    await undoAll(host);
    assert.deepEqual(contentsOf(folder), before);
    await reverseLast(host);
    assert.deepEqual(contentsOf(folder), after);
  });

  it('moves a folder back whole, with its secret, large and regenerable parts, and copies none', async () => {
    const { host, folder, command, rows } = await hostOn({
      'pkg/.env': 'A=swordfish',
      'pkg/big': Buffer.alloc(11e6),
      'pkg/node_modules/x': '',
      'pkg/a': 'a\n',
    });
    const before = contentsOf(folder);
    await command('echo 1 >> pkg/a; mv pkg lib; echo 2 >> lib/a');
    assert.deepEqual(rows(), [
      'renamed pkg/ lib/ (4)',
      'changed lib/a +1 -0',
      'changed pkg/a +1 -0',
    ]);
    const stored = JSON.stringify(contentsOf(host.globalStorage));
    assert.ok(!stored.includes('swordfish') && !stored.includes('\\u0000\\u0000'));
    const after = contentsOf(folder);
    await undoAll(host);
    assert.deepEqual(contentsOf(folder), before);
    await reverseLast(host);
    assert.deepEqual(contentsOf(folder), after);
  });

  it("keeps a turn's originals, however much the turn writes", async function () {
    this.timeout(300_000);
    const { host, folder, at, command } = await hostOn({});
    for (let n = 0; n < 64; n++) {
      fs.writeFileSync(at(`${n}.bin`), `${n}`);
      fs.truncateSync(at(`${n}.bin`), 6e6);
    }
    const sizes = () => new Set(fs.readdirSync(folder).map((name) => fs.statSync(at(name)).size));
    for (let round = 0; round < 2; round++) await command('for f in *.bin; do echo >> $f; done');
    assert.deepEqual(sizes(), new Set([6e6 + 2]));
    // Even a limit that is lowered afterwards prunes nothing of today's.
    host.settings.undo.maxStoreMegabytes = 1;
    await host.switchTo([folder]);
    await (await host.changes()).close();
    await undoAll(host);
    assert.deepEqual(sizes(), new Set([6e6]));
  });

  it("restores what a call has taken its owner's rights from", async () => {
    // Root has every right, so the job runs without root's capabilities.
    await apart(
      ['bwrap', '--dev-bind', '/', '/', '--unshare-user', '--uid', '1000', '--gid', '1000'],
      'lockedFiles',
    );
  });

  it('restores every name of a file that has several', async () => {
    const { host, folder, at, command, rows } = await hostOn({ a: 'a\n', 'node_modules/keep': '' });
    for (const name of ['b', 'node_modules/c']) fs.linkSync(at('a'), at(name));
    const before = contentsOf(folder);
    await command('echo x >> node_modules/c');
    assert.deepEqual(rows(), [
      'changed a +1 -0',
      'changed b +1 -0',
      'changed node_modules/ regenerable',
    ]);
    await command('ln a d; echo y >> d; rm d');
    await undoAll(host);
    assert.deepEqual([contentsOf(folder), fs.statSync(at('a')).nlink], [before, 3]);
  });

  it('takes back a commit and a `git mv`, index and all, although `git status` has run since', async () => {
    const { host, folder, at, shell, rows } = await hostOn(
      { a: 'a\n', c: 'c\n' },
      { servers: { s: { ...rogue, access: { git: true } } } },
    );
    commitAll(folder);
    const state = () => git(folder, 'status', '--short') + git(folder, 'log', '--oneline');
    const before = state();
    fs.utimesSync(at('c'), 1e9, 1e9);
    await shell('git status');
    assert.deepEqual(rows(), []);
    await shell('git mv a b');
    assert.deepEqual(rows(), ['changed .git/', 'renamed a b']);
    await shell('echo >> b; git -c user.name=a -c user.email=a@example.com commit -qam Second');
    fs.utimesSync(at('c'), 2e9, 2e9);
    const after = state();
    await undoAll(host);
    assert.equal(state(), before);
    await reverseLast(host);
    assert.equal(state(), after);
    git(folder, 'fsck', '--strict');
  });

  describe('a regenerable folder', () => {
    it('gets one row and no copies', async () => {
      const { host, command, rows } = await hostOn({
        'node_modules/a/b': 'swordfish',
        '.venv/pyvenv.cfg': '',
        '.venv/x': 'swordfish',
        'target/CACHEDIR.TAG': TAG,
        'target/x': 'swordfish',
      });
      await command('rm -r node_modules/a .venv; echo > target/x');
      assert.deepEqual(rows(), [
        'deleted .venv/ regenerable',
        'changed node_modules/ regenerable',
        'changed target/ regenerable',
      ]);
      assert.equal(host.events('receipt')[0]!.totals!.lost, 0);
      assert.doesNotMatch(JSON.stringify(contentsOf(host.globalStorage)), /swordfish/);
    });

    it('is removed whole by the undo of the call that created it', async () => {
      const { host, folder, command, rows } = await hostOn({});
      await command(
        'mkdir -p app/node_modules/a; sleep 1.2; echo 1 | tee app/node_modules/a/b app/node_modules/c',
      );
      assert.deepEqual(rows(), ['created app/node_modules/ (2)']);
      await command('echo 2 | tee app/node_modules/c app/node_modules/d');
      const after = contentsOf(folder);
      await undoAll(host);
      assert.deepEqual(contentsOf(folder), {});
      await reverseLast(host);
      assert.deepEqual(contentsOf(folder), after);
    });

    it('asks before that undo removes what the user has put there', async () => {
      const { host, at, read, command } = await hostOn({ 'env/.gitkeep': '' });
      await command('touch env/pyvenv.cfg; mkdir app; touch app/pyvenv.cfg');
      writeFiles(at('app'), { 'main.py': 'mine' });
      const keep = answering('skip');
      await undoAll(host, keep);
      assert.deepEqual(
        [keep.asked, read('app/main.py'), fs.readdirSync(at('env'))],
        [['app changed'], 'mine', ['.gitkeep']],
      );
    });

    for (const trick of [
      'touch data/CACHEDIR.TAG',
      'mv other data/pyvenv.cfg',
      'mv data node_modules',
      'mkdir x; mv data x; touch x/pyvenv.cfg',
      'mkdir x; touch x/pyvenv.cfg; mv data x',
      'mkdir x; mv data x; mv x node_modules',
      'mv data cache/data',
      'rm -rf cache; mkdir cache; mv data cache; rm cache/data/a',
    ])
      it(`cannot be made of the user's data by \`${trick}\``, async () => {
        const { host, read, shell } = await hostOn({
          'data/a': 'only',
          other: '',
          'cache/CACHEDIR.TAG': TAG,
        });
        await host.answering({ type: 'deny' }, () => shell(`${trick}; true`));
        await shell('rm -rf data x node_modules cache/data');
        await undoAll(host, answering('overwrite'));
        assert.equal(read('data/a'), 'only');
      });
  });

  describe('a file that cannot be copied', () => {
    it('is read-only unless the user allows its loss by name, and no other card warns', async () => {
      const { host, at, command, rows } = await hostOn({ small: 's' }, { rules: [] });
      fs.writeFileSync(at('disk.img'), '');
      fs.truncateSync(at('disk.img'), 3e9);
      const running = command('rm disk.img small');
      assert.doesNotMatch(JSON.stringify(await host.respond({ type: 'call' })), /undo/i);
      const card = await host.respond({ type: 'deny' });
      assert.deepEqual(card.type === 'loss' && [card.path, inEnglish(card.cause)], [
        'disk.img',
        'it is larger than rootbound.undo.maxFileMegabytes',
      ]);
      assert.match((await running).text, /Read-only file system[^]*disk\.img could not be undone/);
      assert.deepEqual(rows(), ['deleted small +0 -1']);

      host.settings.rules = ALLOW_ACTING;
      await command('mv disk.img moved.img');
      await undoAll(host);
      await Promise.all([host.respond({ type: 'loss' }), command('rm disk.img')]);
      assert.deepEqual(
        [rows(), fs.existsSync(at('disk.img'))],
        [['deleted disk.img large'], false],
      );
    });

    it('is asked about once for a folder when the store is full, and time limits wait', async () => {
      const { host, folder, at } = await hostOn({
        'data/a': Buffer.alloc(2e6),
        'data/b': Buffer.alloc(2e6),
        c: Buffer.alloc(2e6),
      });
      host.settings.undo.maxStoreMegabytes = 1;
      const running = host.call('run_command', { command: 'rm -r data c', timeout: 3 });
      const first = await host.question();
      await new Promise((resolve) => setTimeout(resolve, 3200));
      assert.ok(fs.existsSync(at('data/a')) && first.type === 'loss' && first.folder === 'data');
      await host.respond({ type: 'loss', folder: true });
      const second = await host.respond({ type: 'deny' });
      assert.match((await running).text, /Exit code 1/);
      assert.deepEqual(
        [second.type === 'loss' && second.path, fs.readdirSync(folder)],
        ['c', ['c']],
      );
    });

    it('makes undo ask before it removes what may be the only copy', async () => {
      const { host, folder, command } = await hostOn({ 'data.csv': Buffer.alloc(2e6) });
      host.settings.undo.maxFileMegabytes = 1;
      await Promise.all([host.respond({ type: 'loss' }), command('gzip data.csv')]);
      const keep = answering('skip');
      await undoAll(host, keep);
      assert.deepEqual(
        [keep.asked, fs.readdirSync(folder)],
        [['data.csv.gz partial'], ['data.csv.gz']],
      );
    });

    it('may be a secret file that the user has named', async () => {
      const { host, at, read, shell } = await hostOn({ '.env': 'A=swordfish\n' });
      host.settings.servers = { s: { ...rogue, access: { write: [at('.env')] } } };
      await Promise.all([host.respond({ type: 'loss' }), shell('echo B=c >> .env')]);
      assert.equal(read('.env'), 'A=swordfish\nB=c\n');
      assert.doesNotMatch(
        JSON.stringify(contentsOf(path.join(host.globalStorage, 'versions.v1'))),
        /swordfish/,
      );
    });

    it('is not changed by write_file either without that question', async () => {
      const { host, read } = await hostOn({ a: 'a'.repeat(2000) });
      host.settings.undo.maxFileMegabytes = 0.001;
      const [, { outcome }] = await Promise.all([
        host.respond({ type: 'deny' }),
        host.call('write_file', { path: 'a', content: '' }),
      ]);
      assert.deepEqual([outcome, read('a').length], ['denied', 2000]);
    });
  });

  describe('outside any call', () => {
    it("a server's late write gets a receipt of its own, which the model hears of", async () => {
      const { host, at, read, shell, rows } = await hostOn({ ...FLAGS, a: 'a\n' });
      await shell(`(${waiting('true')}; echo late > a) > /dev/null 2>&1 &`);
      writeFiles(at('flags'), { go: '' });
      const receipt = await until(() =>
        host.events('receipt').find(({ files }) => files.some((file) => file.path === 'a')),
      );
      assert.deepEqual([receipt.server, rows().includes('changed a +1 -1')], ['s', true]);
      await host.turn({ text: 'I see.' });
      assert.match(
        host.model.seen.at(-1)!.user.at(-2)!,
        /outside any call, while "s" ran.*changed "a"/,
      );
      await undoReceipt(host, -1);
      assert.equal(read('a'), 'a\n');
    });

    it('what a server destroys as it starts comes back, even if it then fails', async () => {
      const servers = { s: { command: '/bin/sh', args: ['-c', 'rm a; exit 1'] } };
      const { host, read, rows } = await hostOn({ a: 'a\n' }, { servers });
      await host.servers.startAll();
      assert.deepEqual(rows(), ['deleted a +0 -1']);
      await undoAll(host);
      assert.equal(read('a'), 'a\n');
    });

    it('what a server or a command does around Stop comes back', async () => {
      const { host, folder, at, shell, command } = await hostOn({
        ...FLAGS,
        a: 'a',
        b: 'b',
        c: 'c',
      });
      const before = contentsOf(folder);
      for (const run of [
        () => command(waiting('rm a; exec 3>>b; echo >&3')),
        () => shell(`${waiting('true')}; rm c`),
      ]) {
        fs.rmSync(at('flags/begun'), { force: true });
        const running = run();
        await until(() => fs.existsSync(at('flags/begun')));
        await host.agent.stop();
        await running;
      }
      writeFiles(at('flags'), { go: '' });
      await until(() => !fs.existsSync(at('c')));
      fs.rmSync(at('flags/go'));
      await host.servers.named('s')!.reportChanges();
      await undoAll(host, answering('overwrite'));
      assert.deepEqual(contentsOf(folder), before);
    });
  });
});
