import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { anthropic, KEY } from '../support/models/anthropic.ts';
import { ALLOW_ALL } from '../support/host.ts';
import { defer, forSuite, isRunning, scratch, until } from '../support/scratch.ts';
import { scripted, type Script } from '../support/models/script.ts';
import { bareStdio, stdioFixture } from '../support/servers/entries.ts';
import { openWithClaude, screenshotFailures, type Workbench } from '../support/editor/workbench.ts';

/** Tells this file's unconfined server from every other process. Its parent is the extension host. */
const MARKER = randomUUID();

describe('things going wrong, in the editor', function () {
  this.timeout(120_000);
  let model: Script;
  let editor: Workbench;
  let folder: string;

  forSuite(async () => {
    const { command, args } = stdioFixture();
    folder = scratch();
    model = await scripted(anthropic);
    editor = await openWithClaude(model, {
      open: folder,
      settings: {
        'rootbound.servers': {
          git: { command: 'no-such-program' },
          s: stdioFixture(),
          free: { command, args: [`--conditions=${MARKER}`, ...args], access: 'unconfined' },
        },
        'rootbound.rules': ALLOW_ALL,
      },
    });
  });
  beforeEach(() => editor.newChat());
  screenshotFailures(() => editor);

  it('names a missing command and a wrong key, and answers once the key is set', async () => {
    await editor.command('Rootbound: Set API Key');
    await editor.step('API key for');
    await editor.type('wrong-key');
    await until(() => editor.picker.isHidden());
    model.play({ text: 'Hello.' });
    await editor.send('My first question');
    await editor.sees('Cannot start "git": no-such-program is not on PATH.');
    await editor.sees('rejected the API key');
    await editor.screenshot('failures');
    await editor.button('Set API Key').click();
    await editor.step('API key for');
    await editor.type(KEY);
    await editor.sees('Hello.');
    assert.deepEqual(model.seen.at(-1)?.user, ['My first question']);
  });

  it('says that a server died in mid-call, and starts it again', async () => {
    model.play(
      { calls: [['s__die', {}]] },
      { calls: [['s__echo', { text: 'back again' }]] },
      ({ results }) => ({ text: `It is ${results[0]!}.` }),
    );
    await editor.send('Crash');
    await editor.sees(/"s" stopped before it answered: it exited with code 3.*out of cheese/s);
    await editor.sees('It is back again.');
  });

  it('shows why a request failed, and goes on after Retry', async () => {
    model.play(
      { text: 'Earlier.' },
      { text: 'Half an', end: 'error' },
      { text: 'A whole answer.' },
    );
    await editor.send('Before');
    await editor.sees('Earlier.');
    await editor.send('Try');
    await editor.sees('Output blocked');
    await editor.button('Retry').click();
    await editor.sees('A whole answer.');
    await editor.sees('Earlier.');
  });

  it('keeps every finished message when the extension host is killed in mid-call', async function () {
    if (process.platform === 'win32') return this.skip();
    model.play(
      { calls: [['free__instance', {}]] },
      { text: 'Before the crash.', calls: [['s__hang', {}]] },
    );
    await editor.send('Hang');
    await editor.transcript.getByRole('progressbar').waitFor();
    const server = Number(execFileSync('pgrep', ['-f', MARKER], { encoding: 'utf8' }));
    const host = Number(
      execFileSync('ps', ['-o', 'ppid=', '-p', String(server)], { encoding: 'utf8' }),
    );
    const children = execFileSync('pgrep', ['-P', String(host)], { encoding: 'utf8' })
      .trim()
      .split('\n')
      .map(Number);
    process.kill(host, 'SIGKILL');
    await until(() => !children.some(isRunning));

    await editor.reload();
    await editor.sees('Before the crash.');
    await editor.sees('The outcome is unknown.');
    model.play({ text: 'After it.' });
    await editor.send('Go on');
    await editor.sees('After it.');
  });

  it('shows which server a message waits for, and Stop ends the wait', async () => {
    const file = path.join(folder, '.mcp.json');
    fs.writeFileSync(file, JSON.stringify({ slow: bareStdio('mute') }));
    defer(() => fs.rmSync(file));
    await editor.send('Anyone?');
    await editor.answer('“slow”', 'Start');
    await editor.chat.getByText(/Waiting for .*slow to start…/).waitFor();
    await editor.button('Stop').click();
    await editor.sees('Stopped.');
  });
});
