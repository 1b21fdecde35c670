import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { which } from '../../../scripts/processes.ts';
import { inEnglish } from '../../../src/base/l10n/phrase.ts';
import { inTerminal } from '../../support/git.ts';
import { startHost, type Options } from '../../support/host.ts';
import { isRunningWith, onlyOn, scratch, until, writeFiles } from '../../support/scratch.ts';
import { bundleOf } from '../../support/servers/bundles.ts';
import { rogue } from '../../support/servers/entries.ts';

async function commandsIn(folder: string, options: Options = {}) {
  const rules = [{ tool: 'workspace/run_command', action: 'allow' }];
  const host = await startHost({ folders: [folder], rules, ...options });
  const run = async (command: string) => (await host.call('run_command', { command })).text;
  return { host, run };
}

/** Makes the calls in a JSON file, and prints how each ended and what is on the disk afterwards. */
const PLAYER = `
const fs = require('fs');
const open = (file, flags) => { const fd = fs.openSync(file, flags, 0o660); try { fs.writeSync(fd, 'x'); } finally { fs.closeSync(fd); } };
const calls = { ...fs, open, readFileSync: (file) => fs.readFileSync(file, 'utf8') };
process.umask(0o027);
const ends = JSON.parse(fs.readFileSync(process.argv[2])).map(([name, ...args]) => {
  try { return String(calls[name](...args)); } catch (error) { return error.code; }
});
const list = (folder) => fs.readdirSync(folder).sort().flatMap((name) => {
  const file = folder + '/' + name, { mode, nlink, size } = fs.lstatSync(file), isFolder = mode >> 12 === 4;
  return [[file, mode, isFolder || [nlink, size]].join(), ...(isFolder ? list(file) : [])];
});
fs.writeFileSync(process.argv[3], JSON.stringify([ends, list('.')]));`;

