// What the extension host tells a broker, and what the broker leaves for it. The two share only these
// definitions and a folder.
import fs from 'node:fs';
import path from 'node:path';
import { digestOf } from '../../base/digest.ts';
import type { EpochStart, Refusal } from '../journal/protocol.ts';
import type { Limits } from '../limits.ts';
import type { Command } from '../process/command.ts';
import type { RunnableScope } from '../runnable/runnable-files.ts';

export const MAX_HELD_BYTES = 10 * 2 ** 20;

export interface Job {
  /** A trial only shows that the broker works here. If it does, the broker says so and waits for the real job. */
  isTrial?: boolean;
  /** The command that sets the sandbox up, with every folder mounted read-only. */
  launch: Command;
  policy: FilePolicy;
  /** The folder for the changes that are held back. The sandbox cannot see it. */
  held: string;
  /** The file that gets a line of JSON for each `Report`. Only a command has one. */
  reports: string | undefined;
  /** The network filter's port for connections that do not use its proxy, if there is a filter. */
  directPort: number | undefined;
  /** The journal's first epoch. It is absent if the sandbox can change none of the user's files. */
  journal?: EpochStart;
  limits: Limits;
  /** The sentence that is printed when each limit is reached. */
  limitMessages: Record<keyof Limits, string>;
}

/** The fields mean what they do in a `SandboxPlan`. */
export interface FilePolicy {
  write: string[];
  own: string[];
  readOnly: string[];
  hidden: string[];
  shown: string[];
  searched: string[];
  git: boolean;
  isCommand: boolean;
  runnable: RunnableScope;
}

export type Report = Refusal | { type: 'listen'; port: number };

/** Returns the places in which a sandbox can change the user's files, and not only its own. */
export function changeableIn({ write, own }: Pick<FilePolicy, 'write' | 'own'>): string[] {
  return write.filter((top) => !own.includes(top));
}

/** This is the content of `<name>.json` in the folder `held`. A file's bytes are in `<name>`. */
export type HeldRecord = { file: string } & (
  { type: 'file' } | { type: 'deleted' } | { type: 'link'; target: string }
);

/** Without arguments the broker waits for a `Job`. Given an epoch's folder, it only seals that. */
export function brokerCommand(script: string, args: string[] = []): Command {
  // In the desktop editor, this process's program is Electron.
  const env = { ELECTRON_RUN_AS_NODE: '1' };
  return { command: process.execPath, args: [script, ...args], env, cwd: path.sep };
}

/** A broker reads each job as one line from its descriptor 3. */
export function lineOf(job: Job): string {
  return `${JSON.stringify(job)}\n`;
}

/** Returns where the folder `held` keeps its copy of a file. */
export function heldCopyOf(held: string, file: string): string {
  return path.join(held, digestOf(file));
}

/** The record goes first, so that no reader finds one that has lost its copy. */
export function removeHeld(copy: string): void {
  for (const each of [`${copy}.json`, copy]) fs.rmSync(each, { force: true });
}
