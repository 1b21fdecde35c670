// Runs one command to its end, and leaves none of its processes behind.
import { once } from 'node:events';
import type { Command } from '../../../sandbox/process/command.ts';
import { killSandbox, killTree } from '../../../sandbox/process/tree.ts';
import { spawnLaunch } from '../../../sandbox/process/spawn.ts';
import type { OutputDecoder } from './decoder.ts';
import type { Output } from './output.ts';

export const MAX_OUTPUT_MEGABYTES = 200;
const UPDATE_MS = 150;
/** After the command has ended, a child that escaped the kill may hold its pipes for this long. */
const DRAIN_MS = 2000;

export type Exit =
  | { type: 'exited'; code: number | null; signal: string | null }
  | { type: 'stopped' | 'timeout' | 'flood' };

export interface RunOptions {
  output: Output;
  decoder: OutputDecoder;
  /** This aborts when the command has run for too long. */
  timeout: AbortSignal;
  signal: AbortSignal;
  onOutput: () => void;
}

export async function runProcess(launch: Command, options: RunOptions): Promise<Exit> {
  const { output, decoder, timeout, signal, onOutput } = options;
  if (signal.aborted) return { type: 'stopped' };
  const child = spawnLaunch(launch);
  child.stdin.on('error', () => undefined).end();

  let cut: Exit | undefined;
  const kill = (): void =>
    void (
      child.pid && (launch.attach ? killSandbox(child) : killTree(child.pid)).catch(() => undefined)
    );
  const end = (type: 'stopped' | 'timeout' | 'flood'): void => {
    cut ??= { type };
    kill();
  };
  const stop = (): void => end('stopped');
  const expire = (): void => end('timeout');
  signal.addEventListener('abort', stop);
  timeout.addEventListener('abort', expire);
  let shown = 0;
  const timers = [
    setInterval(() => {
      if (shown < output.length) onOutput();
      shown = output.length;
    }, UPDATE_MS),
  ];
  const reading = [child.stdout, child.stderr].map((stream) =>
    decoder.read(stream, (text) => {
      output.add(text);
      if (!cut && output.length > MAX_OUTPUT_MEGABYTES * 2 ** 20) end('flood');
    }),
  );
  child.on('exit', () => {
    // On Windows the id of a process that has ended may already be another's.
    if (process.platform !== 'win32') kill();
    timers.push(setTimeout(() => child.stdio.forEach((pipe) => pipe?.destroy()), DRAIN_MS));
  });

  try {
    await Promise.all([once(child, 'close'), ...reading]);
    return cut ?? { type: 'exited', code: child.exitCode, signal: child.signalCode };
  } finally {
    signal.removeEventListener('abort', stop);
    timeout.removeEventListener('abort', expire);
    timers.forEach(clearTimeout);
  }
}
