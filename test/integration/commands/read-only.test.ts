import assert from 'node:assert/strict';
import fs from 'node:fs';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { inEnglish } from '../../../src/base/l10n/phrase.ts';
import { grantNeed } from '../../../src/core/agent/grant-need.ts';
import { carryOutPlan } from '../../../src/core/agent/plan/carry-out.ts';
import { answerAll, commanding, DENY } from '../../support/commands.ts';
import { commitAll, contentsOf, git } from '../../support/disk.ts';
import type { Host } from '../../support/host.ts';
import { defer, onlyOn, scratch, until } from '../../support/scratch.ts';

async function planning(...given: Parameters<typeof commanding>) {
  const made = await commanding(...given);
  made.host.settings.readOnly = true;
  return made;
}

describe('commands in read-only mode', () => {
  beforeEach(function () {
    onlyOn(this, 'linux', 'darwin');
  });

  it('read the history, and the model is told what they can do', async () => {
    const { host, folder, run } = await planning({ a: 'one\n' });
    commitAll(folder);
    fs.writeFileSync(path.join(folder, 'a'), 'two\n');
    const { outcome, text } = await run('git log --format=%s && git status -s && git diff');
    assert.equal(outcome, 'ok');
    assert.match(text, /^First\n M a\n[^]*\+two\n\[Exit code 0\.\]$/);
    assert.match(host.events('setup')[0]!.system, /Read-only mode is on.*plan[^]*no network/);
  });

  it('write neither the workspace, git nor an added path, whatever has been granted', async () => {
    const added = scratch({ kept: 'kept\n' });
    const { host, folder, run, last } = await planning({ a: 'one\n' });
    host.settings.commandAccess = { git: true, write: [added] };
    commitAll(folder);
    const [asked, before] = [answerAll(host), contentsOf(folder)];
    for (const command of ['rm a', 'echo > b', 'git branch b', `echo > ${added}/kept`]) {
      assert.equal((await run(command)).outcome, 'error', command);
      assert.equal(last().needs, undefined, command);
    }
    assert.match((await run(`cat ${added}/kept`)).text, /^kept\n/);
    assert.deepEqual([contentsOf(folder), git(folder, 'branch', '-l', 'b')], [before, '']);
    assert.deepEqual(asked, []);
  });

  it('leave nothing in the home or the temporary folder of commands that can write', async () => {
    const { host, at, run } = await commanding();
    const list = 'cat ~/mark "$TMPDIR/mark"';
    await run('echo writing | tee ~/mark "$TMPDIR/mark"');
    host.settings.readOnly = true;
    await run('echo reading | tee ~/mark "$TMPDIR/mark"');
    await run('git config --global alias.st "!touch planted"');
    assert.match((await run(list)).text, /^reading\nreading\n/);
    host.settings.readOnly = false;
    assert.match((await run(list)).text, /^writing\nwriting\n/);
    assert.deepEqual(
      [(await run('git st')).outcome, fs.existsSync(at('planted'))],
      ['error', false],
    );
  });

  it('do not see a secret that has been moved among packages, in a later window either', async () => {
    const { host, at, run } = await commanding({
      'a/.ssh/config': 'Host shop',
      'node_modules/b': '',
    });
    await run('true');
    fs.renameSync(at('a'), at('node_modules/a'));
    await host.close();
    host.reopen();
    host.settings.readOnly = true;
    const { outcome, text } = await run('cat node_modules/a/.ssh/config');
    assert.deepEqual([outcome, text.includes('Host shop')], ['error', false]);
  });

  for (const kind of ['the whole network', 'that port', 'a question'] as const)
    it(`do not reach the user's localhost, where other commands get ${kind}`, async () => {
      let requests = 0;
      const server = http.createServer((_, response) => response.end(String(++requests)));
      await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
      defer(() => void server.close());
      const { port } = server.address() as AddressInfo;
      const { host, run } = await commanding();
      const networks = { 'the whole network': true, 'that port': [`localhost:${port}`] };
      host.settings.commandAccess = { network: { ...networks, 'a question': 'ask' }[kind] };
      const asked = answerAll(host);
      const get = `curl -sS -m 20 http://localhost:${port}/`;
      assert.equal((await run(get)).outcome, 'ok');
      const earlier = asked.length;
      host.settings.readOnly = true;
      assert.deepEqual([(await run(get)).outcome, requests, asked.length], ['error', 1, earlier]);
    });

  it('are offered the rest of a repository only for reading', async () => {
    const top = scratch({ 'app/a': '' });
    commitAll(top);
    const { host, run, last } = await planning({}, { folders: [path.join(top, 'app')] });
    assert.equal((await run('git log --format=%s')).outcome, 'error');
    assert.deepEqual(last().needs, [{ type: 'read', target: top }]);
    await grantNeed(host.agent, { call: last().call, index: 0, scope: 'workspace' });
    assert.match((await run('git log --format=%s')).text, /^First\n/);
  });

  it('are withheld where there is no sandbox, and from a child', async () => {
    const { host, at, run } = await planning({}, { machine: { platform: 'freebsd' } });
    assert.deepEqual(await run('touch a'), {
      outcome: 'denied',
      text: 'The chat is in read-only mode.',
    });
    assert.ok(!fs.existsSync(at('a')));
    assert.doesNotMatch(host.events('setup')[0]!.system, /Commands run/);
    const parent = (await planning()).host;
    parent.model.play({ text: 'Done.' });
    await parent.agent.runChild({ text: 'Look.', call: '' }, parent.agent.signal);
    for (const { model } of [host, parent])
      assert.deepEqual(model.seen[0]!.tools, [
        'delegate',
        'list_files',
        'read_file',
        'search_files',
      ]);
  });

  it('stay read-only if the mode is left while their card waits', async () => {
    const { host, at, run } = await planning({}, { rules: [] });
    const running = run('touch a');
    const card = await host.question();
    assert.match(
      card.type === 'call' ? inEnglish(card.access!) : '',
      /reads its roots, network off/,
    );
    host.settings.readOnly = false;
    await host.respond({ type: 'call' });
    assert.deepEqual([(await running).outcome, fs.existsSync(at('a'))], ['error', false]);
  });

  for (const wider of ['confined', 'prefix'] as const)
    it(`get a ${wider} grant that ends with the mode`, async () => {
      const { host, run } = await planning({}, { rules: [] });
      const first = run('git --version');
      await host.respond({ type: 'call', scope: 'chat', wider });
      await first;
      const asked = answerAll(host, DENY);
      assert.equal((await run('git --version')).outcome, 'ok');
      host.settings.readOnly = false;
      const edit = await host.call('write_file', { path: 'a', content: '' });
      const command = await run('git --version');
      assert.deepEqual([edit.outcome, command.outcome, asked.length], ['denied', 'denied', 2]);
    });

  it('keep running in the background until the mode is left', async () => {
    const { host, run } = await planning();
    await run('sleep 1000', { background: true });
    assert.match((await host.call('read_output', { wait: 0 })).text, /in the background/);
    host.settings.readOnly = false;
    await run('true');
    assert.equal(host.agent.commands!.running.length, 0);
  });
});

