import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import type { Duplex, Writable } from 'node:stream';
import { text } from 'node:stream/consumers';
import crossSpawn from 'cross-spawn';
import type { Command } from './command.ts';
import { forWindows } from './spawn-windows.ts';
import { phrase, type Words } from '../../base/l10n/phrase.ts';
import { WordedError } from '../../base/errors/errors.ts';

export function spawnLaunch(launch: Command, signal?: AbortSignal): ChildProcessWithoutNullStreams {
  const child = launch.waiting ?? spawnWaiting(launch, signal);
  (child.stdio[3] as Writable | undefined)?.end(launch.pipe);
  launch.attach?.(child.stdio[4] as Duplex);
  return child;
}

/** Starts a program, but leaves its `pipe` open and empty. */
export function spawnWaiting(
  original: Command,
  signal?: AbortSignal,
): ChildProcessWithoutNullStreams {
  const launch = process.platform === 'win32' ? forWindows(original) : original;
  if (!launch) throw new WordedError(whyNotStarted('ENOENT', original));

  const { command, args, env, cwd, pipe, attach } = launch;
  // cross-spawn quotes for .cmd files, but would also send an app from the Store through cmd.exe.
  const start = /\.exe$/i.test(command) ? spawn : crossSpawn;
  const child = start(command, args, {
    cwd,
    signal,
    env,
    stdio: Array<'pipe'>(attach ? 5 : pipe === undefined ? 3 : 4).fill('pipe'),
    // The child gets a process group of its own, so that its descendants can be ended with it.
    detached: process.platform !== 'win32',
    windowsHide: true,
  });
  // A write error is ignored: if the child ends before it reads the pipe, its exit tells why.
  for (const stream of child.stdio.slice(3)) stream?.on('error', () => undefined);
  return child as ChildProcessWithoutNullStreams;
}

const INSTALLED_WITH: Record<string, string> = {
  node: 'Node.js',
  npx: 'Node.js',
  uvx: 'uv',
  docker: 'Docker',
};

export function whyNotStarted(code: string, { command, cwd }: Command): Words {
  // Node reports a missing directory and a missing program with the same code.
  if (!existsSync(cwd))
    return phrase('its working directory {cwd} does not exist. Correct its "cwd".', { cwd });
  if (code === 'EACCES') return phrase('{command} is not executable.', { command });
  if (code !== 'ENOENT')
    return phrase('the system refused to run {command} ({code}).', { command, code });
  if (/\s-|^[\w.-]+\s/.test(command))
    return phrase('there is no program called "{command}". Put its arguments in "args".', {
      command,
    });
  if (/[\\/]/.test(command))
    return phrase('{command} does not exist. Correct its "command".', { command });
  return phrase(
    '{command} is not on PATH. Install {program}, or give its full path as "command".',
    { command, program: INSTALLED_WITH[command] ?? command },
  );
}

export async function runToEnd(
  launch: Command,
  signal: AbortSignal,
): Promise<{ code: unknown; output: string; errors: string }> {
  const child = spawnLaunch(launch, signal);
  child.stdin.end();
  const [[code], output, errors] = await Promise.all([
    once(child, 'close') as Promise<unknown[]>,
    text(child.stdout),
    text(child.stderr),
  ]);
  return { code, output: output.trim(), errors: errors.trim() };
}
