import { spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import path from 'node:path';
import crossSpawn from 'cross-spawn';
import { messageOf } from '../src/base/errors/errors.ts';

export type Command = [program: string, ...args: string[]];

export const ROOT = path.resolve(import.meta.dirname, '..');

export function say(text: string): void {
  console.log(`> ${text}`);
}

/** Ends a script with its error's message, which says what to do, rather than with a stack. */
export function fail(error: unknown): never {
  console.error(`\n${messageOf(error)}`);
  process.exit(1);
}

/** The first of these programs that is on PATH. */
export function which(...names: string[]): string | undefined {
  const directories = (process.env.PATH ?? '').split(path.delimiter);
  const suffixes = process.platform === 'win32' ? ['.exe', '.cmd', '.bat'] : [''];
  return names
    .flatMap((name) =>
      directories.flatMap((directory) =>
        suffixes.map((suffix) => path.join(directory, name + suffix)),
      ),
    )
    .find((file) => existsSync(file));
}

export async function run([program, ...args]: Command, options: SpawnOptions = {}): Promise<void> {
  const [code] = (await once(
    crossSpawn(program, args, { cwd: ROOT, stdio: 'inherit', ...options }),
    'exit',
  )) as [unknown];
  if (code !== 0) throw new Error(`${[program, ...args].join(' ')} failed.`);
}

export interface Daemon {
  /** What the first group of the `ready` pattern matched. */
  address: string;
  stop(): Promise<void>;
}

/** Starts a program that serves until it is stopped, and waits for it to print that it is ready. */
export async function startDaemon(
  [program, ...args]: Command,
  ready: RegExp,
  options: SpawnOptions = {},
): Promise<Daemon> {
  const grouped = process.platform !== 'win32';
  const child = spawn(program, args, {
    cwd: ROOT,
    ...options,
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: grouped,
  });
  const kill = (): void => {
    try {
      if (child.pid) process.kill(grouped ? -child.pid : child.pid, 'SIGKILL');
    } catch {
      // It has ended already.
    }
  };
  process.once('exit', kill);
  const exited = once(child, 'exit');

  let output = '';
  const address = await new Promise<string>((resolve, reject) => {
    const read = (chunk: Buffer): void => {
      output = (output + chunk.toString()).slice(-4000);
      const match = ready.exec(output);
      if (match) resolve(match[1] ?? '');
    };
    child.stdout.on('data', read);
    child.stderr.on('data', read);
    exited.then(
      () => reject(new Error(`${[program, ...args].join(' ')} ended early:\n${output}`)),
      reject,
    );
  });
  return {
    address,
    async stop() {
      process.off('exit', kill);
      kill();
      await exited;
    },
  };
}

// Daemons have their own process groups and miss Ctrl+C, so it has to pass through `exit`.
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => process.exit(130));
