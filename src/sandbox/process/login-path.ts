import { execFile } from 'node:child_process';
import type { Machine } from '../machine.ts';
import type { Command } from './command.ts';
import { findProgram } from '../../base/real-paths.ts';

/**
 * Uses the login shell's PATH for a command that is not on the editor's. An editor that was started
 * from a dock or over SSH can lack what the shell's start-up files add.
 */
export async function withLoginPath<Launch extends Command>(
  launch: Launch,
  { platform, env, home }: Machine,
): Promise<Launch> {
  const { command, cwd } = launch;
  const { SHELL, PATH = '', USER } = env;
  const settled = platform === 'win32' || command.includes('/');
  if (settled || !SHELL || findProgram(command, launch.env.PATH ?? PATH, cwd)) return launch;

  const output = await new Promise<string>((resolve) => {
    const options = {
      cwd: home,
      env: { HOME: home, SHELL, PATH, USER },
      timeout: 10_000,
      killSignal: 'SIGKILL',
    } as const;
    execFile(SHELL, ['-i', '-l', '-c', '/usr/bin/env'], options, (_, stdout) =>
      resolve(stdout),
    ).stdin?.end();
  });
  const found = /^PATH=(.*)$/m.exec(output)?.[1];
  if (!found || !findProgram(command, found, cwd)) return launch;
  // The folders of the entry's own PATH stay on it.
  const joined = launch.env.PATH ? `${found}:${launch.env.PATH}` : found;
  return { ...launch, env: { ...launch.env, PATH: joined } };
}
