import type { ChildProcessWithoutNullStreams } from 'node:child_process';

/** A program to run, with no shell. */
export interface Command {
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
  /** Text that is written to the process's file descriptor 3. */
  pipe?: string;
  /** This very program, if it was started ahead of time and now waits for `pipe`. */
  waiting?: ChildProcessWithoutNullStreams;
}