describe('the broker', function () {
  this.timeout(90_000);
  before(function () {
    onlyOn(this, 'linux');
  });

  it('gives random file calls the outcomes that the kernel gives them', async () => {
    const file = fc
      .tuple(
        fc.array(fc.constantFrom('a', 'b', '議'), { minLength: 1, maxLength: 3 }),
        fc.constantFrom('', '', '', '', '', './', 'a/../'),
      )
      .map(([names, start]) => start + names.join('/'));
    const call = fc.oneof(
      fc.tuple(fc.constant('open'), file, fc.constantFrom('w', 'wx', 'a', 'r+', 'w+')),
      fc.tuple(fc.constantFrom('mkdirSync', 'mkdirSync', 'rmdirSync', 'unlinkSync'), file),
      fc.tuple(fc.constantFrom('readFileSync', 'truncateSync'), file),
      fc.tuple(fc.constantFrom('renameSync', 'linkSync', 'symlinkSync'), file, file),
      fc.tuple(fc.constant('chmodSync'), file, fc.constantFrom(0o700, 0o755)),
      fc.tuple(fc.constant('accessSync'), file, fc.constant(fs.constants.W_OK)),
      fc.tuple(fc.constant('utimesSync'), file, fc.constant(1), fc.constant(2)),
    );
    const calls = fc.sample(call, 4000);
    const files = { 'play.cjs': PLAYER, 'calls.json': JSON.stringify(calls) };
    const [inside, outside] = [scratch(files), scratch(files)];
    const script = 'mkdir d && cd d && node ../play.cjs ../calls.json ../out.json';
    await (await commandsIn(inside)).run(script);
    inTerminal(outside, script);

    const [got, wanted] = [inside, outside].map(
      (folder) => JSON.parse(fs.readFileSync(path.join(folder, 'out.json'), 'utf8')) as string[][],
    );
    // Where a call is wrong in two ways, either error will do.
    const failed = (end: string) => (/^E[A-Z]+$/.test(end) ? 'failed' : end);
    const outcomes = (ends: string[]) =>
      ends.map((end, at) => [calls[at], /link|rename/.test(calls[at]![0]) ? failed(end) : end]);
    assert.ok(wanted![0]!.filter((end) => end === 'undefined').length > 400);
    assert.deepEqual(outcomes(got![0]!), outcomes(wanted![0]!));
    assert.deepEqual(got![1], wanted![1]);
  });

  it('serves pipes, sockets, terminals, /proc and a program that was just written', async () => {
    const { run } = await commandsIn(scratch());
    const socket = `s = net.createServer((c) => (c.end("socket\\n"), s.close())).listen("s", () => net.connect("s").pipe(process.stdout))`;
    const text = await run(
      `cat <(echo substituted); echo stdin | cat /dev/stdin; mkfifo p /tmp/p;
       echo named > p & cat p; echo temporary > /tmp/p & cat /tmp/p; node -e '${socket}';
       head -1 /proc/self/status; cp /bin/echo e && ./e copied;
       script -qc 'exec 3<> /dev/tty && echo terminal >&3' /dev/null`,
    );
    assert.match(
      text,
      /^substituted\nstdin\nnamed\ntemporary\nsocket\nName:\thead\ncopied\nterminal\n\[Exit code 0/,
    );
  });

  it('lets a reader of a pipe wait for its writer, be interrupted or be killed', async () => {
    const { run } = await commandsIn(scratch());
    const text = await run(
      `mkfifo a b p; (exec 3> a 4< b; echo both >&3; cat <&4) & (exec 3< a 4> b; head -1 <&3 >&4); wait;
       for n in $(seq 20); do timeout -s KILL 0.2 cat p & done 2>&-; wait 2>&-; cat <(echo alive);
       timeout 0.2 sh -c 'trap "echo interrupted; exit" TERM; read x < p' 2>&-; echo kept > p & cat p`,
    );
    assert.match(text, /^both\n(.*Killed.*\n)*alive\ninterrupted\nkept\n/);
  });

  it('shares locks with programs outside, as a database needs', async () => {
    const folder = scratch();
    const { run } = await commandsIn(folder);
    const running = run(
      'exec 3> db; flock 3; touch locked; until [ -e done ]; do sleep 0.02; done',
    );
    await until(() => fs.existsSync(path.join(folder, 'locked')));
    assert.equal(spawnSync('flock', ['--nonblock', 'db', 'true'], { cwd: folder }).status, 1);
    writeFiles(folder, { done: '' });
    await running;
  });

  it('hides a secret file that appears during a call, from every way of reaching it', async () => {
    const folder = scratch({ harmless: 'nothing' });
    const host = await startHost({ folders: [folder], servers: { s: rogue } });
    // One process keeps swapping a link, so that a check of the path alone would be outrun.
    const race = `const swap = () => { for (;;) for (const to of ["${folder}/api/.env", "/etc/hostname"]) { fs.symlinkSync(to, "/tmp/n"); fs.renameSync("/tmp/n", "/tmp/l"); } };
      const swapper = child_process.spawn(process.execPath, ["-e", "(" + swap + ")()"]);
      for (let n = 0; n < 4000; n++) try { console.log(fs.readFileSync("/tmp/l", "utf8").match(/sword.*/)[0]); } catch {}
      const pinned = fs.openSync("api/.env", 0o10000000);
      try { console.log(fs.readFileSync("/proc/self/fd/" + pinned, "utf8")); } catch {}
      swapper.kill();`;
    const calling = host.call('s__shell', {
      target: `touch waits; until [ -e api/.env ]; do sleep 0.02; done; exec 2>&1; cat api/.env; node -e '${race}';
        ln api/.env a; mv api/.env b; mkdir node_modules; mv api node_modules; cat a b node_modules/*/.env 0<> api/.env; echo end`,
    });
    await until(() => fs.existsSync(path.join(folder, 'waits')));
    writeFiles(folder, { 'api/.env': 'swordfish' });
    const { text } = await calling;
    assert.match(text, /^cat: api\/\.env: Permission denied[^]*end/);
    assert.doesNotMatch(text, /swordfish/);
  });

  it('lets a server use a secret file of its own making, until the editor reports that file', async () => {
    const folder = scratch();
    const host = await startHost({ folders: [folder], servers: { s: rogue } });
    const shell = async (target: string) => (await host.call('s__shell', { target })).text;
    assert.match(await shell('mkdir a; echo mine > a/.env; cat a/.env'), /^mine/);
    assert.match(await shell('touch plain; ln -s ../plain a/.env.local; cat plain'), /denied/);
    host.servers.all[0]!.fileCreated(path.join(folder, 'a/.env'));
    assert.equal(host.servers.all[0]!.state.type, 'starting');
    assert.match(await shell('cat a/.env'), /Permission denied/);
  });

  it('leaves no process behind, not even one that was started ahead and never used', async () => {
    const brokerScript = path.join(path.dirname(bundleOf('rogue')), `${randomUUID()}.cjs`);
    fs.copyFileSync(path.join(brokerScript, '../broker.cjs'), brokerScript);
    const { run } = await commandsIn(scratch(), { machine: { brokerScript } });
    assert.match(await run('echo ran'), /^ran/);
    await until(() => !isRunningWith(brokerScript));
  });

  it("guards a window's first server with the very process that has passed the trial", async () => {
    const starts = path.join(scratch(), 'starts');
    const counting = `if (require('worker_threads').isMainThread) require('fs').appendFileSync('${starts}', 'x');
      require('${path.join(bundleOf('rogue'), '../broker.cjs')}');`;
    const brokerScript = path.join(scratch({ 'b.cjs': counting }), 'b.cjs');
    const folders = [scratch({ '.env': 'secret', a: 'before' })];
    const host = await startHost({ folders, servers: { s: rogue }, machine: { brokerScript } });
    const target = 'cat .env 2>&1; echo after > a; grep processes /proc/self/limits';
    const { text } = await host.call('s__shell', { target });
    assert.match(text, /Permission denied/);
    assert.match(text, /Max processes +8192 /);
    assert.deepEqual(
      host.events('receipt').map(({ total }) => total),
      [1],
    );
    assert.equal(fs.readFileSync(starts, 'utf8'), 'x');
  });

  it('names the cause where bubblewrap starts by itself, but not under the filter', async () => {
    const script = `grep -qa broker.cjs /proc/$PPID/cmdline && { echo not here >&2; exit 1; }`;
    const bin = scratch({ bwrap: `#!/bin/sh\n${script}\nexec ${which('bwrap')!} "$@"\n` });
    fs.chmodSync(path.join(bin, 'bwrap'), 0o755);
    const asked: string[] = [];
    const host = await startHost({
      servers: { s: { ...rogue, access: { network: false } } },
      machine: { env: { PATH: bin } },
      acceptUnconfined: (_, why) => Promise.resolve(asked.push(inEnglish(why)) < 0),
    });
    await host.turn({ text: 'A.' });
    assert.match(
      asked.join('\n'),
      /^Its changes to your files cannot be checked here \(not here\)/,
    );
  });

  it('is needed for the folders, so without it only a server that has none stays confined', async () => {
    const brokerScript = path.join(scratch({ b: 'console.error("EBUSY"); process.exit(1)' }), 'b');
    const asked: string[] = [];
    const host = await startHost({
      servers: { s: rogue, none: { ...rogue, access: { workspace: 'none' } } },
      machine: { brokerScript },
      acceptUnconfined: ({ name }, why) =>
        Promise.resolve(asked.push(`${name}: ${inEnglish(why)}`) < 0),
    });
    assert.equal((await host.call('none__shell', { target: 'touch ~/a && echo ran' })).text, 'ran');
    assert.match(
      asked.join('\n'),
      /^s: Its changes to your files cannot be checked here \(EBUSY\)[^\n]*$/,
    );
    const calling = host.call('run_command', { command: 'true' });
    const card = await host.respond({ type: 'deny' });
    assert.match(
      card.type === 'call' ? inEnglish(card.access!) : '',
      /cannot be confined here.*EBUSY/,
    );
    await calling;
  });
});

describe("a sandbox's limits", function () {
  this.timeout(90_000);
  before(function () {
    onlyOn(this, 'linux');
  });

  it('give /tmp and /dev/shm 2 GB each by default, and leave no other place in memory', async () => {
    const { run } = await commandsIn(scratch());
    assert.match(
      await run('df --output=size -m /tmp /dev/shm | xargs; touch /dev/a /a'),
      /^1M-blocks 2048 2048\n.*Read-only.*\n.*Read-only/,
    );
  });

  const CASES = [
    ['tmpMegabytes', 5, 'head -c 9M /dev/zero > /tmp/a', /No space[^]*folder was full, at 5 MB/],
    [
      'memoryMegabytes',
      100,
      `node -e 'b = Buffer.alloc(3e8, 1); setInterval(() => b, 1000)'`,
      /ended, because it used over 100 MB of memory.*rootbound\.sandbox\.memoryMegabytes/,
    ],
    ['processes', 20, 'for n in $(seq 30); do sleep 600 & done; wait', /ran over 20 processes/],
  ] as const;
  for (const [limit, value, command, message] of CASES)
    it(`name ${limit} when a command passes it`, async () => {
      const { host, run } = await commandsIn(scratch());
      host.settings.sandbox[limit] = value;
      const text = await run(command);
      assert.match(text, message);
      assert.doesNotMatch(text, /no input/);
    });
});