describe('turning read-only mode on', () => {
  it('denies a command whose card waits', async () => {
    const { host, at, run } = await commanding({}, { rules: [] });
    const running = run('touch a');
    await host.question();
    host.settings.readOnly = true;
    await host.respond({ type: 'call' });
    assert.deepEqual([(await running).outcome, fs.existsSync(at('a'))], ['denied', false]);
  });

  it('ends a command that runs, and keeps its receipt', async function () {
    onlyOn(this, 'linux', 'darwin');
    const { host, at, run } = await commanding();
    const running = run('touch a; sleep 1000');
    await until(() => fs.existsSync(at('a')));
    host.settings.readOnly = true;
    const { outcome, text } = await running;
    assert.equal(outcome, 'stopped');
    assert.match(text, /access of commands has changed/);
    assert.equal(host.events('receipt')[0]!.files[0]!.path, 'a');
  });
});

describe('a plan', () => {
  const carryOut = ({ agent, settings }: Host) =>
    carryOutPlan(agent, () => Promise.resolve(void (settings.readOnly = false)));

  it("is carried out once, with no message in the user's name", async () => {
    const { host, read } = await planning();
    assert.deepEqual(await host.turn({ text: 'Write a.' }), { reason: 'answered', plan: true });
    host.reopen();
    host.model.play({ calls: [['write_file', { path: 'a', content: 'x' }]] }, { text: 'Done.' });
    await Promise.all([carryOut(host), carryOut(host)]);
    assert.match(String(host.model.seen.at(-1)!.user.at(-1)), /off\. Carry out the plan\./);
    assert.deepEqual(
      [read('a'), host.events('user').length, host.events('resume').length, host.ending()],
      ['x', 1, 1, { reason: 'answered' }],
    );
  });

  it('does not leave the mode after a turn that made none', async () => {
    const { host } = await commanding();
    await host.turn({ text: 'Done.' });
    host.settings.readOnly = true;
    await carryOut(host);
    assert.deepEqual([host.settings.readOnly, host.events('resume')], [true, []]);
  });
});
