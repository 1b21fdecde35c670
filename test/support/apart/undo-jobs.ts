// Hosts that are killed, or whose disk fills, in the middle of a snapshot or an undo.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { ALLOW_ACTING, contentsOf, hostOn, undoAll } from '../disk.ts';
import { startHost } from '../host.ts';
import { writeFiles } from '../scratch.ts';

export const FILES = Object.fromEntries(
  ['changed', 'deleted', 'moved', 'folder/inner', 'same'].map((name) => [name, name.repeat(3000)]),
);
export const COMMAND =
  'echo new > changed; rm -r deleted folder; mkdir made; mv moved made; ln -s same link; chmod 700 same';

/** A window on `top/project`, whose storage is in `top/home`. */
export function windowOn(top: string) {
  const [project, home] = [path.join(top, 'project'), path.join(top, 'home')];
  fs.mkdirSync(home, { recursive: true });
  return startHost({ folders: [project], machine: { home }, rules: ALLOW_ACTING });
}

/** Kills this process just before its write number `count`, and returns a function that counts them. */
function killAtWrite(count: number) {
  let writes = 0;
  const intercept = (owner: object, names: string[]) => {
    const methods = owner as Record<string, (...args: unknown[]) => unknown>;
    for (const name of names) {
      const original = methods[name]!;
      methods[name] = (...args) => {
        if (++writes === count) process.kill(process.pid, 'SIGKILL');
        return original(...args);
      };
    }
  };
  intercept(fs, ['writeSync', 'writeFileSync', 'appendFileSync', 'ftruncateSync', 'fchmodSync']);
  intercept(fs, ['renameSync', 'unlinkSync', 'rmdirSync', 'mkdirSync', 'symlinkSync', 'chmodSync']);
  intercept(fs.promises, ['writeFile', 'appendFile', 'copyFile', 'link', 'rename', 'rm']);
  return () => writes;
}

export async function crashInCall(top = '', count = '') {
  const host = await windowOn(top);
  await host.turn({ text: 'Hello.' });
  const writes = killAtWrite(Number(count));
  await host.call('run_command', { command: COMMAND });
  return writes();
}

export async function crashInUndo(top = '', count = '') {
  const host = await windowOn(top);
  const writes = killAtWrite(Number(count));
  await undoAll(host);
  return writes();
}

export async function lockedFiles() {
  const { host, folder, at, command, rows } = await hostOn({ 'ro/f': 'f', 'w/d/f': 'f\n', g: 'g' });
  fs.chmodSync(at('ro'), 0o555);
  const before = contentsOf(folder);
  await command('chmod u+w ro; rm ro/f; chmod u-w ro; echo 2 >> w/d/f; chmod 644 w/d w; chmod 0 g');
  assert.deepEqual(rows(), [
    'deleted ro/f +0 -1',
    'changed g +0 -0',
    'changed w/',
    'changed w/d/',
    'changed w/d/f +1 -0',
  ]);
  await undoAll(host);
  assert.deepEqual(contentsOf(folder), before);
  fs.chmodSync(at('ro'), 0o755);
  return true;
}

/** Asserts that each path is wholly as in one of the states, but for the one that was being written. */
export function assertEachPathIn(folder: string, ...states: Record<string, string>[]) {
  const now = contentsOf(folder);
  const neither = Object.keys(Object.assign({}, now, ...states) as object).filter(
    (name) => !states.some((state) => state[name] === now[name]),
  );
  assert.ok(
    neither.length <= 1,
    `${neither.join()} are neither as they were nor as they should be.`,
  );
}

/** `disk` is a small file system. Resolves to how often each outcome occurred. */
export async function fullDiskWithUndo(disk = '') {
  const ballast = path.join(disk, 'ballast');
  const leave = (bytes: number) => {
    const { bavail, bsize } = fs.statfsSync(disk);
    fs.writeFileSync(ballast, Buffer.alloc(bavail * bsize - bytes));
  };
  const outcomes: Record<string, number> = {};
  const count = (outcome: string) => (outcomes[outcome] = (outcomes[outcome] ?? 0) + 1);

  for (const phase of ['call', 'undo'])
    for (let room = 0; room <= 280_000; room += phase === 'call' ? 20_480 : 12_288) {
      const top = fs.mkdtempSync(path.join(disk, 'run-'));
      const project = path.join(top, 'project');
      writeFiles(project, FILES);
      const before = contentsOf(project);
      const host = await windowOn(top);
      await host.call('run_command', { command: 'true', cwd: 'absent' });

      if (phase === 'call') {
        await host.switchTo([project]);
        leave(room);
      }
      await host
        .answering({ type: 'deny' }, () => host.call('run_command', { command: COMMAND }))
        .catch(() => undefined);
      const after = contentsOf(project);
      if (phase === 'undo') {
        leave(room);
        await undoAll(host).catch(() => undefined);
        assertEachPathIn(project, before, after);
        count(host.events('undone')[0]?.left.length === 0 ? 'undone at once' : 'undo cut short');
      }
      fs.rmSync(ballast);
      await host.switchTo([project]);
      await host.agent.recovered;
      await host.call('run_command', { command: 'true' });
      await undoAll(host, () => Promise.resolve('overwrite'));

      assert.deepEqual(contentsOf(project), before, `With ${room} bytes for the ${phase}.`);
      if (phase === 'call') count(after.deleted ? 'kept from changing it' : 'call undone');
      await host.close();
      fs.rmSync(top, { recursive: true });
    }
  return outcomes;
}
